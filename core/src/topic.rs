use std::{fmt, ops::RangeInclusive, sync::Arc};

/// One partition of one topic. Cheap to clone; ordered by topic, then partition.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TopicPartition {
    pub topic: Arc<str>,
    pub partition: i32,
}

impl TopicPartition {
    pub fn new(topic: impl Into<Arc<str>>, partition: i32) -> Self {
        Self { topic: topic.into(), partition }
    }

    /// The range of a sorted map's keys that are this topic's.
    pub fn all_of(topic: &Arc<str>) -> RangeInclusive<Self> {
        Self::new(topic.clone(), 0)..=Self::new(topic.clone(), i32::MAX)
    }
}

impl fmt::Display for TopicPartition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "topic {} partition {}", self.topic, self.partition)
    }
}
