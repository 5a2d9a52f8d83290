//! Which partitions this instance owns: taking them up, handing them over, and starting over.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use futures_util::{FutureExt, future::BoxFuture};
use tokio::sync::{mpsc, oneshot};
use wasmill_core::{
    TopicPartition,
    position::{Facts, Plan, Purpose},
    progress::LaneId,
};

use super::Driver;
use crate::{
    kafka::control::{Member, MemberEvent},
    pipeline::{
        Result, Setup, Survey,
        take_up::{TakeUp, TakenUp},
    },
};

/// How long a hand-over waits for outputs to be delivered, before the next owner is left to repeat them.
const HAND_OVER_PATIENCE: Duration = Duration::from_secs(20);

/// Past this, the group is left to notice by itself that the member has gone.
const LEAVE_PATIENCE: Duration = Duration::from_secs(2);

/// A stopped pipeline's place in its group. A new version that takes it over needs no rebalance.
pub struct Seat {
    member: Member,
    events: mpsc::UnboundedReceiver<MemberEvent>,
    assigned: bool,
    owned: Vec<TopicPartition>,
    subscribed: Vec<Arc<str>>,
    made_for: (Option<String>, Option<Duration>),
}

impl Seat {
    fn purpose(setup: &Setup) -> (Option<String>, Option<Duration>) {
        (setup.group.clone(), setup.config.source.discovery_interval)
    }

    pub(super) fn fits(&self, setup: &Setup) -> bool {
        self.made_for == Self::purpose(setup)
    }

    pub async fn leave(self) {
        drop(self.events);
        let _ = tokio::time::timeout(LEAVE_PATIENCE, self.member.leave()).await;
    }
}

pub struct State {
    pub member: Option<Member>,
    pub events: mpsc::UnboundedReceiver<MemberEvent>,
    pub take_up: Option<BoxFuture<'static, Result<TakenUp>>>,
    pub take_up_trouble: Arc<Mutex<Option<String>>>,
    /// The group has said what this instance owns, if only nothing.
    pub assigned: bool,
    owned: BTreeMap<TopicPartition, Option<LaneId>>,
    /// With no discovery, the partitions that the run began with. No others are read.
    fixed: Option<BTreeSet<TopicPartition>>,
    subscribed: Vec<Arc<str>>,
    needs_take_up: bool,
    unsealed: Option<Arc<Facts>>,
    /// The group waits for the closing lanes until this is dropped.
    hand_over: Option<(oneshot::Sender<()>, Instant)>,
}

impl State {
    pub fn new(survey: &Survey, seat: Option<Seat>) -> Result<Self> {
        let (context, source) = (&survey.context, &survey.context.setup.config.source);
        let discovery = source.discovery_interval.filter(|_| source.stop.is_none());
        let (mut assigned, mut owned, mut subscribed) = Default::default();
        let (member, events) = match (seat, context.setup.joined_group()) {
            (Some(seat), _) => {
                (assigned, owned, subscribed) = (seat.assigned, seat.owned, seat.subscribed);
                (Some(seat.member), seat.events)
            }
            (None, Some(group)) => {
                let (member, events) = Member::new(
                    &context.source.dialer,
                    group,
                    &source.member_properties,
                    discovery,
                )?;
                (Some(member), events)
            }
            (None, None) => (None, mpsc::unbounded_channel().1),
        };
        Ok(Self {
            assigned: assigned || member.is_none(),
            unsealed: (member.is_some() && !survey.plan.sealed)
                .then(|| Arc::new(survey.facts.clone())),
            member,
            events,
            take_up: None,
            take_up_trouble: Arc::default(),
            owned: owned.into_iter().map(|partition| (partition, None)).collect(),
            fixed: discovery.is_none().then(|| survey.plan.partitions.keys().cloned().collect()),
            subscribed,
            needs_take_up: false,
            hand_over: None,
        })
    }

    pub fn into_seat(self, setup: &Setup) -> Option<Seat> {
        let Self { member, events, assigned, owned, subscribed, .. } = self;
        let (owned, made_for) = (owned.into_keys().collect(), Seat::purpose(setup));
        Some(Seat { member: member?, events, assigned, owned, subscribed, made_for })
    }

