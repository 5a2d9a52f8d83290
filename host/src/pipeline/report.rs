//! What `plan` and `reset` say, on the command line and through a server.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use wasmill_core::position::Why;

use super::Survey;

#[derive(Serialize, Deserialize, ToSchema)]
pub struct PlanReport {
    pub partitions: Vec<PlanRow>,
    pub backlog_records: i64,
    /// As stored, that is compressed.
    pub backlog_bytes: Option<u64>,
    pub notes: Vec<String>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct PlanRow {
    topic: String,
    partition: i32,
    start: i64,
    why: String,
    stop: Option<i64>,
    end: i64,
    lag: i64,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct ResetReport {
    pub partitions: Vec<ResetRow>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct ResetRow {
    topic: String,
    partition: i32,
    before: Option<i64>,
    after: i64,
}

impl Survey {
    pub async fn plan_report(&self) -> PlanReport {
        let rows = self.plan.partitions.iter().map(|(partition, planned)| PlanRow {
            topic: partition.topic.to_string(),
            partition: partition.partition,
            start: planned.start.cursor.offset,
            why: planned.start.why.as_str().into(),
            stop: planned.stop,
            end: planned.log.end,
            lag: planned.lag(),
        });
        let partitions = Vec::from_iter(rows);
        let backlog_records = partitions.iter().map(|row| row.lag).sum();
        let notes = notes(self, backlog_records);
        PlanReport { partitions, backlog_records, backlog_bytes: self.backlog_bytes().await, notes }
    }

    pub(super) fn reset_report(&self) -> ResetReport {
        let rows = self.plan.partitions.iter().map(|(partition, planned)| ResetRow {
            topic: partition.topic.to_string(),
            partition: partition.partition,
            before: self.facts.commits.get(partition).map(|commit| commit.cursor.offset),
            after: planned.start.cursor.offset,
        });
        ResetReport { partitions: rows.collect() }
    }
}

fn notes(survey: &Survey, backlog: i64) -> Vec<String> {
    let (setup, plan) = (&survey.context.setup, &survey.plan);
    let (source, partitions) = (&setup.config.source, || plan.partitions.values());
    let mut notes = vec![match &setup.group {
        Some(group) if plan.sealed => {
            format!("start: {}, applied before; group {group} resumes", source.start)
        }
        Some(group) => {
            format!("start: {}, to be stored in group {group} by the first run", source.start)
        }
        None => format!("start: {}; with no name or group, every run starts afresh", source.start),
    }];
    let awaited = if survey.future_stop.is_some() { ", which a run waits for" } else { "" };
    notes.extend(source.stop.as_ref().map(|stop| format!("stop: {stop}{awaited}")));
    let losses = plan
        .lost_topics
        .iter()
        .chain(partitions().filter_map(|planned| planned.start.loss.as_ref()));
    notes.extend(losses.map(|loss| format!("data was lost: {loss}; see on-data-loss")));
    let missing = survey.missing_targets.iter();
    notes
        .extend(missing.map(|(topic, count)| {
            format!("topic {topic} will be created with {count} partitions")
        }));
    if backlog == 0 {
        let reason = survey.unmatched_pattern().unwrap_or_else(|| {
            let reason = if partitions().all(|planned| planned.log.start == planned.log.end) {
                "the topics are empty"
            } else if partitions().any(|planned| planned.start.cursor.offset < planned.log.end) {
                "the start is at or past the stop"
            } else if partitions().any(|planned| planned.start.why == Why::Committed) {
                "the group's commits are at the end of every partition (`wasmill replay` or `reset` reads older records)"
            } else {
                "the start is at the end of every partition, so only new records are read"
            };
            reason.to_owned()
        });
        notes.push(format!("nothing to read yet: {reason}"));
    }
    notes.extend(setup.config.notes.iter().cloned());
    notes
}
