//! Output topics, and what a broker would refuse in them.

use std::sync::Arc;

use super::kafka::{HEADER_BYTES, OpenBatch, Record};
use crate::config::Codec;

/// A broker closes the connection on a request past 100 MiB, whatever the topic allows.
const MAX_RECORD_BYTES: usize = 96 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TopicLimits {
    /// For a batch as it is stored, that is after compression.
    pub max_bytes: usize,
    pub compacted: bool,
    /// How far a timestamp may lie before and after the present.
    pub max_past_millis: i64,
    pub max_future_millis: i64,
}

impl Default for TopicLimits {
    /// For a topic whose settings cannot be read: the broker is left to judge.
    fn default() -> Self {
        Self {
            max_bytes: MAX_RECORD_BYTES,
            compacted: false,
            max_past_millis: i64::MAX,
            max_future_millis: i64::MAX,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    /// Small, and different for each topic among targets that are used together.
    pub index: usize,
    pub topic: Arc<str>,
    pub partitions: i32,
    pub limits: TopicLimits,
}

/// Where the records of one source topic go. `None` is not written to Kafka.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Destinations {
    pub routes: Vec<Option<Target>>,
    pub dead_letters: Option<Target>,
}

/// Why a topic would not take a record.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unfit {
    #[error(
        "it takes {bytes} bytes, and is too large for the limit of {max_bytes} (max.message.bytes)"
    )]
    TooLarge { bytes: usize, max_bytes: usize },
    #[error("it has a null key, and the topic is compacted")]
    NullKey,
    #[error("its timestamp {0} is outside the range that the topic allows")]
    Timestamp(i64),
    #[error("it asks for partition {partition}, and the topic has {count}")]
    Partition { partition: i32, count: i32 },
}

impl Target {
    /// The partition that Java's client picks for a key; with none, one that follows the source's.
    #[inline]
    pub fn partition_for(&self, key: Option<&[u8]>, source_partition: i32) -> i32 {
        let hash =
            key.map_or(source_partition, |key| murmur2::murmur2(key, murmur2::KAFKA_SEED) as i32);
        ((hash & i32::MAX) as u32 % self.partitions as u32) as i32
    }

    #[inline]
    pub fn allows_timestamp(&self, timestamp: i64, now_millis: i64) -> bool {
        let earliest = now_millis.saturating_sub(self.limits.max_past_millis).max(0);
        let latest = now_millis.saturating_add(self.limits.max_future_millis);
        timestamp == -1 || (earliest..=latest).contains(&timestamp)
    }

    /// The record's [`body_len`](Record::body_len), if the topic takes it.
    #[inline]
    pub fn check(&self, record: Record, codec: Codec, now_millis: i64) -> Result<usize, Unfit> {
        if self.limits.compacted && record.key().is_none() {
            return Err(Unfit::NullKey);
        }
        if !self.allows_timestamp(record.timestamp, now_millis) {
            return Err(Unfit::Timestamp(record.timestamp));
        }
        let body_len = record.body_len();
        if HEADER_BYTES + OpenBatch::MAX_RECORD_PREFIX + body_len > self.limits.max_bytes {
            self.check_compressed(record, codec)?;
        }
        Ok(body_len)
    }

    #[cold]
    fn check_compressed(&self, record: Record, codec: Codec) -> Result<(), Unfit> {
        let (mut alone, max_bytes) = (OpenBatch::default(), self.limits.max_bytes);
        alone.push(record, record.body_len());
        let bytes = alone.seal(codec, max_bytes).byte_len();
        if bytes > max_bytes { Err(Unfit::TooLarge { bytes, max_bytes }) } else { Ok(()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_go_where_java_puts_them() {
        let target =
            Target { index: 0, topic: "t".into(), partitions: 32, limits: Default::default() };
        assert_eq!(target.partition_for(Some(b"fd7af248-ce5c-46a5-93d7-1c0c9005b99d"), 0), 26);
        assert_eq!(target.partition_for(None, 33), 1);
    }
}
