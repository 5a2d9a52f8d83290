use anyhow::anyhow;
use wasmill_core::{config::FilePositions, position::Purpose};

use super::{
    client::{self, ranges::Deployed},
    exit::{Exit, Outcome},
    flags::PipelineArgs,
    table,
};
use crate::pipeline::{Context, ResetReport, Setup, Survey};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    pipeline: PipelineArgs,
    /// Print JSON in place of a table
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    server: client::Args,
}

pub async fn run(mut args: Args) -> Outcome {
    if let Some(deployed) = Deployed::find(&args.server, &args.pipeline)? {
        return print(&deployed.reset().await?, args.json);
    }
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
    print(&Survey::take(&context).await?.reset(&group, &usual).await?, args.json)
}

fn print(report: &ResetReport, json: bool) -> Outcome {
    table::print(match json {
        true => serde_json::json!(report).to_string(),
        false => table::render(&["topic", "partition", "before", "after"], &report.partitions),
    })
}
