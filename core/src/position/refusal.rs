//! Why a start or a stop cannot be used.

use super::Position;
use crate::TopicPartition;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error(
        "the group already holds progress that did not come from the start {start} ({partition} is \
         at offset {offset}). To carry on from that progress, set start = \"group-offsets\"; to move \
         it to this start, run `wasmill reset`; to process a range beside it, run `wasmill replay`"
    )]
    OtherProgress { start: Position, partition: TopicPartition, offset: i64 },
    #[error(
        "{0} has no commit in the group, and if-no-offset is \"fail\". Give it one with \
         `wasmill reset --start`, or set if-no-offset to \"earliest\" or \"latest\""
    )]
    NoCommit(TopicPartition),
    #[error("{partition} does not exist: the topic has partitions 0 to {}", count - 1)]
    NoSuchPartition { partition: TopicPartition, count: usize },
    #[error("topic {0} does not exist")]
    NoSuchTopic(String),
    #[error("offset {offset} is outside {partition}, whose valid offsets are {start} to {end}")]
    OutsideLog { partition: TopicPartition, offset: i64, start: i64, end: i64 },
    #[error(
        "{position} has no commit for {partition}. Check the group's name, let its consumer commit \
         every partition, or give specific offsets"
    )]
    MissingCommit { position: Position, partition: TopicPartition },
    #[error(
        "the stop does not name {0}. A stop of specific offsets must name every partition that is read"
    )]
    StopLeavesOut(TopicPartition),
    #[error(
        "the stop is before the start: {partition} starts at offset {start} and stops at {stop}"
    )]
    StopBeforeStart { partition: TopicPartition, start: i64, stop: i64 },
}
