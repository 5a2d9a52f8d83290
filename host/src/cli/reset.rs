use anyhow::anyhow;
use serde::Serialize;
use wasmill_core::{config::FilePositions, position::Purpose};

use super::{
    exit::{Exit, Outcome},
    flags::PipelineArgs,
    table,
};
use crate::pipeline::{Context, Setup, Survey};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    pipeline: PipelineArgs,
    /// Print JSON in place of a table
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Row<'a> {
    topic: &'a str,
    partition: i32,
    before: Option<i64>,
    after: i64,
}

pub async fn run(mut args: Args) -> Outcome {
    args.pipeline.stop = None;
    let config = args.pipeline.load_with(FilePositions::StartOnly)?;
    args.pipeline.start = None;
    let usual = args.pipeline.load_with(FilePositions::StartOnly)?.source.start;
    let Some(group) = config.source.group.clone() else {
        return Err(Exit::usage(anyhow!(
            "a pipeline with no name and no group stores no progress; give --name or --group"
        )));
    };
    // Nothing is written to the outputs, so they need not exist.
    let context =
        Context::new(Setup { create_topics: true, ..Setup::new(config, Purpose::Reset) })?;
    let mut survey = Survey::take(&context).await?;
    if let Some(unmatched) = survey.unmatched_pattern() {
        return Err(Exit::usage(anyhow!(unmatched)));
    }
    survey.reset(&group, &usual).await?;
    tracing::info!("moved group {group} to {}", context.setup.config.source.start);

    let rows = survey.plan.partitions.iter().map(|(partition, planned)| Row {
        topic: &partition.topic,
        partition: partition.partition,
        before: survey.committed(partition),
        after: planned.start.cursor.offset,
    });
    let rows = Vec::from_iter(rows);
    table::print(match args.json {
        true => serde_json::json!({ "partitions": rows }).to_string(),
        false => table::render(&["topic", "partition", "before", "after"], &rows),
    })
}
