//! What a node knows of the whole fleet, from every node's reports.

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    time::{Duration, Instant},
};

use super::{
    instance::JobId,
    reports::{Counts, JobReport, News, Report},
};
use crate::server::{
    api::{HistoryPoint, LogLine, Metered, Time},
    store::State,
};

/// A node that has been silent for this long is taken to be gone.
const SILENCE: Duration = Duration::from_secs(6);
pub const HISTORY: Duration = Duration::from_mins(10);
pub const STEP_SECONDS: i64 = 5;
const STEPS: i64 = HISTORY.as_secs() as i64 / STEP_SECONDS;
/// For each pipeline.
const LOG_BYTES: usize = 256 << 10;
const LINE_OVERHEAD_BYTES: usize = 128;

#[derive(Default)]
pub struct Board {
    nodes: BTreeMap<String, Peer>,
    /// By job, then node.
    jobs: BTreeMap<JobId, BTreeMap<String, JobReport>>,
    /// By pipeline, then step since the epoch: what was done in it, and the lag at its end.
    history: BTreeMap<String, BTreeMap<i64, (Counts, i64)>>,
    logs: BTreeMap<String, Lines>,
    /// By tenant, then node.
    usage: BTreeMap<String, BTreeMap<String, Metered>>,
}

pub struct Peer {
    pub started_at: Time,
    pub slots: Vec<usize>,
    /// By this node's clock; `None` if that was before this node started, and long ago.
    heard_at: Option<Instant>,
}

#[derive(Default)]
struct Lines {
    /// Each with its offset in the topic of logs.
    lines: VecDeque<(i64, LogLine)>,
    bytes: usize,
}

impl Board {
    /// The age of a report that `is_live` is not judged by the sender's clock.
    pub(super) fn take_report(&mut self, Report { node, time, news }: Report, is_live: bool) {
        match news {
            News::Alive { started_at, slots } => {
                let age = Time::now().0.duration_since(time.0).unsigned_abs();
                let heard_at =
                    Instant::now().checked_sub(if is_live { Duration::ZERO } else { age });
                self.nodes.insert(node, Peer { started_at, slots, heard_at });
            }
            News::Left => drop(self.nodes.remove(&node)),
            News::Job { id, report } => {
                let (on_nodes, counts) =
                    (self.jobs.entry(id.clone()).or_default(), report.as_ref().map(|it| it.counts));
                let before = match report {
                    Some(report) => on_nodes.insert(node.clone(), report),
                    None => on_nodes.remove(&node),
                };
                let done =
                    counts.zip(before).map(|(now, it)| now.combine(it.counts, u64::saturating_sub));
                if id.1.is_none() {
                    let present =
                        self.jobs[&id].iter().filter(|(at, _)| **at == node || self.is_up(at));
                    let lag = present.map(|(_, report)| report.lag).sum();
                    let step = time.0.as_second() / STEP_SECONDS;
                    let history = self.history.entry(id.0).or_default();
                    let point = history.entry(step).or_default();
                    *point = (point.0.combine(done.unwrap_or_default(), u64::saturating_add), lag);
                    while history.len() > STEPS as usize + 1 {
                        history.pop_first();
                    }
                }
            }
        }
    }

    pub(super) fn take_line(&mut self, pipeline: &str, offset: i64, line: LogLine) {
        let weight = |line: &LogLine| line.message.len() + LINE_OVERHEAD_BYTES;
        let log = self.logs.entry(pipeline.into()).or_default();
        log.bytes += weight(&line);
        log.lines.push_back((offset, line));
        while log.bytes > LOG_BYTES
            && let Some((_, line)) = log.lines.pop_front()
        {
            log.bytes -= weight(&line);
        }
    }

    /// Returns that node's figures before.
    pub(super) fn take_usage(&mut self, tenant: &str, node: &str, metered: Metered) -> Metered {
        self.usage
            .entry(tenant.into())
            .or_default()
            .insert(node.into(), metered)
            .unwrap_or_default()
    }

    /// Forgets deleted pipelines, and nodes that are long gone.
    pub(super) fn tidy(&mut self, state: &State) {
        let ids = BTreeSet::from_iter(state.pipelines.values().map(|pipeline| &pipeline.id));
        self.nodes.retain(|_, peer| peer.heard_at.is_some_and(|at| at.elapsed() < HISTORY));
        self.jobs.retain(|id, on_nodes| {
            on_nodes.retain(|node, _| self.nodes.contains_key(node));
            ids.contains(&id.0) && !on_nodes.is_empty()
        });
        self.history.retain(|id, _| ids.contains(id));
        self.logs.retain(|id, _| ids.contains(id));
    }

    fn is_up(&self, node: &str) -> bool {
        self.nodes.get(node).and_then(|peer| peer.heard_at).is_some_and(|at| at.elapsed() < SILENCE)
    }

    pub fn nodes(&self) -> impl Iterator<Item = (&String, &Peer)> {
        self.nodes.iter().filter(|(node, _)| self.is_up(node))
    }

    pub fn jobs_on(&self, node: &str) -> usize {
        self.jobs.values().filter(|on_nodes| on_nodes.contains_key(node)).count()
    }

    /// By node.
    pub fn reports(&self, pipeline: &str, replay: Option<u32>) -> Vec<(&String, &JobReport)> {
        let on_nodes = self.jobs.get(&(pipeline.to_owned(), replay)).into_iter().flatten();
        on_nodes.filter(|(node, _)| self.is_up(node)).collect()
    }

    /// The steps that have ended.
    pub fn history(&self, pipeline: &str) -> Vec<HistoryPoint> {
        let now = Time::now().0.as_second() / STEP_SECONDS;
        let Some(history) = self.history.get(pipeline) else { return Vec::new() };
        let first = history.first_key_value().map_or(now, |(step, _)| *step).max(now - STEPS);
        let point = |step: i64| {
            let (done, _) = history.get(&step).copied().unwrap_or_default();
            let rate = |count: u64| count as f64 / STEP_SECONDS as f64;
            HistoryPoint {
                time: Time(
                    jiff::Timestamp::from_second((step + 1) * STEP_SECONDS).unwrap_or_default(),
                ),
                records_in_per_sec: rate(done.records_in),
                records_out_per_sec: rate(done.records_out),
                bad_records_per_sec: rate(done.bad_records),
                bytes_in_per_sec: rate(done.bytes_in),
                lag: history.range(..=step).next_back().map_or(0, |(_, (_, lag))| *lag),
            }
        };
        (first..now).map(point).collect()
    }

    /// The first lines after a cursor or, with none, the newest.
    pub fn lines(&self, pipeline: &str, after: Option<i64>, limit: usize) -> Vec<(i64, LogLine)> {
        let Some(Lines { lines, .. }) = self.logs.get(pipeline) else { return Vec::new() };
        let first = match after {
            Some(after) => lines.partition_point(|(offset, _)| *offset <= after),
            None => lines.len().saturating_sub(limit),
        };
        lines.range(first..).take(limit).cloned().collect()
    }

    pub fn usage(&self, tenant: &str) -> Metered {
        let by_node = self.usage.get(tenant).into_iter().flat_map(BTreeMap::values);
        by_node.fold(Metered::default(), |sum, it| Metered {
            cpu_seconds: sum.cpu_seconds + it.cpu_seconds,
            records_in: sum.records_in + it.records_in,
            records_out: sum.records_out + it.records_out,
            bytes_in: sum.bytes_in + it.bytes_in,
            bytes_out: sum.bytes_out + it.bytes_out,
        })
    }
}
