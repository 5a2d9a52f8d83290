//! One Fetch request, and what its reply says of each partition.

use std::{collections::HashMap, sync::Arc, time::Duration};

use kafka_protocol::{
    ResponseError,
    messages::{
        FetchRequest,
        fetch_request::{FetchPartition, FetchTopic},
        fetch_response::PartitionData,
    },
};
use wasmill_core::{
    TopicPartition,
    batch::kafka::{AbortedTransaction, Segment},
    config::FetchTuning,
    progress::{Cursor, LaneId},
};

use super::{
    calls::{check, topic_name},
    cluster::Leader,
    link::Link,
};
use crate::kafka::{Error, Result};

const READ_COMMITTED: i8 = 1;

pub(super) struct Ask {
    pub lane: LaneId,
    pub partition: TopicPartition,
    pub cursor: Cursor,
    pub leader: Leader,
}

/// The ends of a partition's log.
#[derive(Clone, Copy, Debug, Default)]
pub struct Bounds {
    /// Where the first open transaction begins, or else `end`.
    pub stable: i64,
    pub end: i64,
}

pub(super) enum Answer {
    Records(Option<Segment>, Bounds),
    OutOfRange,
    /// The log that was read differs from the leader's from here on.
    Truncated(Cursor, Bounds),
}

/// The broker fills its reply in the order of `asks`.
pub(super) fn fetch(
    link: &Link,
    tuning: FetchTuning,
    wait: Duration,
    asks: Vec<Ask>,
) -> impl Future<Output = Vec<(LaneId, Result<Answer>)>> + Send + use<> {
    let runs = asks.chunk_by(|a, b| a.partition.topic == b.partition.topic);
    let topics = runs.map(|run| {
        let partitions = run.iter().map(|ask| {
            FetchPartition::default()
                .with_partition(ask.partition.partition)
                .with_current_leader_epoch(ask.leader.epoch)
                .with_fetch_offset(ask.cursor.offset)
                .with_last_fetched_epoch(ask.cursor.leader_epoch)
                .with_partition_max_bytes(tuning.partition_max_bytes)
        });
        FetchTopic::default()
            .with_topic(topic_name(&run[0].partition.topic))
            .with_topic_id(run[0].leader.topic.uuid)
            .with_partitions(partitions.collect())
    });
    let request = FetchRequest::default()
        .with_max_wait_ms(wait.as_millis() as i32)
        .with_min_bytes(tuning.min_bytes)
        .with_max_bytes(tuning.max_bytes)
        .with_isolation_level(READ_COMMITTED)
        .with_topics(topics.collect());
    let reply = link.call(request, wait);
    async move {
        let reply =
            reply.await.and_then(|reply| check(reply.error_code, "fetching").map(|()| reply));
        let reply = match reply {
            Ok(reply) => reply,
            Err(error) => return asks.iter().map(|ask| (ask.lane, Err(error.clone()))).collect(),
        };
        let names: HashMap<_, _> =
            asks.iter().map(|ask| (ask.leader.topic.uuid, &ask.partition.topic)).collect();
        let mut asked: HashMap<_, _> = asks.iter().map(|ask| (&ask.partition, ask)).collect();
        let mut answers = Vec::new();
        for topic in reply.responses {
            // A reply names its topics up to version 12, and gives their ids from then on.
            let name: Arc<str> = match names.get(&topic.topic_id) {
                Some(&name) if topic.topic.is_empty() => name.clone(),
                _ => topic.topic.as_str().into(),
            };
            for data in topic.partitions {
                if let Some(ask) =
                    asked.remove(&TopicPartition::new(name.clone(), data.partition_index))
                {
                    answers.push((ask.lane, answer(ask, data)));
                }
            }
        }
        answers
    }
}

fn answer(ask: &Ask, data: PartitionData) -> Result<Answer> {
    let Ask { partition, cursor, .. } = ask;
    match ResponseError::try_from_code(data.error_code) {
        Some(ResponseError::OffsetOutOfRange) => return Ok(Answer::OutOfRange),
        Some(ResponseError::CorruptMessage) => {
            let offset = cursor.offset;
            return Err(Error::permanent(format!(
                "{partition}: the broker's log is corrupt at offset {offset}"
            )));
        }
        _ => check(data.error_code, format_args!("fetching {partition}"))?,
    }
    let bounds = Bounds { stable: data.last_stable_offset, end: data.high_watermark };
    let diverging = data.diverging_epoch;
    if diverging.end_offset >= 0 {
        let offset = diverging.end_offset.min(cursor.offset);
        return Ok(Answer::Truncated(Cursor { offset, leader_epoch: diverging.epoch }, bounds));
    }
    let aborted =
        data.aborted_transactions.into_iter().flatten().map(|aborted| AbortedTransaction {
            producer_id: aborted.producer_id.0,
            first_offset: aborted.first_offset,
        });
    let segment = Segment::scan(&data.records.unwrap_or_default(), aborted.collect())
        .map_err(|corrupt| Error::permanent(format!("{partition}: {corrupt}")))?;
    Ok(Answer::Records(segment.filter(|segment| segment.end().offset > cursor.offset), bounds))
}
