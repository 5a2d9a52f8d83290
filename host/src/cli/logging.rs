//! The log on stderr: plain for people, JSON on request.

use std::{
    io::{self, IsTerminal, Write},
    sync::LazyLock,
};

use indicatif::MultiProgress;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::prelude::*;

use crate::server::LogTap;

#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Logging")]
pub struct Args {
    /// The least that is logged: error, warn, info or debug
    #[arg(long, global = true, env = "WASMILL_LOG", default_value = "info", value_name = "LEVEL")]
    log_level: LevelFilter,
    /// The form of log lines
    #[arg(long, global = true, env = "WASMILL_LOG_FORMAT", default_value = "plain")]
    #[arg(value_name = "FORMAT", ignore_case = true)]
    log_format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Plain,
    Json,
}

impl Args {
    pub fn install(&self) {
        let log = tracing_subscriber::fmt()
            .with_writer(|| AboveBars)
            // Libraries log trouble that wasmill handles, or reports in its own words.
            .with_env_filter(format!("wasmill={}", self.log_level))
            .with_target(false)
            .log_internal_errors(false);
        match self.log_format {
            Format::Plain => {
                log.with_ansi(std::io::stderr().is_terminal()).finish().with(LogTap).init()
            }
            Format::Json => log.json().flatten_event(true).finish().with(LogTap).init(),
        }
    }
}

/// Progress bars are drawn through this, so that log lines do not tear them.
pub static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

struct AboveBars;

impl Write for AboveBars {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        BARS.suspend(|| io::stderr().write_all(line)).map(|()| line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
