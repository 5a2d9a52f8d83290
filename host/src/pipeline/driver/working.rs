//! Hands lanes' records to workers, and takes in what they made.

use std::{
    collections::{BTreeSet, VecDeque},
    sync::Arc,
};

use futures_util::FutureExt;
use wasmill_core::progress::{LaneId, Ticket};

use super::{Chore, Driver, lane::Stretch};
use crate::{
    pipeline::worker::{Done, Task, Worker},
    sandbox::{Program, Share},
};

/// No work starts while undelivered outputs hold more than this for each worker.
const OUTPUT_BYTES_PER_WORKER: usize = 2 << 20;
/// Small segments go to a worker together, up to this size, since each hand-over wakes a thread.
const JOB_BYTES: usize = 128 << 10;

pub struct State {
    pub program: Program,
    /// Lanes that wait for a worker, in turn.
    pub ready: VecDeque<LaneId>,
    share: Share,
    workers: usize,
    running: usize,
    #[expect(clippy::vec_box, reason = "workers are large, and move to and from the pool")]
    idle: Vec<Box<Worker>>,
    /// A worker from before a rewind is dropped, with its instances.
    rewinds: u64,
    /// Finished while a transaction was being committed; for the next one.
    held: Vec<Done>,
}

impl State {
    pub fn new(program: Program, share: Share, workers: usize, first: Box<Worker>) -> Self {
        let (ready, held) = Default::default();
        Self { program, ready, share, workers, running: 0, idle: vec![first], rewinds: 0, held }
    }

    /// Whether the lane was waiting for a worker.
    pub fn withdraw(&mut self, lane: LaneId) -> bool {
        self.ready
            .iter()
            .position(|&ready| ready == lane)
            .and_then(|at| self.ready.remove(at))
            .is_some()
    }

    pub fn rewind(&mut self) {
        self.rewinds += 1;
        self.idle.clear();
        self.held.clear();
    }

    pub fn is_idle(&self) -> bool {
        self.running == 0 && self.ready.is_empty() && self.held.is_empty()
    }
}

impl Driver {
    pub(super) fn is_output_full(&self) -> bool {
        let held: usize = self.working.held.iter().map(Done::byte_len).sum();
        let bytes = self.producer.byte_len() + self.delivering.printing_bytes + held;
        bytes >= OUTPUT_BYTES_PER_WORKER * self.working.workers.max(2)
    }

    pub(super) fn dispatch(&mut self) {
        if let Some(tenancy) = &self.context.setup.tenancy
            && !self.working.ready.is_empty()
            && let Some(until) = tenancy.account.bytes.closed_until()
        {
            self.tick_at = self.tick_at.min(until);
            return;
        }
        while self.working.running < self.working.workers
            && !self.working.ready.is_empty()
            && !self.is_output_full()
        {
            let most =
                self.working.ready.len().div_ceil(self.working.workers - self.working.running);
            let (mut tasks, mut bytes) = (Vec::new(), 0);
            while tasks.len() < most
                && bytes < JOB_BYTES
                && let Some(id) = self.working.ready.pop_front()
            {
                let Some(task) = self.next_task(id) else { continue };
                bytes += task.fetched.byte_len();
                tasks.push(task);
            }
            let state = &mut self.working;
            let worker =
                state.idle.pop().unwrap_or_else(|| Worker::new(&self.context, &state.program));
            let (job, rewinds) =
                (state.share.run(worker.run(self.topology.clone(), tasks)), state.rewinds);
            state.running += 1;
            self.chores.push(
                job.map(move |(worker, done)| Chore::Worked { worker, rewinds, done }).boxed(),
            );
        }
    }

    fn next_task(&mut self, id: LaneId) -> Option<Task> {
        let lane = self.lanes.get_mut(&id)?;
        let Some(fetched) = lane.queue.front().cloned() else {
            lane.busy = false;
            return None;
        };
        Some(Task {
            ticket: Ticket { lane: id, number: lane.ledger.next_number() },
            partition: lane.partition.clone(),
            fetched,
            range: lane.read..lane.limit(),
            bad_in_a_row: lane.bad_in_a_row,
            condemned: self.delivering.condemned.get(&lane.partition).cloned().unwrap_or_default(),
        })
    }

    pub(super) fn on_worked(&mut self, worker: Box<Worker>, rewinds: u64, done: Vec<Done>) {
        self.working.running -= 1;
        if rewinds == self.working.rewinds {
            self.working.idle.push(worker);
            self.working.held.extend(done);
            self.admit_held();
        }
    }

    pub(super) fn admit_held(&mut self) {
        if !self.committing.holds_outputs {
            std::mem::take(&mut self.working.held).into_iter().for_each(|done| self.admit(done));
        }
    }

    fn admit(&mut self, mut done: Done) {
        let (id, fetched) = (done.task.ticket.lane, Arc::clone(&done.task.fetched));
        let Some(lane) = self.lanes.get_mut(&id).filter(|lane| !lane.given_up) else { return };
        lane.busy = false;
        if done.end > lane.read {
            (lane.read, lane.bad_in_a_row) = (done.end, done.made.bad_in_a_row);
            let end = fetched.cursor(done.end);
            lane.ledger.open(
                end,
                done.outputs(),
                Some(Stretch { fetched, refused: BTreeSet::new() }),
            );
        }
        let failure = done.failure.take();
        self.deliver(done);
        self.note_progress(id);
        match failure {
            Some(failure) => self.stop(Err(failure)),
            None => self.wake(id),
        }
    }
}
