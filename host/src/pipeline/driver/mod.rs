//! The one task that owns a running pipeline's state. It never waits except in its `select!`:
//! whatever takes time is a future that comes back as an event.
//!
//! Each file adds one concern to [`Driver`]; `launch` makes it.

mod committing;
mod delivering;
mod discovering;
mod goal;
mod lane;
mod launch;
mod membership;
mod reading;
mod reporting;
mod stopping;
mod working;

use std::{
    collections::{BTreeMap, BTreeSet},
    io,
    sync::Arc,
    time::{Duration, Instant},
};

use futures_util::{FutureExt, StreamExt, future::BoxFuture, stream::FuturesUnordered};
use tokio_util::sync::CancellationToken;
use wasmill_core::{
    position::{Log, Offsets},
    progress::{Commits, Cursor, LaneId, Ticket},
};

use self::{goal::Goal, lane::Lane};
pub use self::{
    launch::{Ready, run},
    membership::Seat,
    stopping::Ending,
};
use super::{
    Context, Result,
    topology::Topology,
    worker::{Done, Worker},
};
use crate::{
    kafka::{
        self,
        wire::{Fetcher, Producer},
    },
    waiting::{finish, sleep_until},
};

const TICK: Duration = Duration::from_secs(1);
/// A bounded run shows its progress, and watches for other instances to finish.
const BOUNDED_TICK: Duration = Duration::from_millis(200);

/// Something slow that has finished.
enum Chore {
    Worked {
        worker: Box<Worker>,
        rewinds: u64,
        done: Vec<Done>,
    },
    Printed {
        ticket: Ticket,
        first_offset: i64,
        bytes: usize,
        result: io::Result<()>,
    },
    Committed(kafka::Result<()>),
    Discovered(Result<Topology>),
    /// The bounds of a log that a lane's cursor was found to be outside.
    Located(LaneId, Cursor, kafka::Result<Option<Log>>),
    StopCame(kafka::Result<Offsets>),
    Watched(kafka::Result<Commits>),
    Measured(kafka::Result<Offsets>),
    Registered(kafka::Result<()>),
}

struct Driver {
    context: Arc<Context>,
    topology: Arc<Topology>,
    fetcher: Fetcher,
    producer: Producer,
    chores: FuturesUnordered<BoxFuture<'static, Chore>>,
    lanes: BTreeMap<LaneId, Lane>,
    next_lane: u64,
    /// Lanes with outputs that are not yet acknowledged.
    unsettled: BTreeSet<LaneId>,
    /// Lanes that take no new work, and go once what they did is committed.
    closing: BTreeSet<LaneId>,
    /// What a bounded run has to reach.
    goal: Option<Goal>,
    membership: membership::State,
    working: working::State,
    delivering: delivering::State,
    committing: committing::State,
    discovering: discovering::State,
    reporting: reporting::State,
    stopping: Option<stopping::State>,
    tick_at: Instant,
}

impl Driver {
    async fn drive(&mut self, stop: &CancellationToken) -> Result<Ending> {
        let mut stop = std::pin::pin!(stop.cancelled().fuse());
        loop {
            let now = Instant::now();
            if now >= self.tick_at {
                self.tick(now);
            }
            self.close_finished_lanes(now);
            self.take_up_if_needed();
            self.dispatch();
            let commit_at = self.commit_if_due(now);
            self.flush_if_needed();
            if let Some(ending) = self.ending(now) {
                return ending;
            }
            tokio::select! {
                biased;
                () = &mut stop => self.stop(Ok(Ending::Stopped)),
                Some(event) = self.membership.events.recv() => self.on_member_event(event),
                taken = finish(&mut self.membership.take_up) => self.on_taken_up(taken),
                event = self.producer.next() => self.on_producer_event(event),
                event = self.fetcher.next() => self.on_fetch_event(event),
                Some(chore) = self.chores.next() => self.on_chore(chore),
                () = sleep_until(Some(commit_at.map_or(self.tick_at, |at| at.min(self.tick_at)))) => {}
            }
        }
    }

    fn on_chore(&mut self, chore: Chore) {
        match chore {
            Chore::Worked { worker, rewinds, done } => self.on_worked(worker, rewinds, done),
            Chore::Printed { ticket, first_offset, bytes, result } => {
                self.on_printed(ticket, first_offset, bytes, result)
            }
            Chore::Committed(result) => self.on_committed(result),
            Chore::Discovered(topology) => self.on_discovered(topology),
            Chore::Located(lane, cursor, log) => self.on_located(lane, cursor, log),
            Chore::StopCame(stops) => self.on_stop_came(stops),
            Chore::Watched(commits) => self.on_watched(commits),
            Chore::Measured(ends) => self.on_measured(ends),
            Chore::Registered(result) => self.on_registered(result),
        }
    }

    fn tick(&mut self, now: Instant) {
        self.tick_at = now + if self.goal.is_some() { BOUNDED_TICK } else { TICK };
        self.report(now);
        if self.stopping.is_none() {
            self.check_topics();
            self.discover_if_due(now);
            self.keep_commits_alive(now);
            self.pursue_goal(now);
        }
    }

    /// Runs `work` with the context, and hands its result to [`on_chore`](Self::on_chore).
    fn spawn<F: Future<Output = Chore> + Send + 'static>(
        &mut self,
        work: impl FnOnce(Arc<Context>) -> F,
    ) {
        self.chores.push(work(self.context.clone()).boxed());
    }
}
