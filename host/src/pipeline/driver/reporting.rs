//! Tells people and dashboards how the pipeline is doing, and what a stalled one waits for.

use std::{
    collections::BTreeMap,
    time::{Duration, Instant},
};

use wasmill_core::position::Offsets;

use super::{Chore, Driver};
use crate::{
    kafka::{self, wire::Lookup},
    pipeline::worker::Made,
};

/// A shorter wait is normal.
const STALL: Duration = Duration::from_secs(2);
const REPEAT_STALL: Duration = Duration::from_secs(30);
/// Bad records are logged no more often than this; the metrics count them all.
const BETWEEN_BAD_RECORDS: Duration = Duration::from_secs(1);
/// The end of a partition that is held back, and so not fetched, is looked up this often.
const MEASURE_INTERVAL: Duration = Duration::from_secs(5);

pub struct State {
    /// Since when something has been waited for, and when that was last logged.
    stall: Option<(Instant, Option<Instant>)>,
    bad_record_at: Instant,
    measure_at: Option<Instant>,
}

impl State {
    pub fn new(now: Instant) -> Self {
        Self { stall: None, bad_record_at: now, measure_at: Some(now + MEASURE_INTERVAL) }
    }
}

pub struct Stall {
    pub text: String,
    /// The pipeline cannot work, as against having nothing to work on.
    is_fault: bool,
}

impl Driver {
    pub(super) fn count(&mut self, made: &Made) {
        let metrics = &self.context.metrics;
        metrics.records_in.inc_by(made.records_in);
        metrics.bytes_in.inc_by(made.bytes_in);
        metrics.records_out.inc_by(made.records_out);
        metrics.bytes_out.inc_by(made.bytes_out);
        metrics.bad_records.inc_by(made.bad_records);
        metrics.dead_letters.inc_by(made.dead_letters);
        self.context.setup.tenancy.iter().for_each(|tenancy| tenancy.account.count(made));
        if let Some(bad) =
            made.first_bad.as_ref().filter(|_| Instant::now() >= self.reporting.bad_record_at)
        {
            self.reporting.bad_record_at = Instant::now() + BETWEEN_BAD_RECORDS;
            let fate = if made.dead_letters > 0 { "it is a dead letter" } else { "it is skipped" };
            tracing::warn!("{bad}; {fate} ({} bad records so far)", metrics.bad_records.get());
        }
    }

    pub(super) fn report(&mut self, now: Instant) {
        let metrics = &self.context.metrics;
        let (mut delivered, mut max_lag) = (BTreeMap::new(), 0);
        for (&id, lane) in &mut self.lanes {
            lane.end = lane.end.max(self.fetcher.bounds(id).map_or(0, |bounds| bounds.end));
            let current = lane.ledger.committable().offset;
            let lag = (lane.end - current).max(0);
            lane.gauges.current.set(current);
            lane.gauges.lag.set(lag);
            max_lag = max_lag.max(lag);
            delivered.insert(&lane.partition, current);
        }
        metrics.max_lag.set(max_lag);
        if let Some((done, total)) = self.goal.as_ref().map(|goal| goal.progress(&delivered)) {
            metrics.range_offsets.set(total);
            metrics.range_offsets_done.set(done);
        }
        for (stage, module) in self.working.program.modules().iter().enumerate() {
            metrics.set_module_seconds(stage, &module.name, module.busy().as_secs_f64());
        }
        self.measure_held_lanes(now);
        self.report_stall(now);
    }

    fn measure_held_lanes(&mut self, now: Instant) {
        if self.reporting.measure_at.is_some_and(|at| now >= at)
            && !(self.working.is_idle() && self.unsettled.is_empty())
        {
            let held = self.lanes.values().filter(|lane| now > lane.fetched_at + MEASURE_INTERVAL);
            let partitions = Vec::from_iter(held.map(|lane| lane.partition.clone()));
            self.reporting.measure_at = None;
            self.spawn(|context| async move {
                Chore::Measured(context.source.admin.offsets(&partitions, Lookup::End).await)
            });
        }
    }

    pub(super) fn on_measured(&mut self, ends: kafka::Result<Offsets>) {
        self.reporting.measure_at = Some(Instant::now() + MEASURE_INTERVAL);
        let ends = ends.unwrap_or_default();
        for lane in self.lanes.values_mut() {
            lane.end = ends.get(&lane.partition).copied().unwrap_or(lane.end);
        }
    }

    fn report_stall(&mut self, now: Instant) {
        let mut unready = self.stopping.as_ref().map(|_| "stopping".to_owned());
        match self.waiting_for(now) {
            Some(Stall { text, is_fault }) => {
                let (since, logged_at) = self.reporting.stall.get_or_insert((now, None));
                if now >= logged_at.map_or(*since + STALL, |at| at + REPEAT_STALL) {
                    *logged_at = Some(now);
                    tracing::warn!("waiting for {text}");
                }
                // It takes a lasting fault to turn a pipeline that was ready unready.
                if is_fault && (logged_at.is_some() || self.context.metrics.unready().is_some()) {
                    unready = Some(format!("waiting for {text}"));
                }
            }
            None => {
                if let Some((_, Some(_))) = self.reporting.stall.take() {
                    tracing::info!("no longer waiting");
                }
            }
        }
        self.context.metrics.set_unready(unready);
    }

    pub(super) fn waiting_for(&self, now: Instant) -> Option<Stall> {
        let fault = |what: &str, cause: Option<String>| {
            // librdkafka knows only that it could not sign in.
            let no_token = self.context.source.dialer.lacks_token().map(|error| error.to_string());
            let cause = no_token.or(cause);
            let text = cause.map_or_else(|| what.to_owned(), |cause| format!("{what}: {cause}"));
            Some(Stall { text, is_fault: true })
        };
        let (membership, producer_trouble) =
            (&self.membership, self.producer.trouble().map(ToString::to_string));
        if let Some(error) = self.fetcher.trouble() {
            return fault("the source", Some(error.to_string()));
        }
        if !self.unsettled.is_empty() && now > self.delivering.waiting_since + STALL {
            return match self.delivering.printing_bytes {
                0 => fault("the sink to acknowledge outputs", producer_trouble),
                _ => fault("stdout to be read", None),
            };
        }
        if self.committing.trouble.is_some()
            || self.committing.in_flight_since().is_some_and(|since| now > since + STALL)
        {
            return fault(
                "a commit",
                self.committing.trouble.as_ref().map(ToString::to_string).or(producer_trouble),
            );
        }
        if !membership.assigned && membership.has_subscribed() {
            let trouble = membership.member.as_ref().and_then(|member| member.trouble());
            return fault(
                "the group to assign partitions (a killed instance keeps its own until its session times out)",
                trouble,
            );
        }
        if membership.take_up.is_some() {
            return fault(
                "the group's commits",
                membership.take_up_trouble.lock().unwrap().clone(),
            );
        }
        let blocked = self.lanes.iter().find_map(|(&id, lane)| {
            let bounds = self.fetcher.bounds(id)?;
            let is_blocked = bounds.stable < bounds.end
                && lane.read >= bounds.stable
                && now > lane.fetched_at + STALL / 2;
            is_blocked.then(|| {
                format!(
                    "an open transaction at offset {} of {} to end",
                    bounds.stable, lane.partition
                )
            })
        });
        let others = || {
            self.waits_for_others().then(|| "other instances to finish their partitions".to_owned())
        };
        blocked.or_else(others).map(|text| Stall { text, is_fault: false })
    }
}
