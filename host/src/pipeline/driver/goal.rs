//! A bounded run's range, and how much of it the group has committed.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::{Duration, Instant},
};

use jiff::Timestamp;
use wasmill_core::{
    TopicPartition,
    position::{Offsets, Plan, Purpose},
    progress::Commits,
};

use super::{Chore, Driver};
use crate::kafka::{self, wire::Lookup};

/// Instances resolve their stops apart, so each can hold a partition that another needs read further.
/// One that has waited about this long leaves the group for a moment, which frees the other.
const WAIT_BEFORE_STEPPING_ASIDE: Duration = Duration::from_secs(30);
const STEP_ASIDE_FOR: Duration = Duration::from_secs(10);
/// Joining and committing keep a group from expiring, so a run with nothing to read still does
/// both. It waits this long for its partitions before it looks at the others' commits.
const WAIT_TO_JOIN: Duration = Duration::from_secs(5);

pub struct Goal {
    spans: BTreeMap<TopicPartition, Span>,
    /// Partitions that are not committed up to their stop.
    unreached: BTreeSet<TopicPartition>,
    /// The stop, until that time has come and its offsets are known.
    pub future_stop: Option<i64>,
    asking: bool,
    began_at: Instant,
    moved_at: Instant,
    rejoin_at: Option<Instant>,
}

struct Span {
    start: i64,
    stop: Option<i64>,
    committed: Option<i64>,
}

impl Goal {
    pub fn new(plan: &Plan, future_stop: Option<i64>) -> Self {
        let (spans, unreached) = Default::default();
        let mut goal = Self {
            spans,
            unreached,
            future_stop,
            asking: false,
            began_at: Instant::now(),
            moved_at: Instant::now(),
            rejoin_at: None,
        };
        goal.follow(plan);
        goal
    }

    pub fn follow(&mut self, plan: &Plan) {
        let spans = plan.partitions.iter().map(|(partition, planned)| {
            (
                partition.clone(),
                Span { start: planned.start.cursor.offset, stop: planned.stop, committed: None },
            )
        });
        self.spans = spans.collect();
        self.unreached = self.spans.keys().cloned().collect();
    }

    pub fn stop(&self, partition: &TopicPartition) -> Option<i64> {
        self.spans.get(partition)?.stop
    }

    pub fn set_stop(&mut self, partition: &TopicPartition, stop: i64) {
        self.change(partition, |span| span.stop = Some(stop));
    }

    pub fn reach(&mut self, partition: &TopicPartition, committed: i64) {
        if self.spans.get(partition).is_some_and(|span| span.committed != Some(committed)) {
            self.moved_at = Instant::now();
            self.change(partition, |span| span.committed = Some(committed));
        }
    }

    pub fn drop_topic(&mut self, topic: &str) {
        self.spans.retain(|partition, _| *partition.topic != *topic);
        self.unreached.retain(|partition| *partition.topic != *topic);
    }

    pub fn is_reached(&self) -> bool {
        self.unreached.is_empty()
    }

    /// Offsets delivered and in all, given where this instance's lanes are.
    pub fn progress(&self, delivered: &BTreeMap<&TopicPartition, i64>) -> (i64, i64) {
        self.spans.iter().fold((0, 0), |(done, total), (partition, span)| {
            let at = delivered.get(partition).copied().or(span.committed).unwrap_or(span.start);
            let length = (span.stop.unwrap_or(at) - span.start).max(0);
            (done + (at - span.start).clamp(0, length), total + length)
        })
    }

    fn change(&mut self, partition: &TopicPartition, change: impl FnOnce(&mut Span)) {
        let Some(span) = self.spans.get_mut(partition) else { return };
        change(span);
        if span.committed.zip(span.stop).is_some_and(|(committed, stop)| committed >= stop) {
            self.unreached.remove(partition);
        }
    }
}

