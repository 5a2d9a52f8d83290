//! A hidden command for `make dist`: write a man page for each command.

use std::path::PathBuf;

use clap::CommandFactory;

use super::{
    Cli,
    exit::{Exit, Outcome},
};

#[derive(clap::Args)]
pub struct Args {
    folder: PathBuf,
}

pub fn run(args: Args) -> Outcome {
    clap_mangen::generate_to(Cli::command(), args.folder).map_err(Exit::failed)
}
