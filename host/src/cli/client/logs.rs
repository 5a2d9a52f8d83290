//! `wasmill logs`.

use std::{
    io::{ErrorKind, Write, stdout},
    time::Duration,
};

use crate::{
    cli::exit::{Exit, Outcome},
    server::api::{LogLine, Logs},
};

const POLL: Duration = Duration::from_millis(500);
const LINES_A_POLL: i64 = 1000;

#[derive(clap::Args)]
pub struct Args {
    /// The pipeline's name
    name: String,
    /// Keep printing new lines
    #[arg(short, long)]
    follow: bool,
    /// How many of the newest lines to begin with
    #[arg(short = 'n', long, value_name = "N", default_value_t = 200, value_parser = 1..=LINES_A_POLL)]
    lines: i64,
    /// Print one JSON object a line
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    server: super::Args,
}

pub async fn run(args: Args) -> Outcome {
    let (client, path) = (args.server.connect()?, ["pipelines", &args.name, "logs"]);
    let mut logs: Logs = client.get_with(&path, &[("limit", args.lines)]).await?;
    loop {
        match logs
            .lines
            .drain(..)
            .try_for_each(|line| writeln!(stdout(), "{}", text(&line, args.json)))
        {
            Err(error) if error.kind() != ErrorKind::BrokenPipe => return Err(Exit::failed(error)),
            Ok(()) if args.follow => tokio::time::sleep(POLL).await,
            _ => return Ok(()),
        }
        match client.get_with(&path, &[("after", logs.cursor), ("limit", LINES_A_POLL)]).await {
            // A node that restarts has the same lines under the same cursors.
            Err(Exit::Failed(error)) => tracing::warn!("{error}; trying again"),
            more => logs = more?,
        }
    }
}

fn text(line @ LogLine { time, level, node, message }: &LogLine, json: bool) -> String {
    match json {
        true => serde_json::json!(line).to_string(),
        false => format!("{:.3} {:>5} {node}: {message}", time.0, level.to_uppercase()),
    }
}
