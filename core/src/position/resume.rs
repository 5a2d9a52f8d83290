//! Where one partition starts, and why.

use super::{Log, Loss};
use crate::{
    TopicPartition,
    progress::{Commit, Commits, Cursor},
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Start {
    pub cursor: Cursor,
    pub why: Why,
    /// What is gone. After a gap or a truncation `cursor` still lies outside the log.
    pub loss: Option<Loss>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Why {
    Committed,
    NewPartition,
    Earliest,
    Latest,
    Timestamp,
    NothingAtTimestamp,
    SpecificOffset,
    OtherGroup,
    NoCommitEarliest,
    NoCommitLatest,
}

impl Why {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Committed => "committed",
            Self::NewPartition => "new partition: earliest",
            Self::Earliest => "earliest",
            Self::Latest => "latest",
            Self::Timestamp => "timestamp",
            Self::NothingAtTimestamp => "no record at or after the timestamp: latest",
            Self::SpecificOffset => "specific offset",
            Self::OtherGroup => "copied from a group's commit",
            Self::NoCommitEarliest => "no commit: earliest",
            Self::NoCommitLatest => "no commit: latest",
        }
    }
}

/// A partition's start once the first start is behind the pipeline.
/// `log` must be no older than `commits`.
pub fn resume(partition: &TopicPartition, log: &Log, commits: &Commits) -> Start {
    let from_beginning =
        |loss| Start { cursor: Cursor::at(log.start), why: Why::NewPartition, loss };
    let Some(Commit { cursor, stamp }) = commits.get(partition) else {
        let siblings = commits.range(TopicPartition::all_of(&partition.topic));
        let had_commit = siblings.filter_map(|(_, commit)| commit.stamp.as_ref()).any(|stamp| {
            partition.partition < stamp.partitions && !stamp.topic.contradicts(&log.topic_id)
        });
        return from_beginning(had_commit.then(|| Loss::Progress(partition.clone())));
    };
    let cursor = match stamp {
        Some(stamp) if stamp.topic.contradicts(&log.topic_id) => {
            return from_beginning(Some(Loss::Recreated(partition.topic.clone())));
        }
        Some(_) => *cursor,
        // Other consumers' epochs do not always belong to the offset before their commit.
        None => Cursor::at(cursor.offset),
    };
    Start { cursor, why: Why::Committed, loss: Loss::outside(partition, cursor.offset, log) }
}
