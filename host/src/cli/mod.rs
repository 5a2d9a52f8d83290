//! The command line: one file a command.

mod build;
mod client;
mod completions;
mod demo;
mod exit;
mod flags;
mod format;
mod inspect;
mod launch;
mod listen;
mod logging;
mod man;
mod new;
mod plan;
mod progress;
mod replay;
mod reset;
mod run;
mod serve;
mod table;
mod test;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Streams Kafka records through WebAssembly modules.
#[derive(Parser)]
#[command(name = "wasmill", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    logging: logging::Args,
}

#[derive(Subcommand)]
enum Command {
    /// Run a pipeline until it is signalled or reaches its stop
    Run(run::Args),
    /// Check a pipeline, and show where each partition would start and stop; changes nothing
    Plan(plan::Args),
    /// Process a range or the dead letters again, beside the live pipeline
    Replay(replay::Args),
    /// Move a stopped pipeline's stored progress
    Reset(reset::Args),
    /// Write a new module's project
    New(new::Args),
    /// Compile a project into NAME.wasm
    Build(build::Args),
    /// Try modules on a file of records, with no broker
    Test(test::Args),
    /// Describe a module, and check that it loads
    Inspect(inspect::Args),
    /// Host many tenants' pipelines behind an HTTP API and a web page
    Serve(serve::Args),
    /// Upload a pipeline with its modules to a server, and run it there
    Deploy(client::deploy::Args),
    /// List deployed pipelines
    List(client::status::ListArgs),
    /// Show a deployed pipeline's state, positions and versions
    Status(client::status::StatusArgs),
    /// Print a deployed pipeline's log
    Logs(client::logs::Args),
    /// Stop a deployed pipeline, and keep its progress
    Pause(client::lifecycle::Args),
    /// Start a paused or failed pipeline again
    Resume(client::lifecycle::Args),
    /// Go back to an earlier version of a deployed pipeline
    Rollback(client::lifecycle::RollbackArgs),
    /// Stop a deployed pipeline and forget it
    Delete(client::lifecycle::DeleteArgs),
    /// Manage a server's tenants
    Tenant(client::tenant::Args),
    /// Manage the secrets that deployed pipelines use
    Secret(client::secret::Args),
    /// Print a shell's completion script
    Completions(completions::Args),
    #[command(hide = true)]
    Man(man::Args),
    #[command(name = crate::sandbox::compiler::COMMAND, hide = true)]
    Compile(crate::sandbox::compiler::Caps),
    #[command(hide = true)]
    Demo(demo::Args),
}

pub fn main() -> ExitCode {
    let cli = Cli::parse();
    cli.logging.install();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.expect("the operating system refused an event loop");
    let outcome = runtime.block_on(cli.command.run());
    // A write to a stuck stdout must not hold up the exit.
    runtime.shutdown_background();
    exit::report(outcome)
}

impl Command {
    async fn run(self) -> exit::Outcome {
        match self {
            Self::Run(args) => run::run(args).await,
            Self::Demo(args) => demo::run(args).await,
            Self::Plan(args) => plan::run(args).await,
            Self::Replay(args) => replay::run(args).await,
            Self::Reset(args) => reset::run(args).await,
            Self::Test(args) => test::run(args).await,
            Self::Inspect(args) => inspect::run(args).await,
            Self::Serve(args) => serve::run(args).await,
            Self::Deploy(args) => client::deploy::run(args).await,
            Self::List(args) => client::status::list(args).await,
            Self::Status(args) => client::status::status(args).await,
            Self::Logs(args) => client::logs::run(args).await,
            Self::Pause(args) => client::lifecycle::run("pause", args).await,
            Self::Resume(args) => client::lifecycle::run("resume", args).await,
            Self::Rollback(args) => client::lifecycle::rollback(args).await,
            Self::Delete(args) => client::lifecycle::delete(args).await,
            Self::Tenant(args) => client::tenant::run(args).await,
            Self::Secret(args) => client::secret::run(args).await,
            Self::Compile(caps) => crate::sandbox::compiler::child(&caps),
            Self::New(args) => new::run(args),
            Self::Build(args) => build::run(args),
            Self::Completions(args) => completions::run(args),
            Self::Man(args) => man::run(args),
        }
    }
}
