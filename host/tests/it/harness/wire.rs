//! The few requests that rdkafka has no call for.

use std::{
    io::{self, Read, Write},
    net::TcpStream,
};

use bytes::{Buf, Bytes, BytesMut};
use kafka_protocol::{
    messages::{
        AlterPartitionReassignmentsRequest, AlterPartitionReassignmentsResponse as Reassigned,
        ApiKey, ElectLeadersRequest, ElectLeadersResponse, FetchRequest, FetchResponse,
        RequestHeader, ResponseHeader, TopicName,
        alter_partition_reassignments_request::{ReassignablePartition, ReassignableTopic},
        elect_leaders_request::TopicPartitions,
        fetch_request::{FetchPartition, FetchTopic},
    },
    protocol::{Decodable, Encodable, StrBytes},
};

use super::{PATIENCE, Topic};

pub(super) fn read_frame(mut stream: &TcpStream) -> io::Result<Vec<u8>> {
    let mut length = [0; 4];
    stream.read_exact(&mut length)?;
    let mut frame = vec![0; u32::from_be_bytes(length) as usize];
    stream.read_exact(&mut frame)?;
    Ok(frame)
}

pub(super) fn write_frame(mut stream: &TcpStream, frame: &[u8]) -> io::Result<()> {
    stream.write_all(&[&(frame.len() as u32).to_be_bytes(), frame].concat())
}

/// A record batch as the broker stores it.
#[derive(Debug)]
pub struct StoredBatch {
    pub bytes: usize,
    pub codec: &'static str,
    pub records: i32,
}

impl Topic {
    /// The batches in the first 50 MB of a partition.
    pub fn batches(&self, partition: i32) -> Vec<StoredBatch> {
        let wanted = FetchPartition::default().with_partition(partition);
        let wanted = vec![wanted.with_partition_max_bytes(50_000_000)];
        let topic = FetchTopic::default().with_topic(self.wire_name()).with_partitions(wanted);
        let request = FetchRequest::default().with_topics(vec![topic]);
        let reply: FetchResponse = self.ask(partition, ApiKey::Fetch, 11, &request).unwrap();
        let mut log = reply.responses[0].partitions[0].records.clone().unwrap();
        let mut batches = Vec::new();
        while log.has_remaining() {
            let batch = log.split_to(12 + log.slice(8..).get_u32() as usize);
            batches.push(StoredBatch {
                bytes: batch.len(),
                codec: ["none", "gzip", "snappy", "lz4", "zstd"][usize::from(batch[22] & 7)],
                records: batch.slice(57..).get_i32(),
            });
        }
        batches
    }

    /// The id of the broker that leads a partition, or -1.
    pub fn leader(&self, partition: i32) -> i32 {
        let metadata = self.kafka.metadata(Some(&self.name));
        let found = metadata.topics()[0].partitions().iter().find(|it| it.id() == partition);
        found.map_or(-1, |it| it.leader())
    }

    /// How many replicas the partition that has the fewest has in sync.
    pub fn fewest_in_sync(&self) -> usize {
        let metadata = self.kafka.metadata(Some(&self.name));
        metadata.topics()[0].partitions().iter().map(|it| it.isr().len()).min().unwrap_or(0)
    }

    /// Asks for the first of these replicas to lead, and says whether it does by now.
    pub fn prefer(&self, partition: i32, replicas: &[i32]) -> bool {
        let order = ReassignablePartition::default()
            .with_partition_index(partition)
            .with_replicas(Some(replicas.iter().map(|&id| id.into()).collect()));
        let topic = ReassignableTopic::default().with_name(self.wire_name());
        let reassign = AlterPartitionReassignmentsRequest::default()
            .with_topics(vec![topic.with_partitions(vec![order])]);
        let topic = TopicPartitions::default().with_topic(self.wire_name());
        let elect = ElectLeadersRequest::default()
            .with_topic_partitions(Some(vec![topic.with_partitions(vec![partition])]));
        // The new leader is the only answer that counts.
        _ = self.ask::<Reassigned>(partition, ApiKey::AlterPartitionReassignments, 0, &reassign);
        _ = self.ask::<ElectLeadersResponse>(partition, ApiKey::ElectLeaders, 2, &elect);
        self.leader(partition) == replicas[0]
    }

    fn wire_name(&self) -> TopicName {
        StrBytes::from_string(self.name.clone()).into()
    }

    /// Asks the partition's leader.
    fn ask<Reply: Decodable>(
        &self,
        partition: i32,
        api: ApiKey,
        version: i16,
        request: &impl Encodable,
    ) -> anyhow::Result<Reply> {
        let (leader, metadata) = (self.leader(partition), self.kafka.metadata(Some(&self.name)));
        let broker = metadata.brokers().iter().find(|broker| broker.id() == leader);
        let broker = broker.ok_or_else(|| anyhow::anyhow!("{self} has no leader"))?;
        let stream = TcpStream::connect((broker.host(), broker.port() as u16))?;
        stream.set_read_timeout(Some(PATIENCE))?;
        let header = RequestHeader::default().with_request_api_key(api as i16);
        let mut frame = BytesMut::new();
        header
            .with_request_api_version(version)
            .encode(&mut frame, api.request_header_version(version))?;
        request.encode(&mut frame, version)?;
        write_frame(&stream, &frame)?;
        let mut reply = Bytes::from(read_frame(&stream)?);
        ResponseHeader::decode(&mut reply, api.response_header_version(version))?;
        Reply::decode(&mut reply, version)
    }
}