impl Driver {
    /// Whether this instance has done its part of the range, and others have not.
    pub(super) fn waits_for_others(&self) -> bool {
        let unreached = || self.goal.iter().flat_map(|goal| &goal.unreached);
        unreached().next().is_some()
            && !unreached().any(|partition| self.membership.owns(partition))
    }

    pub(super) fn pursue_goal(&mut self, now: Instant) {
        let waits = self.waits_for_others();
        let Some(goal) = self.goal.as_mut().filter(|goal| !goal.asking) else { return };
        if let Some(stop) =
            goal.future_stop.filter(|&stop| Timestamp::now().as_millisecond() >= stop)
        {
            goal.asking = true;
            let partitions = Vec::from_iter(goal.spans.keys().cloned());
            return self.spawn(|context| async move {
                let stops = async {
                    let admin = &context.source.admin;
                    let mut stops = admin.offsets(&partitions, Lookup::End).await?;
                    stops.extend(admin.offsets(&partitions, Lookup::Time(stop)).await?);
                    Ok(stops)
                };
                Chore::StopCame(stops.await)
            });
        }
        let waits = waits && (self.membership.assigned || now > goal.began_at + WAIT_TO_JOIN);
        let Some(group) = self.context.setup.joined_group().filter(|_| waits).map(str::to_owned)
        else {
            return;
        };
        goal.asking = true;
        if goal.rejoin_at.take_if(|at| now >= *at).is_some() {
            goal.moved_at = now;
            self.follow_topology();
        } else if goal.rejoin_at.is_none()
            && goal.future_stop.is_none()
            && !self.lanes.is_empty()
            && now > goal.moved_at + WAIT_BEFORE_STEPPING_ASIDE
            && fastrand::u8(..50) == 0
        {
            goal.rejoin_at = Some(now + STEP_ASIDE_FOR);
            self.subscribe(Vec::new());
        }
        self.spawn(|context| async move {
            Chore::Watched(async { Ok(context.source.admin.stored(&group).await?.commits) }.await)
        });
    }

    pub(super) fn on_stop_came(&mut self, stops: kafka::Result<Offsets>) {
        let (Some(stops), Some(goal)) = (self.answered(stops), &mut self.goal) else { return };
        goal.future_stop = None;
        for (partition, stop) in stops {
            goal.change(&partition, |span| span.stop = span.stop.or(Some(stop)));
        }
        self.lanes.values_mut().for_each(|lane| lane.stop = goal.stop(&lane.partition));
        Vec::from_iter(self.lanes.keys().copied()).into_iter().for_each(|id| self.wake(id));
        // A replay's stamps keep its stop.
        self.recommit();
    }

    pub(super) fn on_watched(&mut self, commits: kafka::Result<Commits>) {
        let Some(commits) = self.answered(commits) else { return };
        match self.sealed_by(&commits) {
            Some(Ok(plan)) => self.adopt(&plan),
            Some(Err(error)) => return self.stop(Err(error)),
            None => {}
        }
        self.note_group_progress(&commits);
    }

    pub(super) fn note_group_progress(&mut self, commits: &Commits) {
        let Some(goal) = self.goal.as_mut().filter(|_| self.membership.is_sealed()) else { return };
        for (partition, commit) in
            commits.iter().filter(|(partition, _)| !self.membership.owns(partition))
        {
            let stored_stop = commit.stamp.as_ref().and_then(|stamp| stamp.stop);
            if let (Purpose::Replay, Some(stop)) = (self.context.setup.purpose, stored_stop) {
                goal.set_stop(partition, stop);
            }
            goal.reach(partition, commit.cursor.offset);
        }
    }

    /// After a transient error the question is asked again at the next tick.
    fn answered<T>(&mut self, answer: kafka::Result<T>) -> Option<T> {
        self.goal.as_mut()?.asking = false;
        match answer {
            Ok(answer) => return Some(answer),
            Err(error) if error.is_transient() => tracing::debug!("{error}"),
            Err(error) => self.stop(Err(error.into())),
        }
        None
    }
}
