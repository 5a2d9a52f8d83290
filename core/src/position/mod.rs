//! Where a pipeline starts and stops.

pub mod grammar;

use std::collections::BTreeMap;

use crate::TopicPartition;

/// A start or a stop, as the user gave it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Position {
    Earliest,
    Latest,
    GroupOffsets,
    /// A fixed moment, in the zone that it is echoed in.
    Time(jiff::ZonedDateTime),
    /// A moment that long before the position is resolved, such as `2h ago`.
    Ago(jiff::SignedDuration),
    /// The commits of another consumer group.
    Group(String),
    /// Never empty, and only of the pipeline's topics.
    Offsets(BTreeMap<TopicPartition, i64>),
}
