//! How a job on this node is doing, for the reports.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use super::{
    logs::Log,
    reports::{Counts, JobReport, Phase},
};
use crate::{
    pipeline::{Account, Context, Metrics},
    server::{
        api::{PartitionPosition, PipelineState},
        lock,
    },
};

/// More would not fit in one record.
const MAX_REPORTED_PARTITIONS: usize = 5_000;

pub struct Job {
    pub log: Arc<Log>,
    inner: Mutex<Inner>,
}

struct Inner {
    phase: Phase,
    /// Of the latest run, with whether that is the run which `phase` tells of.
    metrics: Option<(Arc<Metrics>, bool)>,
    /// Of the runs before it.
    earlier: Counts,
    account: Option<Arc<Account>>,
    measured: Counts,
    rates: [f64; 2],
    has_ended: bool,
}

impl Job {
    pub fn new(log: Arc<Log>) -> Arc<Self> {
        let phase = Phase {
            state: PipelineState::Starting,
            version: 0,
            launch: 0,
            restarts: 0,
            error: None,
        };
        let (metrics, earlier, account, measured, rates, has_ended) = Default::default();
        let inner = Inner { phase, metrics, earlier, account, measured, rates, has_ended };
        Arc::new(Self { log, inner: Mutex::new(inner) })
    }

    pub fn update(&self, change: impl FnOnce(&mut Phase)) {
        let mut inner = lock(&self.inner);
        inner.metrics.iter_mut().for_each(|(_, is_current)| *is_current = false);
        change(&mut inner.phase);
    }

    pub fn begin_run(&self, Context { setup, metrics, .. }: &Context) {
        let mut inner = lock(&self.inner);
        inner.earlier = inner.counts();
        inner.metrics = Some((metrics.clone(), true));
        inner.account = setup.tenancy.as_ref().map(|tenancy| tenancy.account.clone());
        (inner.phase.state, inner.phase.error) = (PipelineState::Starting, None);
    }

    pub fn end(&self) {
        lock(&self.inner).has_ended = true;
    }

    pub fn has_ended(&self) -> bool {
        lock(&self.inner).has_ended
    }

    pub fn phase(&self) -> Phase {
        let inner = &mut *lock(&self.inner);
        if let Some((metrics, true)) = &inner.metrics {
            let unready = metrics.unready();
            if unready.is_none() {
                inner.phase.state = PipelineState::Running;
            }
            inner.phase.error = unready.filter(|why| why.starts_with("waiting"));
            if inner.phase.error.is_none()
                && metrics.positions().values().any(|it| it.lag.get() > 0)
            {
                inner.phase.error = inner.account.as_deref().and_then(spent_quota);
            }
        }
        inner.phase.clone()
    }

    /// Given the time since they were last measured, measures the rates anew.
    pub fn report(&self, elapsed: Option<Duration>) -> JobReport {
        let (phase, mut inner) = (self.phase(), lock(&self.inner));
        let counts = inner.counts();
        if let Some(elapsed) = elapsed {
            let done =
                counts.combine(std::mem::replace(&mut inner.measured, counts), u64::saturating_sub);
            let rate =
                |count: u64| (count as f64 / elapsed.as_secs_f64().max(0.1) * 10.0).round() / 10.0;
            inner.rates = [done.records_in, done.records_out].map(rate);
        }
        let metrics = inner.metrics.as_ref().map(|(metrics, _)| metrics);
        let positions = metrics.into_iter().flat_map(|metrics| metrics.positions());
        let mut partitions = Vec::from_iter(positions.map(|(partition, gauges)| {
            let (current, lag) = (gauges.current.get(), gauges.lag.get());
            PartitionPosition {
                topic: partition.topic.to_string(),
                partition: partition.partition,
                current,
                committed: gauges.committed.get(),
                end: current + lag,
                lag,
                node: None,
            }
        }));
        let lag = partitions.iter().map(|position| position.lag).sum();
        partitions.truncate(MAX_REPORTED_PARTITIONS);
        let offsets = metrics.map(|it| (it.range_offsets.get(), it.range_offsets_done.get()));
        let ([records_in_per_sec, records_out_per_sec], offsets) =
            (inner.rates, offsets.unwrap_or_default());
        JobReport {
            phase,
            counts,
            records_in_per_sec,
            records_out_per_sec,
            lag,
            offsets,
            partitions,
        }
    }
}

fn spent_quota(account: &Account) -> Option<String> {
    let quotas = [("max-cpu", &*account.cpu), ("max-bytes-per-sec", &account.bytes)];
    let (name, _) = quotas.into_iter().find(|(_, quota)| quota.is_spent())?;
    Some(format!("held back by this tenant's quota {name}"))
}

impl Inner {
    fn counts(&self) -> Counts {
        let now = self.metrics.as_ref().map(|(metrics, _)| Counts {
            records_in: metrics.records_in.get(),
            records_out: metrics.records_out.get(),
            bad_records: metrics.bad_records.get(),
            bytes_in: metrics.bytes_in.get(),
        });
        self.earlier.combine(now.unwrap_or_default(), u64::saturating_add)
    }
}
