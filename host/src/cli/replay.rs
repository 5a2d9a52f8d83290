use anyhow::anyhow;
use wasmill_core::{
    config::{FilePositions, IfNoOffset, Pipeline},
    position::{Position, Purpose},
};

use super::{
    exit::{Exit, Outcome},
    flags::PipelineArgs,
    launch::{self, Modules},
};
use crate::pipeline::{Setup, Survey, replay_group};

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
}

pub async fn run(mut args: Args) -> Outcome {
    if args.pipeline.start.is_none() && !args.dead_letters {
        return Err(Exit::usage(anyhow!(
            "say what to replay: --start, such as --start '2h ago' or --start orders:0:1000, or --dead-letters"
        )));
    }
    args.pipeline.stop.get_or_insert_with(|| "latest".into());
    let config = args.pipeline.load_with(FilePositions::Neither)?;
    launch::run(true, args.prepare(config)).await
}

impl Args {
    async fn prepare(&self, config: Pipeline) -> Result<Option<(Survey, Modules)>, Exit> {
        let modules = Modules::load(&config).await?;
        let setup = match self.dead_letters {
            true => dead_letter_setup(config)?,
            false => {
                let group = replay_group(&config, &modules.program).filter(|_| !self.dry_run);
                Setup { group, ..Setup::new(config, Purpose::Replay) }
            }
        };
        let setup = Setup { dry_run: self.dry_run, limit: self.limit.map(Into::into), ..setup };
        let context = self.launch.context(setup).await?;
        let mut survey = Survey::take(&context).await?;

        let is_finished = context.setup.purpose == Purpose::Replay && survey.is_finished();
        if is_finished && !self.again {
            let source = &context.setup.config.source;
            if source
                .stop
                .iter()
                .chain([&source.start])
                .any(|position| matches!(position, Position::Ago(_)))
            {
                return Err(Exit::usage(anyhow!(
                    "a replay of this relative range has finished before, when it meant other records. \
                     Pass --again to replay what it means now"
                )));
            }
            tracing::info!(
                "this replay has finished already, so nothing is written; pass --again to repeat it"
            );
            return Ok(None);
        }
        if !self.allow_stale && self.writes_to_live_sink(&context.setup.config) {
            survey.refuse_compacted_outputs().await?;
        }
        if is_finished {
            survey = survey.again().await?;
        }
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

/// Dead letters are drained like any topic, in a group that remembers which have been sent again.
fn dead_letter_setup(mut config: Pipeline) -> Result<Setup, Exit> {
    let (Some(_), Some(group)) = (&config.errors.topic, &config.source.group) else {
        return Err(Exit::usage(anyhow!(
            "--dead-letters needs a pipeline with a name and a dead-letter topic (`topic` under [errors], or --dead-letter)"
        )));
    };
    let group = Some(format!("{group}.dead-letters"));
    (config.source.start, config.source.if_no_offset) =
        (Position::GroupOffsets, IfNoOffset::Earliest);
    Ok(Setup { group, dead_letters: true, ..Setup::new(config, Purpose::Run) })
}
