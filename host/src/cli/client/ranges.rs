//! `plan`, `replay` and `reset` on a deployed pipeline.

use std::time::Duration;

use anyhow::anyhow;
use indicatif::HumanCount;
use reqwest::Method;

use super::{Args, Client};
use crate::{
    cli::{
        exit::{Exit, Outcome},
        flags::PipelineArgs,
        table,
    },
    pipeline::{PlanReport, ResetReport},
    server::api::*,
};

const POLL: Duration = Duration::from_millis(200);

pub struct Deployed {
    client: Client,
    name: String,
    range: Range,
}

impl Deployed {
    /// With a server set, the argument is a deployed pipeline's name, unless it is a file.
    pub fn find(server: &Args, pipeline: &PipelineArgs) -> Result<Option<Self>, Exit> {
        let name =
            pipeline.file.as_ref().filter(|file| server.server().is_some() && !file.is_file());
        let name = name
            .and_then(|name| name.to_str())
            .filter(|it| !it.contains('/') && !it.ends_with(".toml"));
        let Some(name) = name else { return Ok(None) };
        let range = pipeline.only_a_range().ok_or_else(|| {
            Exit::usage(anyhow!(
                "a deployed pipeline takes only --start, --stop, --timezone and --to; deploy it again to change more"
            ))
        })?;
        Ok(Some(Self { client: server.connect()?, name: name.into(), range }))
    }

    pub async fn plan(self) -> Result<PlanReport, Exit> {
        self.post("plan", &self.range).await
    }

    pub async fn reset(self) -> Result<ResetReport, Exit> {
        let Range { start, timezone, .. } = self.range.clone();
        self.post("reset", &Reset { start, timezone }).await
    }

    pub async fn dry_run(self, dead_letters: bool, limit: Option<usize>) -> Outcome {
        let request = DryRun { range: Range { dead_letters, ..self.range.clone() }, limit };
        let DryRunRecords { records } = self.post("dry-run", &request).await?;
        records.iter().try_for_each(|record| table::print(record.to_string()))
    }

    /// Waits for its end. `Ok(false)` if it had finished before.
    pub async fn replay(self, request: StartReplay) -> Result<bool, Exit> {
        let range = Range { dead_letters: request.range.dead_letters, ..self.range.clone() };
        let StartedReplay { replay } =
            self.post("replays", &StartReplay { range, ..request }).await?;
        let Some(Replay { id, .. }) = replay else { return Ok(false) };
        tracing::info!("replay {id} runs on the server; Ctrl-C cancels it");
        let replay = tokio::select! {
            ended = self.wait_for(id) => ended?,
            Ok(()) = tokio::signal::ctrl_c() => {
                let path = ["pipelines", &self.name, "replays", &id.to_string()];
                self.client.call::<Replay>(Method::DELETE, &path, &Nothing {}).await?;
                return Err(Exit::Interrupted { signal: 2 });
            }
        };
        if replay.state != ReplayState::Finished {
            let cause = replay.error.unwrap_or_else(|| "it was cancelled".into());
            return Err(Exit::failed(anyhow!("replay {id} did not finish: {cause}")));
        }
        let [read, written, bad] =
            [replay.records_in, replay.records_out, replay.bad_records].map(HumanCount);
        tracing::info!("finished: {read} records in, {written} out, {bad} bad");
        Ok(true)
    }

    async fn wait_for(&self, id: u32) -> Result<Replay, Exit> {
        let mut trouble = None;
        loop {
            tokio::time::sleep(POLL).await;
            let Replays { replays } =
                self.client.get(&["pipelines", &self.name, "replays"]).await?;
            let replay = replays.into_iter().find(|replay| replay.id == id);
            let replay =
                replay.ok_or_else(|| Exit::failed(anyhow!("replay {id} is no longer listed")))?;
            if replay.state != ReplayState::Running {
                return Ok(replay);
            }
            if let Some(error) = replay.error.as_ref().filter(|_| replay.error != trouble) {
                tracing::warn!("{error}");
            }
            trouble = replay.error;
        }
    }

    async fn post<T: serde::de::DeserializeOwned>(
        &self,
        action: &str,
        body: &impl serde::Serialize,
    ) -> Result<T, Exit> {
        self.client.post(&["pipelines", &self.name, action], body).await
    }
}
