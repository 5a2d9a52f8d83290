//! Storing a first start. A commit of many partitions is not atomic, so the owner of the first
//! partition stores every start and then seals one stamp; nobody reads before that.

use super::{Plan, Planned};
use crate::{
    TopicPartition,
    progress::{Commit, Commits, Stamp},
};

impl Plan {
    /// The partition whose owner stores the first start.
    pub fn founder(&self) -> Option<&TopicPartition> {
        self.partitions.keys().next()
    }

    /// What the founder commits next, given the commits that this plan was made from.
    /// It then lists them and plans again, until the plan is sealed.
    pub fn founding_step(&self, stored: &Commits, keep_stops: bool) -> Commits {
        let is_stored = |partition| {
            let stamp = stored.get(partition).and_then(|commit: &Commit| commit.stamp.as_ref());
            stamp.is_some_and(|stamp| stamp.starts == self.starts)
        };
        let mut missing =
            self.partitions.iter().filter(|(partition, _)| !is_stored(*partition)).peekable();
        match missing.peek() {
            Some(_) => missing.map(|entry| self.commit(entry, false, keep_stops)).collect(),
            None => self
                .partitions
                .iter()
                .take(1)
                .map(|entry| self.commit(entry, true, keep_stops))
                .collect(),
        }
    }

    /// Every start as a sealed commit, for a group that nobody is in.
    pub fn sealed_commits(&self) -> Commits {
        self.partitions.iter().map(|entry| self.commit(entry, true, false)).collect()
    }

    fn commit(
        &self,
        (partition, planned): (&TopicPartition, &Planned),
        sealed: bool,
        keep_stop: bool,
    ) -> (TopicPartition, Commit) {
        let last = self.partitions.range(TopicPartition::all_of(&partition.topic)).next_back();
        let stamp = Stamp {
            starts: self.starts.clone(),
            sealed,
            topic: planned.log.topic_id.clone(),
            partitions: last.map_or(0, |(last, _)| last.partition + 1),
            stop: planned.stop.filter(|_| keep_stop),
        };
        (partition.clone(), Commit { cursor: planned.start.cursor, stamp: Some(stamp) })
    }
}
