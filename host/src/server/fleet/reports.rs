//! What nodes tell each other, and the sending of it.

use std::{
    collections::BTreeMap,
    convert::Infallible,
    time::{Duration, Instant},
};

use serde::{Deserialize, Serialize};

use super::instance::JobId;
use crate::{
    kafka::wire::{Entry, Journal},
    server::{
        Node,
        api::{Metered, PartitionPosition, PipelineState, Time},
        lock,
        store::encode,
    },
};

const INTERVAL: Duration = Duration::from_secs(1);
/// For a moment after a job starts or stops, a change of state is looked for this often.
const HURRIED_INTERVAL: Duration = Duration::from_millis(25);
const HURRY_FOR: Duration = Duration::from_secs(4);
/// A job that does not change is reported this often, for nodes that start later.
const REPEAT_INTERVAL: Duration = Duration::from_secs(60);
/// A line takes the key of the one this many before it, so that compaction keeps as much of a quiet
/// pipeline's log as of a loud one's.
const KEPT_LINES: u32 = 1000;
const SEND_PATIENCE: Duration = Duration::from_secs(5);

#[derive(Serialize, Deserialize)]
pub struct Report {
    pub node: String,
    pub time: Time,
    pub news: News,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum News {
    Alive {
        started_at: Time,
        slots: Vec<usize>,
    },
    Left,
    /// With no report, the job no longer runs on this node.
    Job {
        id: JobId,
        report: Option<JobReport>,
    },
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct JobReport {
    pub phase: Phase,
    pub counts: Counts,
    pub records_in_per_sec: f64,
    pub records_out_per_sec: f64,
    pub lag: i64,
    /// A replay's range, and how much of it is delivered.
    pub offsets: (i64, i64),
    pub partitions: Vec<PartitionPosition>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Phase {
    pub state: PipelineState,
    pub version: u32,
    pub launch: u32,
    pub restarts: u32,
    pub error: Option<String>,
}

/// Since the job came to its node.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Counts {
    pub records_in: u64,
    pub records_out: u64,
    pub bad_records: u64,
    pub bytes_in: u64,
}

impl Counts {
    pub fn combine(self, other: Self, with: fn(u64, u64) -> u64) -> Self {
        Self {
            records_in: with(self.records_in, other.records_in),
            records_out: with(self.records_out, other.records_out),
            bad_records: with(self.bad_records, other.bad_records),
            bytes_in: with(self.bytes_in, other.bytes_in),
        }
    }
}

pub struct Reporter<'a> {
    node: &'a Node,
    started_at: Time,
    reports: Journal,
    logs: Journal,
    usage: Journal,
    /// What the others have been told, and when.
    jobs: BTreeMap<JobId, (JobReport, Instant)>,
    metered: BTreeMap<String, Metered>,
    measured_at: Instant,
    /// By pipeline.
    line_numbers: BTreeMap<String, u32>,
}

impl<'a> Reporter<'a> {
    pub fn new(node: &'a Node) -> Self {
        let [reports, logs, usage] = [&node.topics.reports, &node.topics.logs, &node.topics.usage]
            .map(|partition| Journal::new(&node.cluster, partition.clone()));
        let (jobs, metered, line_numbers) = Default::default();
        let (started_at, measured_at) = (Time::now(), Instant::now());
        Self { node, started_at, reports, logs, usage, jobs, metered, measured_at, line_numbers }
    }

    pub async fn run(&mut self) -> Infallible {
        let (fleet, mut hurry_until) = (&self.node.fleet, Instant::now());
        loop {
            let wait = if Instant::now() < hurry_until { HURRIED_INTERVAL } else { INTERVAL };
            let due = (Instant::now() + wait).min(self.measured_at + INTERVAL);
            let is_stirred =
                tokio::time::timeout_at(due.into(), fleet.stirred.notified()).await.is_ok();
            if is_stirred {
                hurry_until = Instant::now() + HURRY_FOR;
                tokio::time::sleep(HURRIED_INTERVAL).await;
            }
            let is_due = self.measured_at.elapsed() >= INTERVAL;
            let slots = Vec::from_iter(lock(&fleet.slots).iter().copied());
            let alive = News::Alive { started_at: self.started_at, slots };
            self.send(is_due, (is_due || is_stirred).then_some(alive)).await;
        }
    }

    pub async fn leave(&mut self) {
        self.send(true, Some(News::Left)).await;
    }

    /// Unless it is time to `measure`, only changes of state are sent.
    async fn send(&mut self, measure: bool, own: Option<News>) {
        let (node, now) = (self.node, Instant::now());
        let elapsed = measure.then(|| now - std::mem::replace(&mut self.measured_at, now));
        let (mut changed, mut lines) = (BTreeMap::new(), Vec::new());
        {
            let mut jobs = lock(&node.fleet.jobs);
            for (id, job) in jobs.iter() {
                for line in job.log.take() {
                    let number = self.line_numbers.entry(id.0.clone()).or_default();
                    *number = (*number + 1) % KEPT_LINES;
                    lines.push((format!("{}/{}/{number}", id.0, node.name), Some(encode(&line))));
                }
                let told = self.jobs.get(id);
                if measure || told.is_none_or(|(told, _)| told.phase != job.phase()) {
                    let report = job.report(elapsed);
                    if told.is_none_or(|(told, at)| *told != report || now - *at > REPEAT_INTERVAL)
                    {
                        changed.insert(id.clone(), Some(report));
                    }
                }
            }
            jobs.retain(|_, job| !job.has_ended());
            let gone = self.jobs.keys().filter(|id| !jobs.contains_key(id));
            changed.extend(gone.map(|id| (id.clone(), None)));
            changed.retain(|id, report| report.is_none() || jobs.contains_key(id));
        }
        let news =
            changed.iter().map(|(id, report)| News::Job { id: id.clone(), report: report.clone() });
        let entry = |news| {
            let report = Report { node: node.name.clone(), time: Time::now(), news };
            (node.name.clone(), Some(encode(&report)))
        };
        let mut metered = if measure { node.accounts.metered() } else { BTreeMap::new() };
        metered.retain(|tenant, metered| self.metered.get(tenant) != Some(metered));
        let usage = metered
            .iter()
            .map(|(tenant, it)| (format!("{tenant}/{}", node.name), Some(encode(it))));

        // Logs go first, so that whoever sees a failure finds its lines.
        append(&mut self.logs, lines).await;
        if append(&mut self.usage, usage.collect()).await {
            self.metered.append(&mut metered);
        }
        if append(&mut self.reports, news.chain(own).map(entry).collect()).await {
            for (id, report) in changed {
                match report {
                    Some(report) => self.jobs.insert(id, (report, now)),
                    None => self.jobs.remove(&id),
                };
            }
        }
    }
}

async fn append(journal: &mut Journal, entries: Vec<Entry>) -> bool {
    match tokio::time::timeout(SEND_PATIENCE, journal.append(&entries)).await {
        Ok(Ok(())) => return true,
        Ok(Err(error)) => tracing::debug!("reporting to the fleet: {error}"),
        Err(_) => journal.reconnect(),
    }
    false
}
