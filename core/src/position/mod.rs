//! Where a pipeline starts and stops.

mod founding;
pub mod grammar;
mod loss;
mod plan;
#[cfg(test)]
mod plan_tests;
mod refusal;
mod resume;

use std::collections::BTreeMap;

pub use loss::Loss;
pub use plan::{Facts, Log, Offsets, Plan, Planned, Purpose, Request, fingerprint};
pub use refusal::Refusal;
pub use resume::{Start, Why, resume};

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
