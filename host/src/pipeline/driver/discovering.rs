//! Topics and partitions that appear, change or vanish under a running pipeline.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use wasmill_core::position::Loss;

use super::{Chore, Driver};
use crate::{
    kafka::{self, wire::Fate},
    pipeline::{Error, Result, Survey, topology::Topology},
};

/// With discovery off, output topics are still looked at this often, for their limits and partitions.
const REFRESH_INTERVAL: Duration = Duration::from_secs(30);
const RETRY_WAIT: Duration = Duration::from_secs(1);

pub struct State {
    interval: Duration,
    due: Instant,
    looking: bool,
    /// Calls that store the register and are not yet answered.
    pub registering: usize,
    register_due: Option<Instant>,
    register_refused: bool,
    empty_start: Option<String>,
}

impl State {
    pub fn new(survey: &Survey, now: Instant) -> Self {
        let Survey { context, plan, facts, .. } = survey;
        let is_empty = plan.partitions.is_empty();
        let has_no_stamp =
            is_empty || facts.commits.is_empty() && facts.register.empty_start.is_some();
        let interval = context.setup.config.source.discovery_interval.unwrap_or(REFRESH_INTERVAL);
        Self {
            interval,
            due: now + interval,
            looking: false,
            registering: 0,
            register_due: is_empty.then_some(now),
            empty_start: has_no_stamp.then(|| context.request.start.fingerprint()),
            register_refused: false,
        }
    }
}

impl Driver {
    pub(super) fn discover_soon(&mut self) {
        self.discovering.due = Instant::now();
        self.discover_if_due(self.discovering.due);
    }

    pub(super) fn discover_if_due(&mut self, now: Instant) {
        let state = &mut self.discovering;
        if !state.looking && now >= state.due {
            (state.looking, state.due) = (true, now + state.interval);
            let previous = self.topology.clone();
            let source = &self.context.setup.config.source;
            let discovers = source.discovery_interval.is_some() && source.stop.is_none();
            self.spawn(|context| async move {
                let found = async {
                    let sources = match discovers {
                        true => Topology::of_sources(&context, Some(&previous)).await?,
                        false => Topology::clone(&previous),
                    };
                    sources.with_targets(&context, Some(&previous)).await
                };
                Chore::Discovered(found.await)
            });
        }
        if self.discovering.register_due.take_if(|due| now >= *due).is_some() {
            self.store_register();
        }
    }

    pub(super) fn on_discovered(&mut self, found: Result<Topology>) {
        self.discovering.looking = false;
        let mut found = match found {
            Ok(found) => found,
            Err(Error::Kafka(error)) if error.is_transient() => {
                tracing::debug!("{error}");
                self.discovering.due = Instant::now() + RETRY_WAIT;
                return;
            }
            // Records have been read by now, so it is too late to call it a matter of settings.
            Err(error) => return self.stop(Err(Error::failed(error))),
        };
        // A topic that was lost during the search must not come back as it was.
        let (known, cluster) = (&self.topology.sources, &self.context.source.cluster);
        found.sources.retain(|name, view| {
            known.contains_key(name) || cluster.fate(name, &view.id) == Fate::Present
        });
        let mut has_grown = false;
        for (name, view) in &found.sources {
            if known.get(name).is_none_or(|known| known.partitions() < view.partitions()) {
                tracing::info!("discovered that topic {name} has {} partitions", view.partitions());
                has_grown = true;
            }
        }
        self.topology = Arc::new(found);
        if has_grown && self.stopping.is_none() {
            self.follow_topology();
        }
    }

    pub(super) fn check_topics(&mut self) {
        let topology = self.topology.clone();
        for (name, (id, _)) in &topology.targets {
            if self.context.sink.cluster.fate(name, id) == Fate::Deleted {
                return self.fail_sink(Error::failed(format_args!(
                    "output topic {name} was deleted. Create it, and start the pipeline again"
                )));
            }
        }
        for (name, view) in &topology.sources {
            match self.context.source.cluster.fate(name, &view.id) {
                Fate::Present => {}
                Fate::Deleted => self.lose_topic(name, &Loss::Deleted(name.clone())),
                Fate::Recreated => self.lose_topic(name, &Loss::Recreated(name.clone())),
            }
        }
    }

    fn lose_topic(&mut self, topic: &Arc<str>, loss: &Loss) {
        let mut orphans = Vec::new();
        for (&id, lane) in self.lanes.iter_mut().filter(|(_, lane)| lane.partition.topic == *topic)
        {
            lane.orphaned = true;
            orphans.push(id);
        }
        orphans.into_iter().for_each(|id| self.close_lane(id));
        Arc::make_mut(&mut self.topology).sources.remove(topic);
        self.committing.forget_topic(topic);
        self.delivering.condemned.retain(|partition, _| partition.topic != *topic);
        self.membership.look_again();
        if self.accept_loss(loss) {
            if let Some(goal) = &mut self.goal {
                goal.drop_topic(topic);
                self.membership.stop_reading(topic);
            }
            self.store_register();
            self.discover_soon();
        }
    }

    /// Records in the group which topics it reads, so that a later launch can tell if one is gone.
    pub(super) fn store_register(&mut self) {
        let member = self.membership.member.clone();
        let Some(member) = member.filter(|_| !self.discovering.register_refused) else { return };
        let register = self.topology.register(self.discovering.empty_start.clone());
        let has_joined = self.membership.has_subscribed();
        self.discovering.registering += 1;
        self.spawn(|context| async move {
            Chore::Registered(match member.identity() {
                None if has_joined => Err(kafka::Error::transient("not in the group")),
                identity => context.store_register(identity, &register).await,
            })
        });
    }

    pub(super) fn on_registered(&mut self, result: kafka::Result<()>) {
        self.discovering.registering -= 1;
        match result {
            Ok(()) => {}
            Err(error) if error.is_transient() => {
                self.discovering.register_due = Some(Instant::now() + RETRY_WAIT)
            }
            Err(error) => {
                tracing::warn!(
                    "{error}. Until then, a topic recreated while the pipeline is down goes unnoticed"
                );
                self.discovering.register_refused = true;
            }
        }
    }
}
