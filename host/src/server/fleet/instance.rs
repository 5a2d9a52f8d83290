//! Keeps one job running on this node as the store wants it: starts it, swaps versions and restarts it.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use tokio::{sync::watch, task::JoinHandle};
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

use super::job::Job;
use crate::{
    kafka::Backoff,
    pipeline::{self, Ending, Ready, Seat},
    server::{
        Error, Node, Result,
        api::{PipelineState, Range, ReplayState, Time},
        bundle::{Bundle, Terms},
        store::{Change, Name, Version},
    },
};

const FIRST_RESTART: Duration = Duration::from_secs(1);
const LAST_RESTART: Duration = Duration::from_secs(120);

/// A pipeline's id, and the number of a replay of it unless the job is the pipeline itself.
pub type JobId = (String, Option<u32>);

/// A job is started again whenever this changes.
#[derive(Clone, PartialEq)]
pub struct Spec {
    pub name: Name,
    pub version: Version,
    pub launch: u32,
    pub terms: Terms,
    pub replay: Option<Range>,
}

pub struct Instance {
    pub node: Arc<Node>,
    pub id: JobId,
    pub job: Arc<Job>,
    pub specs: watch::Receiver<Option<Spec>>,
}

struct Run {
    spec: Spec,
    stop: CancellationToken,
    task: JoinHandle<(pipeline::Result<Ending>, Option<Seat>)>,
}

impl Instance {
    /// Ends once the job is no longer wanted and has stopped.
    pub async fn supervise(mut self) {
        let (mut run, mut seat) = (None::<Run>, None);
        let mut backoff = Backoff::new(FIRST_RESTART, LAST_RESTART);
        let mut is_restart = false;
        loop {
            let Some(spec) = self.specs.borrow_and_update().clone() else { break };
            self.set(|phase| {
                phase.restarts += u32::from(is_restart);
                if !is_restart {
                    (phase.state, phase.error) = (PipelineState::Starting, None);
                }
                (phase.version, phase.launch) = (spec.version.info.version, spec.launch);
            });
            // The old version runs on while the new one is made ready, but not on grants it has lost.
            if let Some(old) = run.take_if(|old| !old.spec.terms.has_grants_of(&spec.terms)) {
                seat = old.end().await;
            }
            let (began, mut specs) = (Instant::now(), self.specs.clone());
            let outcome = tokio::select! {
                prepared = self.prepare(&spec) => Some(prepared),
                _ = specs.changed() => None,
            };
            let outcome = match outcome {
                Some(Ok(ready)) => {
                    if let Some(old) = run.take() {
                        seat = old.end().await;
                    }
                    let started = run.insert(self.start(ready, seat.take(), spec.clone()));
                    let ended = tokio::select! {
                        ended = &mut started.task => Some(ended),
                        _ = specs.changed() => None,
                    };
                    ended.inspect(|_| run = None).map(|ended| match ended {
                        Ok((ending, _)) => ending.map(drop).map_err(Error::from),
                        Err(panic) => Err(Error::unavailable(panic)),
                    })
                }
                failed => failed.map(|failed| failed.map(drop)),
            };
            is_restart = false;
            let Some(outcome) = outcome else {
                backoff.reset();
                continue;
            };
            if let Some(seat) = seat.take() {
                seat.leave().await;
            }
            if began.elapsed() > LAST_RESTART {
                backoff.reset();
            }
            let kept = run.as_ref().filter(|old| !old.task.is_finished());
            let wait = self.settle(&spec, outcome, kept, backoff.step()).await;
            is_restart = tokio::time::timeout(wait, specs.changed()).await.is_err();
        }
        self.set(|phase| phase.state = PipelineState::Stopping);
        if let Some(run) = run {
            seat = run.end().await;
        }
        if let Some(seat) = seat {
            seat.leave().await;
        }
        tracing::info!("stopped");
    }

    fn set(&self, change: impl FnOnce(&mut super::reports::Phase)) {
        self.job.update(change);
        self.node.fleet.stirred.notify_one();
    }

    async fn prepare(&self, spec: &Spec) -> Result<Ready> {
        let node = &*self.node;
        let _turn = node.fleet.turn_to_prepare(&spec.name.0).await;
        let bundle = Bundle::fetch(node, spec.terms.clone(), &spec.name.1, &spec.version).await?;
        let (setup, program) = bundle.setup(spec.replay.as_ref(), false).await?;
        setup.config.notes.iter().for_each(|note| tracing::info!("{note}"));
        Ok(Ready::new(bundle.survey(setup).await?, &node.sandbox, program).await?)
    }

    fn start(&self, ready: Ready, seat: Option<Seat>, spec: Spec) -> Run {
        tracing::info!("starting version {}", spec.version.info.version);
        self.job.begin_run(ready.context());
        self.node.fleet.stirred.notify_one();
        let stop = CancellationToken::new();
        let running = ready.run(seat, stop.clone());
        let running = async {
            match running.await {
                (ending, Some(seat)) if !matches!(ending, Ok(Ending::Stopped)) => {
                    seat.leave().await;
                    (ending, None)
                }
                stopped => stopped,
            }
        };
        Run { spec, stop, task: tokio::spawn(Box::pin(running.in_current_span())) }
    }

    /// Says how the job ended, and returns how long to wait before starting it again.
    async fn settle(
        &self,
        spec: &Spec,
        outcome: Result<()>,
        kept: Option<&Run>,
        wait: Duration,
    ) -> Duration {
        let is_final = outcome.as_ref().err().is_none_or(|error| {
            error.is_lasting() || spec.replay.is_some() && error.status.is_client_error()
        });
        let error = outcome.err().map(|error| match kept {
            Some(old) => format!("{error}. Version {} runs on", old.spec.version.info.version),
            None => error.message,
        });
        if let Some(error) = &error {
            match is_final {
                true => tracing::error!("{error}"),
                false => tracing::error!("{error}; starting again in {wait:.0?}"),
            }
            self.set(|phase| {
                (phase.state, phase.error) = (PipelineState::Failed, Some(error.clone()))
            });
        }
        let is_settled = match self.id.1 {
            Some(replay) if is_final => self.close_replay(spec, replay, error).await.is_ok(),
            _ => is_final,
        };
        if is_settled { Duration::MAX } else { wait }
    }

    async fn close_replay(&self, spec: &Spec, id: u32, error: Option<String>) -> Result<()> {
        let (node, report) = (&self.node, self.job.report(None));
        let (action, state) = match error {
            None => ("finish replay", ReplayState::Finished),
            Some(_) => ("fail replay", ReplayState::Failed),
        };
        let change = Change { actor: &node.name, tenant: &spec.name.0, action, uploads: [].into() };
        let written = node.store.write(change, |store| {
            let pipeline = store.pipeline_mut(&spec.name)?;
            let replays = pipeline.replays.iter_mut().filter(|_| pipeline.id == self.id.0);
            for replay in replays.filter(|it| it.id == id && it.state == ReplayState::Running) {
                (replay.state, replay.error, replay.ended_at) =
                    (state, error.clone(), Some(Time::now()));
                replay.take_progress(&report);
            }
            Ok(format!("pipeline {}, replay {id}", spec.name.1))
        });
        written.await.map(drop)
    }
}

impl Run {
    /// Delivers and commits what is in flight.
    async fn end(self) -> Option<Seat> {
        self.stop.cancel();
        let (ending, seat) = self.task.await.ok()?;
        ending.inspect_err(|error| tracing::warn!("{error:#}")).ok().and(seat)
    }
}
