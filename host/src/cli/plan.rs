use indicatif::{HumanBytes, HumanCount};
use wasmill_core::position::Purpose;

use super::{
    client::{self, ranges::Deployed},
    exit::Outcome,
    flags::PipelineArgs,
    launch::Modules,
    table,
};
use crate::pipeline::{Context, Error, PlanReport, Setup, Survey};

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
    #[command(flatten)]
    server: client::Args,
}

pub async fn run(args: Args) -> Outcome {
    if let Some(deployed) = Deployed::find(&args.server, &args.pipeline)? {
        return print(&deployed.plan().await?, args.json);
    }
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
    print(&Survey::take(&context).await?.plan_report().await, args.json)
}

fn print(report: &PlanReport, json: bool) -> Outcome {
    if json {
        return table::print(serde_json::json!(report).to_string());
    }
    let columns = ["topic", "partition", "start", "why", "stop", "end", "lag"];
    let table = table::render(&columns, &report.partitions);
    let bytes =
        report.backlog_bytes.map(|bytes| format!(", about {} as stored", HumanBytes(bytes)));
    let (records, bytes) = (HumanCount(report.backlog_records as u64), bytes.unwrap_or_default());
    table::print(format!(
        "{table}\n\nbacklog: {records} records{bytes}\n{}",
        report.notes.join("\n")
    ))
}
