//! What `make demo` runs: the real pipeline, on a mock cluster filled from a file.

use std::{fs::File, io::BufReader, path::PathBuf};

use anyhow::{Context, anyhow};
use clap::Parser;
use wasmill_core::batch::text::{Format, Reader};

use super::{
    exit::{Exit, Outcome},
    run,
};
use crate::kafka::control::Mock;

const TOPIC: &str = "orders";

#[derive(clap::Args)]
pub struct Args {
    module: String,
    input: PathBuf,
}

#[derive(Parser)]
struct Run {
    #[command(flatten)]
    args: run::Args,
}

pub async fn run(args: Args) -> Outcome {
    let mock = fill(&args)
        .with_context(|| format!("cannot load {}", args.input.display()))
        .map_err(Exit::usage)?;
    let brokers = mock.brokers();
    let command = [
        "run",
        "-b",
        &brokers,
        "-t",
        TOPIC,
        "--transform",
        &args.module,
        "--stop",
        "latest",
        "--format",
        "value",
    ];
    tracing::info!("wasmill {}", command.join(" "));
    run::run(Run::parse_from(command).args).await
}

fn fill(args: &Args) -> anyhow::Result<Mock> {
    let mock = Mock::start(TOPIC)?;
    let mut lines = Reader::new(BufReader::new(File::open(&args.input)?), Format::Json);
    while let Some((_, line)) =
        lines.next_line().map_err(|bad| anyhow!("line {}: {}", bad.line, bad.reason))?
    {
        mock.write(line.key(), line.value())?;
    }
    Ok(mock)
}
