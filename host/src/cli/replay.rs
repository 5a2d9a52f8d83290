use anyhow::anyhow;
use wasmill_core::config::{FilePositions, Pipeline};

use super::{
    client::{self, ranges::Deployed},
    exit::{Exit, Outcome},
    flags::PipelineArgs,
    launch::{self, Modules},
};
use crate::{
    pipeline::{Setup, Survey},
    server::api::{Range, StartReplay},
};

const FINISHED_BEFORE: &str =
    "this replay has finished already, so nothing is written; pass --again to repeat it";

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    pipeline: PipelineArgs,
    /// Send the pipeline's dead letters through its modules again, each once
    #[arg(long, conflicts_with_all = ["start", "stop", "again"], help_heading = "Replaying")]
    dead_letters: bool,
    /// Print the outputs; write and commit nothing
    #[arg(long, help_heading = "Replaying")]
    dry_run: bool,
    /// End a dry run after this many outputs
    #[arg(long, value_name = "N", requires = "dry_run", help_heading = "Replaying")]
    limit: Option<std::num::NonZeroUsize>,
    /// Repeat a replay that has finished
    #[arg(long, help_heading = "Replaying")]
    again: bool,
    /// Write old values to the pipeline's compacted sink, over any newer ones
    #[arg(long, help_heading = "Replaying")]
    allow_stale: bool,
    #[command(flatten)]
    launch: launch::Args,
    #[command(flatten)]
    server: client::Args,
}

pub async fn run(mut args: Args) -> Outcome {
    if args.pipeline.start.is_none() && !args.dead_letters {
        return Err(Exit::usage(anyhow!(
            "say what to replay: --start, such as --start '2h ago' or --start orders:0:1000, or --dead-letters"
        )));
    }
    if let Some(deployed) = Deployed::find(&args.server, &args.pipeline)? {
        return args.on_server(deployed).await;
    }
    args.pipeline.stop.get_or_insert_with(|| "latest".into());
    let config = args.pipeline.load_with(FilePositions::Neither)?;
    launch::run(true, args.prepare(config)).await
}

impl Args {
    async fn on_server(&self, deployed: Deployed) -> Outcome {
        let Self { dead_letters, again, allow_stale, .. } = *self;
        if !self.launch.is_default() {
            return Err(Exit::usage(anyhow!(
                "--create-topics, --format and --listen do not apply to a deployed pipeline"
            )));
        }
        if self.dry_run {
            return deployed.dry_run(dead_letters, self.limit.map(Into::into)).await;
        }
        let range = Range { dead_letters, ..Range::default() };
        if !deployed.replay(StartReplay { range, again, allow_stale }).await? {
            tracing::info!("{FINISHED_BEFORE}");
        }
        Ok(())
    }

    async fn prepare(&self, config: Pipeline) -> Result<Option<(Survey, Modules)>, Exit> {
        let modules = Modules::load(&config).await?;
        let setup = Setup::replay(config, &modules.program, self.dead_letters, self.dry_run)?;
        let context =
            self.launch.context(Setup { limit: self.limit.map(Into::into), ..setup }).await?;
        let is_guarded = !self.allow_stale && self.writes_to_live_sink(&context.setup.config);
        let survey = Survey::take(&context).await?;
        let Some(survey) = survey.admit_replay(self.again, is_guarded).await? else {
            tracing::info!("{FINISHED_BEFORE}");
            return Ok(None);
        };
        if let Some(group) = context.setup.group.as_ref().filter(|_| !self.dry_run) {
            tracing::info!("replaying in group {group}");
        }
        Ok(Some((survey, modules)))
    }

    /// False only if `--to` leads away from every topic that the file writes to.
    fn writes_to_live_sink(&self, config: &Pipeline) -> bool {
        let mut live = self.pipeline.clone();
        live.to = None;
        let live =
            live.load_with(FilePositions::Neither).ok().filter(|_| self.pipeline.file.is_some());
        live.is_none_or(|live| {
            config.sink.routes.iter().any(|route| live.sink.routes.contains(route))
        })
    }
}