    pub fn is_sealed(&self) -> bool {
        self.unsealed.is_none()
    }

    pub fn is_taking_up(&self) -> bool {
        self.needs_take_up || self.take_up.is_some()
    }

    pub fn owns(&self, partition: &TopicPartition) -> bool {
        self.owned.contains_key(partition)
    }

    pub fn has_subscribed(&self) -> bool {
        !self.subscribed.is_empty()
    }

    /// If the partition is still owned, it is taken up again.
    pub fn vacate(&mut self, partition: &TopicPartition, lane: LaneId) {
        if let Some(held) = self.owned.get_mut(partition).filter(|held| **held == Some(lane)) {
            *held = None;
            self.look_again();
        }
    }

    pub fn stop_reading(&mut self, topic: &str) {
        self.fixed
            .iter_mut()
            .for_each(|fixed| fixed.retain(|partition| *partition.topic != *topic));
    }

    /// What is being taken up may no longer be what should be.
    pub fn look_again(&mut self) {
        (self.take_up, self.needs_take_up) = (None, true);
    }

    fn reads(&self, partition: &TopicPartition) -> bool {
        self.fixed.as_ref().is_none_or(|fixed| fixed.contains(partition))
    }
}

impl Driver {
    pub(super) fn join(&mut self, plan: &Plan) {
        if self.membership.member.is_none() {
            for (partition, planned) in &plan.partitions {
                let lane =
                    self.open_lane(partition.clone(), planned.start.cursor, planned.log.clone());
                self.membership.owned.insert(partition.clone(), Some(lane));
            }
            self.announce_partitions();
        }
        self.follow_topology();
    }

    /// Subscribes to the topics that are read or, with no group, takes all their partitions.
    pub(super) fn follow_topology(&mut self) {
        let state = &mut self.membership;
        let partitions = self.topology.partitions().map(|(partition, _)| partition);
        let partitions = Vec::from_iter(partitions.filter(|partition| state.reads(partition)));
        if state.member.is_some() {
            let topics =
                BTreeSet::from_iter(partitions.into_iter().map(|partition| partition.topic));
            self.subscribe(Vec::from_iter(topics));
        } else {
            partitions
                .into_iter()
                .for_each(|partition| _ = state.owned.entry(partition).or_default());
        }
        self.membership.needs_take_up = true;
    }

    pub(super) fn subscribe(&mut self, topics: Vec<Arc<str>>) {
        let state = &mut self.membership;
        let Some(member) = state.member.as_ref().filter(|_| topics != state.subscribed) else {
            return;
        };
        let subscribed = member.subscribe(&Vec::from_iter(topics.iter().map(|topic| &**topic)));
        state.subscribed = topics;
        if let Err(error) = subscribed {
            self.stop(Err(error.into()));
        }
    }

    pub(super) fn on_member_event(&mut self, event: MemberEvent) {
        match event {
            MemberEvent::Assigned(partitions) => {
                self.membership.assigned = true;
                if !partitions.is_empty() {
                    self.context.metrics.rebalances.inc();
                    self.membership
                        .owned
                        .extend(partitions.into_iter().map(|partition| (partition, None)));
                    self.membership.look_again();
                } else if self.membership.owned.is_empty() {
                    self.announce_partitions();
                }
            }
            MemberEvent::Revoked { partitions, lost, release } => {
                self.on_revoked(&partitions, lost, release)
            }
            MemberEvent::Failed(error) => self.abandon(error.into()),
        }
    }

    fn on_revoked(
        &mut self,
        partitions: &[TopicPartition],
        lost: bool,
        release: oneshot::Sender<()>,
    ) {
        self.context.metrics.rebalances.inc();
        self.membership.look_again();
        for partition in partitions {
            // A deleted topic's partitions are revoked too.
            self.context.source.cluster.mark_stale(&partition.topic);
            if let Some(Some(lane)) = self.membership.owned.remove(partition) {
                self.close_lane(lane);
            }
        }
        if lost {
            tracing::warn!("the group gave this instance's partitions to others; joining again");
            self.membership.assigned = false;
            self.rewind();
        } else {
            tracing::info!("handing over {} partitions", partitions.len());
            self.membership.hand_over = Some((release, Instant::now() + HAND_OVER_PATIENCE));
        }
    }

