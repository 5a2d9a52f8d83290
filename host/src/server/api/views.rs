//! What the store wants and what the nodes report, put together.

use super::*;
use crate::server::{
    fleet::{Board, JobReport},
    quotas::Claims,
    store::{Name, Pipeline, Standing, State, Tenant},
};

pub fn summary(state: &State, board: &Board, name: &Name, pipeline: &Pipeline) -> Summary {
    use PipelineState::*;
    let reports = Vec::from_iter(board.reports(&pipeline.id, None).into_iter().map(|(_, it)| it));
    let current = || {
        let phases = reports.iter().map(|report| &report.phase);
        phases.filter(|it| (it.version, it.launch) == (pipeline.current, pipeline.launch))
    };
    let count = |state| current().filter(|phase| phase.state == state).count();
    let is_suspended = state.tenant(&name.0).is_ok_and(|it| it.standing == Standing::Suspended);
    let staying = reports.iter().filter(|report| report.phase.state != Stopping).count();
    let state = match (is_suspended || pipeline.paused, reports.is_empty()) {
        (true, false) => Stopping,
        (true, true) if is_suspended => Suspended,
        (true, true) => Paused,
        _ if count(Failed) > 0 => Failed,
        _ if staying > 0 && count(Running) == staying => Running,
        _ => Starting,
    };
    let told = current().filter(|phase| state != Failed || phase.state == Failed);
    let sum = |count: fn(&JobReport) -> u64| reports.iter().copied().map(count).sum();
    let rate = |rate: fn(&JobReport) -> f64| reports.iter().fold(0.0, |sum, it| sum + rate(it));
    Summary {
        tenant: name.0.clone(),
        name: name.1.clone(),
        state,
        error: told.filter_map(|phase| phase.error.clone()).next(),
        version: pipeline.current,
        deployed_at: pipeline.current().info.deployed_at,
        instances: pipeline.instances,
        running: count(Running) as u32,
        records_in_per_sec: rate(|report| report.records_in_per_sec),
        records_out_per_sec: rate(|report| report.records_out_per_sec),
        lag: (count(Running) > 0).then(|| reports.iter().map(|report| report.lag).sum()),
        records_in: sum(|report| report.counts.records_in),
        records_out: sum(|report| report.counts.records_out),
        bad_records: sum(|report| report.counts.bad_records),
    }
}

/// Newest first.
pub fn replays(board: &Board, pipeline: &Pipeline) -> Vec<Replay> {
    let mut replays = Vec::from_iter(pipeline.replays.iter().rev().cloned());
    for replay in replays.iter_mut().filter(|replay| replay.state == ReplayState::Running) {
        if let Some((_, report)) = board.reports(&pipeline.id, Some(replay.id)).first() {
            replay.take_progress(report);
            replay.error = report.phase.error.clone();
        }
    }
    replays
}

impl Replay {
    pub(in crate::server) fn take_progress(
        &mut self,
        JobReport { counts, offsets, .. }: &JobReport,
    ) {
        (self.offsets, self.offsets_done) = *offsets;
        (self.records_in, self.records_out) = (counts.records_in, counts.records_out);
        self.bad_records = counts.bad_records;
    }
}

pub fn tenant(state: &State, board: &Board, tenant: &Tenant) -> TenantInfo {
    let (Claims { pipelines, memory }, quotas) = (Claims::of(state, &tenant.name), tenant.quotas);
    TenantInfo {
        name: tenant.name.clone(),
        suspended: tenant.standing == Standing::Suspended,
        created_at: tenant.created_at,
        grant_read: tenant.read.entries().to_vec(),
        grant_write: tenant.write.entries().to_vec(),
        max_pipelines: quotas.max_pipelines,
        max_memory: quotas.max_memory,
        max_cpu: quotas.max_cpu,
        max_bytes_per_sec: quotas.max_bytes_per_sec,
        usage: Usage { pipelines, memory, metered: board.usage(&tenant.name) },
    }
}

impl Node {
    pub(super) fn summary(&self, state: &State, name: &Name) -> Reply<Summary> {
        Ok(Json(summary(state, &self.board(), name, state.pipeline(name)?)))
    }
}
