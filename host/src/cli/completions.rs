//! `wasmill completions`: print a shell's completion script.

use std::io::{self, Write};

use clap::{Command, CommandFactory};
use clap_complete::Shell;

use super::{
    Cli,
    exit::{Exit, Outcome},
};

#[derive(clap::Args)]
pub struct Args {
    /// The shell to complete commands in
    shell: Shell,
}

pub fn run(args: Args) -> Outcome {
    // The generators would offer the hidden commands too.
    let whole = Cli::command();
    let mut shown = Command::new("wasmill")
        .version(env!("CARGO_PKG_VERSION"))
        .args(whole.get_arguments().cloned())
        .subcommands(whole.get_subcommands().filter(|command| !command.is_hide_set()).cloned());
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut shown, "wasmill", &mut script);
    io::stdout().write_all(&script).map_err(Exit::failed)
}
