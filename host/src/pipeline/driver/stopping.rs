//! How a pipeline ends.

use std::time::{Duration, Instant};

use super::Driver;
use crate::pipeline::{Error, Result};

/// How long an ending waits for the register to be stored.
const REGISTER_PATIENCE: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// The whole range is delivered and committed.
    Finished,
    /// It was asked to stop, and what was in flight is delivered and committed.
    Stopped,
    /// Nobody reads stdout any more.
    OutputClosed,
}

pub struct State {
    outcome: Result<Ending>,
    since: Instant,
}

impl Driver {
    /// Delivers and commits what is in flight, then ends. The first error is the one reported.
    pub(super) fn stop(&mut self, outcome: Result<Ending>) {
        match &mut self.stopping {
            Some(state) if state.outcome.is_ok() && outcome.is_err() => state.outcome = outcome,
            Some(_) => {}
            None => {
                self.stopping = Some(State { outcome, since: Instant::now() });
                self.context.metrics.set_unready(Some("stopping".into()));
                self.membership.take_up = None;
                Vec::from_iter(self.lanes.keys().copied())
                    .into_iter()
                    .for_each(|id| self.close_lane(id));
            }
        }
    }

    /// Ends when nothing more can be delivered; what was delivered is still committed.
    pub(super) fn fail_sink(&mut self, error: Error) {
        if self.context.setup.transaction_group().is_some() {
            return self.abandon(error);
        }
        self.producer.reset();
        self.lanes.values_mut().for_each(|lane| lane.given_up = true);
        self.stop(Err(error));
    }

    /// Ends when nothing more can be committed.
    pub(super) fn abandon(&mut self, error: Error) {
        self.rewind();
        self.stop(Err(error));
    }

    pub(super) fn ending(&mut self, now: Instant) -> Option<Result<Ending>> {
        let is_reached = self.goal.as_ref().is_some_and(|goal| goal.is_reached());
        if is_reached && self.committing.is_all_clean() && !self.membership.is_taking_up() {
            self.stop(Ok(Ending::Finished));
            self.close_finished_lanes(now);
        }
        let (waited, timeout) = (
            now.saturating_duration_since(self.stopping.as_ref()?.since),
            self.context.setup.shutdown_timeout,
        );
        let is_drained = self.lanes.is_empty();
        if is_drained && self.discovering.registering > 0 && waited < REGISTER_PATIENCE
            || !is_drained && waited < timeout
        {
            return None;
        }
        let waiting_for = self
            .waiting_for(now)
            .map_or("the last outputs and their commit".into(), |stall| stall.text);
        Some(match self.stopping.take()?.outcome {
            Ok(Ending::Stopped) if is_drained && is_reached => Ok(Ending::Finished),
            Ok(_) if !is_drained => Err(Error::failed(format_args!(
                "gave up after {timeout:?} (--shutdown-timeout), still waiting for {waiting_for}. \
                 Nothing is lost: what is not committed is read again by the next run"
            ))),
            outcome => outcome,
        })
    }
}
