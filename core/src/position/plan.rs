//! The rules that turn settings, commits and log bounds into each partition's start and stop.

use std::collections::BTreeMap;

use sha2::{Digest, Sha256};

use super::{Loss, Position, Refusal, Start, Why, resume};
use crate::{
    TopicPartition,
    config::IfNoOffset,
    progress::{Commit, Commits, Cursor, Stamp, TopicId, TopicRegister},
};

/// A partition's bounds. `end` is the high watermark.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Log {
    pub topic_id: TopicId,
    pub start: i64,
    pub end: i64,
}

pub type Offsets = BTreeMap<TopicPartition, i64>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// The start applies once; the stop is resolved at each launch.
    Run,
    /// In a group of its own; start and stop both apply once.
    Replay,
    /// The start applies whatever the group holds.
    Reset,
}

#[derive(Clone, Debug)]
pub struct Request {
    pub purpose: Purpose,
    pub start: Position,
    pub stop: Option<Position>,
    pub if_no_offset: IfNoOffset,
}

/// What the cluster said. The commits were listed first, and the lookups came last.
#[derive(Clone, Debug, Default)]
pub struct Facts {
    /// All of the group's, also of topics that are not read.
    pub commits: Commits,
    /// The pipeline's topics, as the group last knew them.
    pub register: TopicRegister,
    pub logs: BTreeMap<TopicPartition, Log>,
    /// For a time, the first offset at or after it; for a group, its commits.
    pub start_lookup: Offsets,
    /// Likewise. `None` while the stop is a time that has not come.
    pub stop_lookup: Option<Offsets>,
}

#[derive(Clone, Debug)]
pub struct Plan {
    pub partitions: BTreeMap<TopicPartition, Planned>,
    /// The group holds a whole first start, so reading may begin.
    pub sealed: bool,
    /// What stamps say of where the progress came from.
    pub starts: Vec<String>,
    /// Topics that were deleted or recreated while the pipeline was down.
    pub lost_topics: Vec<Loss>,
}

#[derive(Clone, Debug)]
pub struct Planned {
    pub start: Start,
    pub stop: Option<i64>,
    pub log: Log,
}

impl Planned {
    /// The offsets that are still there to be read.
    pub fn lag(&self) -> i64 {
        let end = self.stop.map_or(self.log.end, |stop| stop.min(self.log.end));
        (end - self.start.cursor.offset.max(self.log.start)).max(0)
    }
}