    /// Drops all work that is not committed. What is still owned is taken up again from its commit.
    pub(super) fn rewind(&mut self) {
        for lane in Vec::from_iter(self.lanes.keys().copied()) {
            self.drop_lane(lane);
        }
        self.producer.reset();
        self.working.rewind();
        self.committing.rewind(self.context.setup.transaction_group().is_some());
    }

    pub(super) fn close_finished_lanes(&mut self, now: Instant) {
        if self.membership.hand_over.as_ref().is_some_and(|(_, deadline)| now >= *deadline) {
            tracing::warn!(
                "the sink is too slow for a clean hand-over; the next owner starts from the last commit"
            );
            if self.context.setup.transaction_group().is_some() {
                self.rewind();
            }
            self.closing.clone().into_iter().for_each(|lane| self.drop_lane(lane));
        }
        if self
            .closing
            .iter()
            .all(|id| self.lanes[id].is_drained() && self.committing.is_clean(*id))
        {
            std::mem::take(&mut self.closing).into_iter().for_each(|lane| self.drop_lane(lane));
            if self.membership.hand_over.take().is_some() && self.stopping.is_none() {
                self.announce_partitions();
            }
        }
    }

    pub(super) fn take_up_if_needed(&mut self) {
        let state = &mut self.membership;
        if state.take_up.is_some()
            || !std::mem::take(&mut state.needs_take_up)
            || self.stopping.is_some()
        {
            return;
        }
        let vacant =
            state.owned.iter().filter(|(partition, lane)| lane.is_none() && state.reads(partition));
        let partitions: BTreeMap<_, _> = vacant
            .filter_map(|(partition, _)| {
                Some((partition.clone(), self.topology.sources.get(&partition.topic)?.id.clone()))
            })
            .collect();
        if !partitions.is_empty() {
            state.take_up_trouble = Arc::default();
            let (member, unsealed, trouble) =
                (state.member.clone(), state.unsealed.clone(), state.take_up_trouble.clone());
            let take_up =
                TakeUp { context: self.context.clone(), member, partitions, unsealed, trouble };
            state.take_up = Some(take_up.run().boxed());
        }
    }

    pub(super) fn on_taken_up(&mut self, taken: Result<TakenUp>) {
        let TakenUp { starts, commits, sealed } = match taken {
            Ok(taken) => taken,
            Err(error) => return self.stop(Err(error)),
        };
        if let Some(plan) = sealed {
            self.adopt(&plan);
        }
        self.committing.note_listed(&commits);
        self.note_group_progress(&commits);
        for (partition, (start, log)) in starts {
            if !self.membership.reads(&partition) {
                continue;
            }
            // A gap or a truncation is left to the fetch, which finds exactly where to go on.
            let loss = start.loss.filter(|loss| loss.resume_at().is_none());
            if loss.is_some_and(|loss| !self.accept_loss(&loss)) {
                return;
            }
            let lane = self.open_lane(partition.clone(), start.cursor, log);
            self.membership.owned.insert(partition, Some(lane));
        }
        self.announce_partitions();
        self.store_register();
    }

    /// Follows the first start as it was stored, whichever instance stored it.
    pub(super) fn adopt(&mut self, plan: &Plan) {
        self.membership.unsealed = None;
        self.committing.starts = plan.starts.clone();
        if let (Purpose::Replay, Some(goal)) = (self.context.setup.purpose, &mut self.goal) {
            goal.follow(plan);
            self.membership.fixed = Some(plan.partitions.keys().cloned().collect());
        }
    }

    /// The plan that these commits seal, if this instance has not seen one yet.
    pub(super) fn sealed_by(
        &self,
        commits: &wasmill_core::progress::Commits,
    ) -> Option<Result<Plan>> {
        let facts =
            Facts { commits: commits.clone(), ..Facts::clone(self.membership.unsealed.as_ref()?) };
        let plan = self.context.request.plan(&facts).map_err(Into::into);
        Some(plan).filter(|plan| plan.as_ref().is_ok_and(|plan| plan.sealed) || plan.is_err())
    }

    fn announce_partitions(&mut self) {
        tracing::info!("reading {} partitions", self.lanes.len());
        self.tick_at = Instant::now();
    }
}
