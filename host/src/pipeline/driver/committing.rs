//! When progress is committed, and with what stamp.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::Arc,
    time::{Duration, Instant},
};

use futures_util::FutureExt;
use wasmill_core::{
    TopicPartition,
    position::Purpose,
    progress::{Commit, Commits, Cursor, LaneId, Stamp},
};

use super::{Chore, Driver};
use crate::{
    kafka::{self, Backoff, wire::GroupCommit},
    pipeline::Survey,
};

/// Kafka expires a commit by its own age, so idle partitions are committed again this often.
const RECOMMIT_INTERVAL: Duration = Duration::from_secs(3600);

pub struct State {
    /// What stamps say of where the progress came from.
    pub starts: Vec<String>,
    /// A transaction is ending, so new outputs wait for the next.
    pub holds_outputs: bool,
    pub trouble: Option<kafka::Error>,
    /// Lanes whose committable cursor is not committed.
    dirty: BTreeSet<LaneId>,
    in_flight: Option<(BTreeMap<LaneId, Cursor>, Instant)>,
    /// By topic, the partitions that are known to have a commit.
    stamped: HashMap<Arc<str>, BTreeSet<i32>>,
    due: Instant,
    retry_at: Instant,
    backoff: Backoff,
    recommit_at: Instant,
}

impl State {
    pub fn new(survey: &Survey, now: Instant) -> Self {
        Self {
            starts: survey.plan.starts.clone(),
            holds_outputs: false,
            trouble: None,
            dirty: BTreeSet::new(),
            in_flight: None,
            stamped: HashMap::new(),
            due: now,
            retry_at: now,
            backoff: survey.context.source.cluster.backoff(),
            recommit_at: now + RECOMMIT_INTERVAL,
        }
    }

    pub fn is_clean(&self, lane: LaneId) -> bool {
        !self.dirty.contains(&lane)
            && self.in_flight.as_ref().is_none_or(|(sent, _)| !sent.contains_key(&lane))
    }

    pub fn is_all_clean(&self) -> bool {
        self.dirty.is_empty() && self.in_flight.is_none()
    }

    pub fn in_flight_since(&self) -> Option<Instant> {
        self.in_flight.as_ref().map(|(_, since)| *since)
    }

    pub fn forget(&mut self, lane: LaneId) {
        self.dirty.remove(&lane);
    }

    pub fn forget_topic(&mut self, topic: &str) {
        self.stamped.remove(topic);
    }

    /// A transaction's commit is dropped with it; any other still gets its answer.
    pub fn rewind(&mut self, transactional: bool) {
        self.holds_outputs = false;
        self.in_flight.take_if(|_| transactional);
    }

    pub fn note_listed(&mut self, commits: &Commits) {
        commits.keys().for_each(|partition| self.note_stamped(partition));
    }

    fn note_stamped(&mut self, partition: &TopicPartition) {
        self.stamped.entry(partition.topic.clone()).or_default().insert(partition.partition);
    }

    /// How many of the topic's partitions, from 0 on, all have a commit.
    fn covered(&self, topic: &str) -> i32 {
        let stamped = self.stamped.get(topic).into_iter().flatten();
        stamped.zip(0..).take_while(|(partition, expected)| **partition == *expected).count() as i32
    }
}

impl Driver {
    /// Call after a lane's ledger has changed.
    pub(super) fn note_progress(&mut self, id: LaneId) {
        let Some(lane) = self.lanes.get_mut(&id) else { return };
        match lane.ledger.is_settled() {
            true => self.unsettled.remove(&id),
            false => self.unsettled.insert(id),
        };
        let cursor = lane.ledger.committable();
        if self.membership.member.is_none() {
            self.note_committed(id, cursor);
        } else if lane.committed != Some(cursor) {
            self.committing.dirty.insert(id);
        }
    }

