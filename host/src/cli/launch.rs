//! What `run`, `replay`, `plan` and `reset` share: loading, and running to an exit status.

use std::{net::SocketAddr, sync::Arc, time::Duration};

use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;
use wasmill_core::config::Pipeline;

use super::{
    exit::{Exit, Outcome},
    format::PrintedAs,
    listen, progress,
};
use crate::{
    pipeline::{self, Context, Ending, Setup, Survey},
    sandbox::{Program, Sandbox},
};

/// The flags of the commands that move records.
#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Running")]
pub struct Args {
    /// Create missing output topics, with the input's partition count
    #[arg(long)]
    create_topics: bool,
    /// How records are printed when they go to stdout
    #[arg(long, default_value = "json", ignore_case = true)]
    format: PrintedAs,
    /// Serve /healthz, /readyz and /metrics at this address, such as 0.0.0.0:9464
    #[arg(long, value_name = "ADDR", value_parser = listen::address)]
    listen: Option<SocketAddr>,
    /// How long a stop may take to deliver and commit what is in flight
    #[arg(long, value_name = "DURATION", default_value = "25s", value_parser = humantime::parse_duration)]
    shutdown_timeout: Duration,
}

impl From<pipeline::Error> for Exit {
    fn from(error: pipeline::Error) -> Self {
        match error {
            pipeline::Error::Refused(error) => Self::Usage(error),
            error => Self::failed(error),
        }
    }
}

pub struct Modules {
    pub sandbox: Sandbox,
    pub program: Program,
}

impl Modules {
    pub async fn load(config: &Pipeline) -> Result<Self, Exit> {
        let sandbox = Sandbox::new().map_err(Exit::failed)?;
        let program =
            sandbox.load(&config.stages, config.limits, config.schema_registry.as_ref()).await;
        Ok(Self { program: program.map_err(Exit::usage)?, sandbox })
    }
}

impl Args {
    pub fn is_default(&self) -> bool {
        matches!(self, Self { create_topics: false, format: PrintedAs::Json, listen: None, .. })
    }

    pub async fn context(&self, setup: Setup) -> Result<Arc<Context>, Exit> {
        setup.config.notes.iter().for_each(|note| tracing::info!("{note}"));
        let Self { create_topics, format, shutdown_timeout, listen } = *self;
        let context = Context::new(Setup {
            create_topics,
            format: format.into(),
            shutdown_timeout,
            ..setup
        })?;
        if let Some(address) = listen {
            listen::serve(address, context.metrics.clone()).await?;
        }
        Ok(context)
    }
}

/// Runs what `prepare` gives, if anything. The first signal stops it cleanly, and a second at once.
pub async fn run(
    is_bounded: bool,
    prepare: impl Future<Output = Result<Option<(Survey, Modules)>, Exit>>,
) -> Outcome {
    let watch = |kind| signal(kind).map_err(Exit::failed);
    let (mut terminate, mut interrupt) =
        (watch(SignalKind::terminate())?, watch(SignalKind::interrupt())?);
    let stop = CancellationToken::new();
    let mut running = std::pin::pin!(async {
        let Some(prepared) = stop.run_until_cancelled(prepare).await else {
            return Ok(Ending::Stopped);
        };
        let Some((survey, Modules { sandbox, program })) = prepared? else {
            return Ok(Ending::Finished);
        };
        let context = survey.context.clone();
        let ending =
            progress::show(&context, pipeline::run(survey, &sandbox, program, stop.clone()));
        Ok::<_, Exit>(ending.await?)
    });
    let mut received = None;
    let ending = loop {
        let kind = tokio::select! {
            ending = &mut running => break ending?,
            _ = terminate.recv() => SignalKind::terminate(),
            _ = interrupt.recv() => SignalKind::interrupt(),
        };
        if received.replace(kind).is_some() {
            return Err(interrupted(kind));
        }
        tracing::info!("stopping: delivering and committing what is in flight");
        stop.cancel();
    };
    match (ending, received) {
        (Ending::Stopped, Some(kind)) if is_bounded => Err(interrupted(kind)),
        (Ending::OutputClosed, _) if is_bounded => Err(interrupted(SignalKind::pipe())),
        _ => Ok(()),
    }
}

fn interrupted(kind: SignalKind) -> Exit {
    Exit::Interrupted { signal: kind.as_raw_value() as u8 }
}