/// A short hash of the parts.
pub fn fingerprint(parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> String {
    let mut hash = Sha256::new();
    for part in parts {
        hash.update((part.as_ref().len() as u64).to_be_bytes());
        hash.update(part);
    }
    hash.finalize()[..6].iter().map(|byte| format!("{byte:02x}")).collect()
}

impl Position {
    pub fn fingerprint(&self) -> String {
        fingerprint([self.canonical()])
    }
}

impl Request {
    /// Whether the start has been applied already, so that it need not be looked up.
    pub fn is_sealed(&self, facts: &Facts) -> bool {
        let is_own = self.owns();
        let mut stamps = facts.commits.values().filter_map(|commit| commit.stamp.as_ref());
        let began_empty = facts.register.empty_start == Some(self.start.fingerprint());
        self.purpose != Purpose::Reset
            && (began_empty
                || stamps.any(|stamp| stamp.sealed && is_own(stamp))
                || !facts.lost_topics().is_empty())
    }

    pub fn plan(&self, facts: &Facts) -> Result<Plan, Refusal> {
        let sealed = self.is_sealed(facts);
        self.check_other_progress(facts, sealed)?;
        let named = self.stop.iter().chain((!sealed).then_some(&self.start));
        named.into_iter().try_for_each(|position| facts.check_partitions_exist(position))?;

        let mut partitions = BTreeMap::new();
        for (partition, log) in &facts.logs {
            let commit = facts.commits.get(partition);
            let stamp = commit.and_then(|commit| commit.stamp.as_ref());
            let start = match (self.purpose, sealed) {
                (Purpose::Replay, true) if commit.is_none() => None,
                (_, true) => Some(resume(partition, log, &facts.commits)),
                (_, false) => self.first_start(partition, log, facts)?,
            };
            let Some(start) = start else { continue };
            let stored_stop =
                stamp.and_then(|s| s.stop).filter(|_| self.purpose == Purpose::Replay);
            let stop = match stored_stop {
                Some(stop) => Some(stop),
                None => self.stop(partition, log, facts)?,
            };
            if let Some(stop) = stop.filter(|&stop| stop < start.cursor.offset)
                && !matches!(start.why, Why::Committed | Why::NewPartition)
            {
                let (partition, start) = (partition.clone(), start.cursor.offset);
                return Err(Refusal::StopBeforeStart { partition, start, stop });
            }
            partitions.insert(partition.clone(), Planned { start, stop, log: log.clone() });
        }
        let starts = match self.start {
            Position::GroupOffsets => facts.stored_starts(),
            _ => None,
        };
        Ok(Plan {
            sealed: sealed || partitions.is_empty(),
            partitions,
            starts: starts.unwrap_or_else(|| vec![self.start.fingerprint()]),
            lost_topics: if sealed { facts.lost_topics() } else { Vec::new() },
        })
    }

    /// Tells whether a stamp's progress came from this start.
    fn owns(&self) -> impl Fn(&Stamp) -> bool {
        let owns_any = self.start == Position::GroupOffsets || self.purpose == Purpose::Replay;
        let fingerprint = self.start.fingerprint();
        move |stamp| owns_any || stamp.starts.contains(&fingerprint)
    }

    fn check_other_progress(&self, facts: &Facts, sealed: bool) -> Result<(), Refusal> {
        let is_own = self.owns();
        for (partition, commit) in &facts.commits {
            let start_decides = match &self.start {
                _ if self.purpose != Purpose::Run || !facts.logs.contains_key(partition) => false,
                Position::GroupOffsets => false,
                Position::Offsets(named) => named.contains_key(partition),
                _ => true,
            };
            // An unstamped commit among sealed ones is an operator's correction.
            if start_decides && !commit.stamp.as_ref().map_or(sealed, &is_own) {
                let (start, partition) = (self.start.clone(), partition.clone());
                return Err(Refusal::OtherProgress {
                    start,
                    partition,
                    offset: commit.cursor.offset,
                });
            }
        }
        Ok(())
    }

    /// `None` if the partition is not read.
    fn first_start(
        &self,
        partition: &TopicPartition,
        log: &Log,
        facts: &Facts,
    ) -> Result<Option<Start>, Refusal> {
        let commit = facts.commits.get(partition);
        let keep_commit = || Ok(Some(resume(partition, log, &facts.commits)));
        let at = |offset, why| Ok(Some(Start { cursor: Cursor::at(offset), why, loss: None }));
        let is_replay = self.purpose == Purpose::Replay;
        // A first start that was cut short keeps what it had stored.
        let stamp = commit.and_then(|commit| commit.stamp.as_ref());
        if self.purpose != Purpose::Reset && stamp.is_some_and(self.owns()) {
            return keep_commit();
        }
        let (offset, why) = match &self.start {
            Position::Earliest => return at(log.start, Why::Earliest),
            Position::Latest => return at(log.end, Why::Latest),
            Position::Time(_) | Position::Ago(_) => {
                return match facts.start_lookup.get(partition) {
                    Some(&offset) => at(offset, Why::Timestamp),
                    None => at(log.end, Why::NothingAtTimestamp),
                };
            }
            Position::GroupOffsets if !is_replay => {
                return match (commit, self.if_no_offset) {
                    (Some(_), _) => keep_commit(),
                    (None, IfNoOffset::Earliest) => at(log.start, Why::NoCommitEarliest),
                    (None, IfNoOffset::Latest) => at(log.end, Why::NoCommitLatest),
                    (None, IfNoOffset::Fail) => Err(Refusal::NoCommit(partition.clone())),
                };
            }
            Position::GroupOffsets | Position::Group(_) => {
                (copied(&self.start, partition, &facts.start_lookup)?, Why::OtherGroup)
            }
            Position::Offsets(named) => match (named.get(partition), commit) {
                (Some(&offset), _) => (offset, Why::SpecificOffset),
                (None, _) if is_replay => return Ok(None),
                (None, Some(_)) => return keep_commit(),
                (None, None) => return at(log.start, Why::NoCommitEarliest),
            },
        };
        at(within(partition, offset, log.start, log)?, why)
    }

    fn stop(
        &self,
        partition: &TopicPartition,
        log: &Log,
        facts: &Facts,
    ) -> Result<Option<i64>, Refusal> {
        let (Some(stop), Some(lookup)) = (&self.stop, &facts.stop_lookup) else { return Ok(None) };
        let offset = match stop {
            Position::Earliest => return Ok(Some(log.start)),
            Position::Latest => return Ok(Some(log.end)),
            Position::Time(_) | Position::Ago(_) => {
                return Ok(Some(lookup.get(partition).copied().unwrap_or(log.end)));
            }
            Position::GroupOffsets | Position::Group(_) => {
                return copied(stop, partition, lookup).map(Some);
            }
            Position::Offsets(named) => {
                *named.get(partition).ok_or_else(|| Refusal::StopLeavesOut(partition.clone()))?
            }
        };
        // Retention may pass a stop that has been reached already.
        let least = if facts.commits.contains_key(partition) { 0 } else { log.start };
        within(partition, offset, least, log).map(Some)
    }
}

fn copied(
    position: &Position,
    partition: &TopicPartition,
    commits: &Offsets,
) -> Result<i64, Refusal> {
    let missing =
        || Refusal::MissingCommit { position: position.clone(), partition: partition.clone() };
    commits.get(partition).copied().ok_or_else(missing)
}

fn within(partition: &TopicPartition, offset: i64, least: i64, log: &Log) -> Result<i64, Refusal> {
    if (least..=log.end).contains(&offset) {
        return Ok(offset);
    }
    Err(Refusal::OutsideLog {
        partition: partition.clone(),
        offset,
        start: log.start,
        end: log.end,
    })
}

impl Facts {
    /// Where the stored progress came from, if there is any.
    pub fn stored_starts(&self) -> Option<Vec<String>> {
        let read = self.logs.keys().filter_map(|partition| self.commits.get(partition));
        let mut stamps =
            read.chain(self.commits.values()).filter_map(|commit| commit.stamp.as_ref());
        stamps.find(|stamp| stamp.sealed).map(|stamp| stamp.starts.clone())
    }

    fn lost_topics(&self) -> Vec<Loss> {
        let lost = |(name, id): (&String, &TopicId)| {
            let first = TopicPartition::new(name.as_str(), 0);
            let Some(log) = self.logs.get(&first) else { return Some(Loss::Deleted(first.topic)) };
            let is_current = |(_, commit): (_, &Commit)| {
                commit.stamp.as_ref().is_some_and(|stamp| stamp.topic == log.topic_id)
            };
            let moved_on = self.commits.range(TopicPartition::all_of(&first.topic)).any(is_current);
            (id.contradicts(&log.topic_id) && !moved_on).then_some(Loss::Recreated(first.topic))
        };
        self.register.topics.iter().filter_map(lost).collect()
    }

    fn check_partitions_exist(&self, position: &Position) -> Result<(), Refusal> {
        let Position::Offsets(named) = position else { return Ok(()) };
        let Some(partition) = named.keys().find(|named| !self.logs.contains_key(named)) else {
            return Ok(());
        };
        Err(match self.logs.range(TopicPartition::all_of(&partition.topic)).count() {
            0 => Refusal::NoSuchTopic(partition.topic.to_string()),
            count => Refusal::NoSuchPartition { partition: partition.clone(), count },
        })
    }
}
