//! `wasmill pause`, `resume`, `rollback` and `delete`, and waiting for a change to take effect.

use std::time::{Duration, Instant};

use anyhow::anyhow;
use reqwest::Method;

use super::{Client, show, word};
use crate::{
    cli::exit::{Exit, Outcome},
    server::api::{Nothing, PipelineState, Rollback, Status, Summary},
};

const PATIENCE: Duration = Duration::from_secs(120);
const FIRST_POLL: Duration = Duration::from_millis(25);
const LAST_POLL: Duration = Duration::from_secs(1);

#[derive(clap::Args)]
#[group(skip)]
pub struct Waiting {
    /// Return once the change is stored, before it has taken effect
    #[arg(long)]
    no_wait: bool,
    /// Print the pipeline's state as JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// The pipeline's name
    name: String,
    #[command(flatten)]
    waiting: Waiting,
    #[command(flatten)]
    server: super::Args,
}

#[derive(clap::Args)]
pub struct RollbackArgs {
    /// The version to go to; `status` lists them [default: the one before the current]
    #[arg(long, value_name = "VERSION")]
    to: Option<u32>,
    #[command(flatten)]
    args: Args,
}

#[derive(clap::Args)]
pub struct DeleteArgs {
    /// The pipeline's name
    name: String,
    #[command(flatten)]
    server: super::Args,
}

/// `action` is "pause" or "resume".
pub async fn run(action: &str, args: Args) -> Outcome {
    args.post(action, &Nothing {}).await
}

pub async fn rollback(RollbackArgs { to, args }: RollbackArgs) -> Outcome {
    args.post("rollback", &Rollback { to }).await
}

pub async fn delete(DeleteArgs { name, server }: DeleteArgs) -> Outcome {
    let Nothing {} =
        server.connect()?.call(Method::DELETE, &["pipelines", &name], &Nothing {}).await?;
    tracing::info!("deleted {name}");
    Ok(())
}

impl Args {
    async fn post(&self, action: &str, body: &impl serde::Serialize) -> Outcome {
        let client = self.server.connect()?;
        self.waiting
            .settle(&client, client.post(&["pipelines", &self.name, action], body).await?)
            .await
    }
}

impl Waiting {
    pub(super) async fn settle(&self, client: &Client, mut pipeline: Summary) -> Outcome {
        use PipelineState::{Failed, Starting, Stopping};
        let began = Instant::now();
        while matches!(pipeline.state, Starting | Stopping)
            && !self.no_wait
            && began.elapsed() < PATIENCE
        {
            tokio::time::sleep((began.elapsed() / 10).clamp(FIRST_POLL, LAST_POLL)).await;
            match client.get::<Status>(&["pipelines", &pipeline.name]).await {
                Err(Exit::Failed(error)) => {
                    tracing::warn!("the change is stored; waiting: {error}")
                }
                status => pipeline = status?.summary,
            }
        }
        if self.json {
            show(&pipeline, true, |_| String::new())?;
        }
        let Summary { name, version, state, error, .. } = pipeline;
        let news = format!("{name} version {version} is {}", word(&state));
        let cause = error.map(|error| format!(": {error}")).unwrap_or_default();
        match state {
            _ if self.no_wait => {}
            Failed => {
                return Err(Exit::failed(anyhow!("{name} version {version} has failed{cause}")));
            }
            Starting | Stopping => {
                let advice = "The change is stored; `wasmill status` shows how it goes on";
                return Err(Exit::failed(anyhow!("after {PATIENCE:?}, {news}{cause}. {advice}")));
            }
            _ => {}
        }
        tracing::info!("{news}");
        Ok(())
    }
}