    /// Begins a commit, or says when to come back.
    pub(super) fn commit_if_due(&mut self, now: Instant) -> Option<Instant> {
        let (state, transactional) =
            (&self.committing, self.context.setup.transaction_group().is_some());
        let in_transaction = transactional && !self.unsettled.is_empty();
        if state.in_flight.is_some() || state.dirty.is_empty() && !in_transaction {
            return None;
        }
        let at = if self.is_waited_on() || state.holds_outputs {
            state.retry_at
        } else {
            state.due.max(state.retry_at)
        };
        if now < at {
            return Some(at);
        }
        self.committing.holds_outputs = transactional;
        if !in_transaction {
            self.commit(now);
        }
        None
    }

    /// Whether only a commit stands between the pipeline and a hand-over or its end.
    fn is_waited_on(&self) -> bool {
        let hands_over =
            !self.closing.is_empty() && self.closing.iter().all(|id| self.lanes[id].is_drained());
        hands_over
            || self.goal.is_some()
                && self.fetcher.is_empty()
                && self.working.is_idle()
                && self.unsettled.is_empty()
    }

    fn commit(&mut self, now: Instant) {
        let Some(member) = self.membership.member.clone() else { return };
        let state = &mut self.committing;
        let (mut sent, mut commits, mut covered) =
            (BTreeMap::new(), Commits::new(), HashMap::new());
        for id in std::mem::take(&mut state.dirty) {
            let lane = &self.lanes[&id];
            let (cursor, topic) = (lane.ledger.committable(), &lane.partition.topic);
            sent.insert(id, cursor);
            if !lane.orphaned {
                let stamp = Stamp {
                    starts: state.starts.clone(),
                    sealed: true,
                    topic: lane.topic_id.clone(),
                    partitions: *covered.entry(topic).or_insert_with(|| state.covered(topic)),
                    stop: lane.stop.filter(|_| self.context.setup.purpose == Purpose::Replay),
                };
                commits.insert(lane.partition.clone(), Commit { cursor, stamp: Some(stamp) });
            }
        }
        state.in_flight = Some((sent, now));
        if self.context.setup.transaction_group().is_some() {
            self.producer
                .commit(GroupCommit { commits, member: Arc::new(move || member.identity()) });
        } else if commits.is_empty() {
            self.on_committed(Ok(()));
        } else {
            self.chores.push(async move { Chore::Committed(member.commit(commits).await) }.boxed());
        }
    }

    pub(super) fn on_committed(&mut self, result: kafka::Result<()>) {
        let (now, state) = (Instant::now(), &mut self.committing);
        let Some((sent, since)) = state.in_flight.take() else { return };
        state.holds_outputs = false;
        state.trouble = result.clone().err();
        match result {
            Ok(()) => {
                self.context.metrics.commit_seconds.observe((now - since).as_secs_f64());
                state.due = since + self.context.setup.config.sink.commit_interval;
                state.backoff.reset();
                for (id, cursor) in sent {
                    self.note_committed(id, cursor);
                }
                self.admit_held();
            }
            Err(error) if error.is_transient() => {
                tracing::debug!("{error}");
                state.retry_at = now + state.backoff.step();
                state.dirty.extend(sent.into_keys().filter(|id| self.lanes.contains_key(id)));
            }
            Err(error) => self.abandon(error.into()),
        }
    }

    fn note_committed(&mut self, id: LaneId, cursor: Cursor) {
        let Some(lane) = self.lanes.get_mut(&id).filter(|lane| !lane.orphaned) else { return };
        lane.committed = Some(cursor);
        lane.gauges.committed.set(cursor.offset);
        self.committing.note_stamped(&lane.partition);
        if let Some(condemned) = self.delivering.condemned.get_mut(&lane.partition) {
            condemned.retain(|&offset, _| offset >= cursor.offset);
        }
        if let Some(goal) = &mut self.goal {
            goal.reach(&lane.partition, cursor.offset);
        }
    }

    /// Commits every lane again, whether it has moved or not.
    pub(super) fn recommit(&mut self) {
        if self.membership.member.is_some() {
            self.committing.dirty.extend(self.lanes.keys());
        }
    }

    pub(super) fn keep_commits_alive(&mut self, now: Instant) {
        if now >= self.committing.recommit_at {
            self.committing.recommit_at = now + RECOMMIT_INTERVAL;
            self.recommit();
            self.store_register();
        }
    }
}
