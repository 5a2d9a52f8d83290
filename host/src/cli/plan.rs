use indicatif::{HumanBytes, HumanCount};
use serde::Serialize;
use wasmill_core::position::{Purpose, Why};

use super::{exit::Outcome, flags::PipelineArgs, launch::Modules, table};
use crate::pipeline::{Context, Error, Setup, Survey};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    pipeline: PipelineArgs,
    /// Plan a run that creates its missing output topics
    #[arg(long)]
    create_topics: bool,
    /// Print JSON in place of a table
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Report<'a> {
    partitions: Vec<Row<'a>>,
    backlog_records: i64,
    /// As stored, that is compressed.
    backlog_bytes: Option<u64>,
    notes: Vec<String>,
}

#[derive(Serialize)]
struct Row<'a> {
    topic: &'a str,
    partition: i32,
    start: i64,
    why: &'static str,
    stop: Option<i64>,
    end: i64,
    lag: i64,
}

pub async fn run(args: Args) -> Outcome {
    let config = args.pipeline.load()?;
    let Modules { sandbox, program } = Modules::load(&config).await?;
    let mut chain = program.chain(&config.sink.routes);
    sandbox
        .share()
        .run(async move { chain.start().await })
        .await
        .map_err(|fault| Error::Refused(fault.into()))?;
    let context = Context::new(Setup {
        create_topics: args.create_topics,
        ..Setup::new(config, Purpose::Run)
    })?;
    let survey = Survey::take(&context).await?;

    let rows = survey.plan.partitions.iter().map(|(partition, planned)| Row {
        topic: &partition.topic,
        partition: partition.partition,
        start: planned.start.cursor.offset,
        why: planned.start.why.as_str(),
        stop: planned.stop,
        end: planned.log.end,
        lag: planned.lag(),
    });
    let partitions = Vec::from_iter(rows);
    let backlog_records = partitions.iter().map(|row| row.lag).sum();
    let notes = notes(&survey, backlog_records);
    let report =
        Report { partitions, backlog_records, backlog_bytes: survey.backlog_bytes().await, notes };
    table::print(if args.json { serde_json::json!(report).to_string() } else { report.text() })
}

impl Report<'_> {
    fn text(&self) -> String {
        let table = table::render(
            &["topic", "partition", "start", "why", "stop", "end", "lag"],
            &self.partitions,
        );
        let bytes =
            self.backlog_bytes.map(|bytes| format!(", about {} as stored", HumanBytes(bytes)));
        let records = HumanCount(self.backlog_records as u64);
        format!(
            "{table}\n\nbacklog: {records} records{}\n{}",
            bytes.unwrap_or_default(),
            self.notes.join("\n")
        )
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
