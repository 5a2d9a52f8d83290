//! Where logs begin and end, and where a time lies in them.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::Arc,
    time::Duration,
};

use futures_util::future::try_join_all;
use kafka_protocol::messages::{
    BrokerId, ListOffsetsRequest,
    list_offsets_request::{ListOffsetsPartition, ListOffsetsTopic},
};
use wasmill_core::{TopicPartition, position::Offsets};

use super::Admin;
use crate::kafka::{
    Error, Result,
    wire::calls::{check, topic_name},
};

const DOING: &str = "looking up offsets";
const CONSUMER: BrokerId = BrokerId(-1);

#[derive(Clone, Copy)]
pub enum Lookup {
    Start,
    /// The high watermark.
    End,
    /// The first record at or after these epoch milliseconds.
    Time(i64),
}

type ByTopic<'a> = BTreeMap<&'a str, Vec<ListOffsetsPartition>>;

impl Admin {
    /// A partition with no record at or after a time is left out.
    pub async fn offsets(&self, partitions: &[TopicPartition], lookup: Lookup) -> Result<Offsets> {
        match self.in_time(DOING, self.ask_leaders(partitions, lookup)).await {
            Err(error) if error.is_transient() => {}
            answer => return answer,
        }
        let topics = BTreeSet::from_iter(partitions.iter().map(|it| it.topic.clone()));
        self.in_time(DOING, self.cluster.topics(Some(&Vec::from_iter(topics)))).await?;
        self.in_time(DOING, self.ask_leaders(partitions, lookup)).await
    }

    async fn ask_leaders(&self, partitions: &[TopicPartition], lookup: Lookup) -> Result<Offsets> {
        let (timestamp, least) = match lookup {
            Lookup::Start => (-2, 0),
            Lookup::End => (-1, 0),
            Lookup::Time(millis) => (millis.max(0), -1),
        };
        let mut by_leader = HashMap::<Arc<str>, ByTopic>::new();
        for partition in partitions {
            let leader = self.cluster.leader(partition)?;
            let ask = ListOffsetsPartition::default()
                .with_partition_index(partition.partition)
                .with_current_leader_epoch(leader.epoch)
                .with_timestamp(timestamp);
            by_leader
                .entry(leader.address)
                .or_default()
                .entry(&partition.topic)
                .or_default()
                .push(ask);
        }
        let calls = by_leader.into_iter().map(|(address, topics)| {
            let topics = topics.into_iter().map(|(name, asks)| {
                ListOffsetsTopic::default().with_name(topic_name(name)).with_partitions(asks)
            });
            let request = ListOffsetsRequest::default()
                .with_replica_id(CONSUMER)
                .with_topics(topics.collect());
            self.cluster.kept_link(&address).call(request, Duration::ZERO)
        });
        let calls = Vec::from_iter(calls);
        let mut offsets = Offsets::new();
        for topic in try_join_all(calls).await?.into_iter().flat_map(|reply| reply.topics) {
            let name: Arc<str> = topic.name.as_str().into();
            for answer in topic.partitions {
                let partition = TopicPartition::new(name.clone(), answer.partition_index);
                check(answer.error_code, format_args!("{DOING}: {partition}"))?;
                offsets.insert(partition, answer.offset);
            }
        }
        match partitions.iter().find(|it| offsets.get(it).is_none_or(|&offset| offset < least)) {
            Some(partition) => Err(Error::transient(format!("{DOING}: no answer for {partition}"))),
            None => Ok(offsets.into_iter().filter(|(_, offset)| *offset >= 0).collect()),
        }
    }
}
