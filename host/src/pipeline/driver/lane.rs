//! One source partition while it is being read.

use std::{
    collections::{BTreeSet, VecDeque},
    sync::Arc,
    time::Instant,
};

use wasmill_core::{
    TopicPartition,
    position::{Log, Loss},
    progress::{Cursor, LaneId, Ledger, TopicId},
};

use super::Driver;
use crate::{kafka::wire::Fetched, pipeline::metrics::PartitionGauges};

pub struct Lane {
    pub partition: TopicPartition,
    pub topic_id: TopicId,
    /// Fetched, and not yet all worked on.
    pub queue: VecDeque<Arc<Fetched>>,
    /// The next offset to work on.
    pub read: i64,
    pub stop: Option<i64>,
    /// Where to wait for a stop in the future: the first batch that may lie past it.
    pub horizon: Option<i64>,
    /// What lies behind the last of `queue`.
    pub loss: Option<Loss>,
    /// A task of its is waiting, running, or done and held back. It has one at a time.
    pub busy: bool,
    pub bad_in_a_row: u64,
    pub ledger: Ledger<Option<Stretch>>,
    pub committed: Option<Cursor>,
    /// Its outputs are no longer waited for.
    pub given_up: bool,
    /// Its topic is gone, so it has nothing to commit.
    pub orphaned: bool,
    /// The log's end, as last seen.
    pub end: i64,
    pub fetched_at: Instant,
    pub gauges: PartitionGauges,
}

/// Kept until a stretch's outputs are acknowledged, in case a broker refuses one.
pub struct Stretch {
    pub fetched: Arc<Fetched>,
    /// Records that have been set aside already.
    pub refused: BTreeSet<i64>,
}

impl Lane {
    /// No record from here on is worked on yet.
    pub fn limit(&self) -> i64 {
        self.stop.or(self.horizon).unwrap_or(i64::MAX)
    }

    /// Nothing more will become committable.
    pub fn is_drained(&self) -> bool {
        self.given_up || !self.busy && self.ledger.is_settled()
    }
}

impl Driver {
    pub(super) fn open_lane(
        &mut self,
        partition: TopicPartition,
        start: Cursor,
        log: Log,
    ) -> LaneId {
        let id = LaneId(self.next_lane);
        self.next_lane += 1;
        self.fetcher.add(id, partition.clone(), log.topic_id.clone(), start);
        let lane = Lane {
            topic_id: log.topic_id,
            queue: VecDeque::new(),
            read: start.offset,
            stop: self.goal.as_ref().and_then(|goal| goal.stop(&partition)),
            horizon: None,
            loss: None,
            busy: false,
            bad_in_a_row: 0,
            ledger: Ledger::new(start),
            committed: None,
            given_up: false,
            orphaned: false,
            end: log.end,
            fetched_at: Instant::now(),
            gauges: self.context.metrics.add_partition(&partition),
            partition,
        };
        lane.gauges.current.set(start.offset);
        lane.gauges.committed.set(start.offset);
        self.lanes.insert(id, lane);
        // Committing it at once stamps a new partition, and keeps an old one's commit from expiring.
        self.note_progress(id);
        self.wake(id);
        id
    }

    /// Has the lane finish what it has begun, and no more.
    pub(super) fn close_lane(&mut self, id: LaneId) {
        let Some(lane) = self.lanes.get_mut(&id) else { return };
        lane.queue.clear();
        if self.working.withdraw(id) {
            lane.busy = false;
        }
        self.fetcher.remove(id);
        self.closing.insert(id);
    }

    /// Whatever the lane still has under way is ignored from here on.
    pub(super) fn drop_lane(&mut self, id: LaneId) {
        let Some(lane) = self.lanes.remove(&id) else { return };
        self.fetcher.remove(id);
        self.working.withdraw(id);
        self.unsettled.remove(&id);
        self.closing.remove(&id);
        self.committing.forget(id);
        self.context.metrics.remove_partition(&lane.partition);
        self.membership.vacate(&lane.partition, id);
    }
}
