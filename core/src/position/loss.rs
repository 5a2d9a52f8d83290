//! Records that vanished before they were read.

use std::sync::Arc;

use super::Log;
use crate::{TopicPartition, progress::Cursor};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Loss {
    #[error("{partition}: offsets {from} to {} were deleted before they were read", to - 1)]
    Gap { partition: TopicPartition, from: i64, to: i64 },
    #[error(
        "{partition}: the log was truncated to offset {} after it had been read up to offset {read}",
        to.offset
    )]
    Truncated { partition: TopicPartition, read: i64, to: Cursor },
    #[error("{0}: its commit has expired or was deleted, so how far it was read is unknown")]
    Progress(TopicPartition),
    #[error("topic {0} was deleted and recreated, and any unread records of the old one are gone")]
    Recreated(Arc<str>),
    #[error("topic {0} was deleted, and any unread records are gone")]
    Deleted(Arc<str>),
}

impl Loss {
    /// What a reader at `offset` has lost, if that is outside the log.
    pub fn outside(partition: &TopicPartition, offset: i64, log: &Log) -> Option<Self> {
        let partition = partition.clone();
        if offset < log.start {
            Some(Self::Gap { partition, from: offset, to: log.start })
        } else if offset > log.end {
            Some(Self::Truncated { partition, read: offset, to: Cursor::at(log.end) })
        } else {
            None
        }
    }

    /// The first unread record, where the log still goes on.
    pub fn resume_at(&self) -> Option<Cursor> {
        match *self {
            Self::Gap { to, .. } => Some(Cursor::at(to)),
            Self::Truncated { to, .. } => Some(to),
            _ => None,
        }
    }

    /// How many offsets are gone, as far as is known.
    pub fn records(&self) -> u64 {
        match *self {
            Self::Gap { from, to, .. } => from.abs_diff(to),
            Self::Truncated { read, to, .. } => read.abs_diff(to.offset),
            _ => 0,
        }
    }
}
