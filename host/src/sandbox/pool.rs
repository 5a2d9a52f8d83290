//! The threads that do all heavy work, shared fairly.
//!
//! A free worker serves the share that has used the least time. A job gives its worker back
//! whenever it is pending, which a running module is made to be at every tick of the clock.

use std::{
    collections::{BTreeMap, VecDeque},
    io,
    sync::{
        Arc, Condvar, Mutex, MutexGuard, OnceLock,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use async_task::{Runnable, ScheduleInfo, WithInfo};
use tracing::Instrument;

use super::throttle::{Throttle, paced};

/// How much unused time a share may save up. With none, a share that pauses between jobs would
/// lose each pause to its neighbours; with no bound, a long rest would let it starve them.
const CREDIT: Duration = Duration::from_millis(50);

/// A module is interrupted only at a loop or a call, and crafted code can go long without either.
/// A worker that has been held for this long is replaced, and ends when its job lets go.
const STUCK: Duration = Duration::from_secs(1);

pub struct Pool {
    state: Mutex<State>,
    work_arrived: Condvar,
    workers: usize,
    next_share: AtomicU64,
    /// Makes every running module give up its worker.
    preempt: OnceLock<Box<dyn Fn() + Send + Sync>>,
}

#[derive(Default)]
struct State {
    /// The shares with jobs that are ready to run, by id. No queue is empty.
    ready: BTreeMap<u64, (Arc<Account>, VecDeque<Runnable>)>,
    /// For each seat, whom its worker serves and since when.
    running: Vec<Option<(Arc<Account>, Instant)>>,
    /// The most that a share had used when it was served. Never falls.
    pace_nanos: u64,
}

struct Account {
    id: u64,
    /// Changed only under the pool's lock.
    used_nanos: AtomicU64,
}

/// A claim to an equal part of the pool's time. Clones draw on the same claim.
#[derive(Clone)]
pub struct Share {
    pool: Arc<Pool>,
    account: Arc<Account>,
    cpu: Option<Arc<Throttle>>,
}

impl Share {
    /// Its jobs also pay this for their processor seconds, and wait while it is in debt.
    pub fn held_to(self, cpu: Arc<Throttle>) -> Self {
        Self { cpu: Some(cpu), ..self }
    }

    /// Starts a job on the pool, in the caller's tracing span. Dropping the future cancels the job,
    /// and a panic in the job is raised in whoever awaits it.
    pub fn run<T, F>(&self, job: F) -> impl Future<Output = T> + Send + 'static + use<T, F>
    where
        T: Send + 'static,
        F: Future<Output = T> + Send + 'static,
    {
        let (share, job) = (self.clone(), paced(self.cpu.clone(), job.in_current_span()));
        let schedule = WithInfo(move |job, info| share.pool.enqueue(&share.account, job, info));
        let (runnable, task) =
            async_task::Builder::new().propagate_panic(true).spawn(|()| job, schedule);
        runnable.schedule();
        task
    }
}

impl Pool {
    pub fn start(workers: usize) -> io::Result<Arc<Self>> {
        let pool = Arc::new(Self {
            state: Mutex::new(State { running: vec![None; workers], ..State::default() }),
            work_arrived: Condvar::new(),
            workers,
            next_share: AtomicU64::new(0),
            preempt: OnceLock::new(),
        });
        (0..workers).try_for_each(|seat| pool.hire(seat))?;
        Ok(pool)
    }

    pub fn workers(&self) -> usize {
        self.workers
    }

    pub fn share(self: &Arc<Self>) -> Share {
        let account = Account { id: self.next_share.fetch_add(1, Relaxed), used_nanos: 0.into() };
        Share { pool: self.clone(), account: Arc::new(account), cpu: None }
    }

    pub fn preempt_with(&self, preempt: impl Fn() + Send + Sync + 'static) {
        self.preempt.get_or_init(|| Box::new(preempt));
    }

    pub fn replace_stuck_workers(self: &Arc<Self>, now: Instant) {
        for (seat, serving) in self.lock().running.iter_mut().enumerate() {
            let is_stuck = serving.as_ref().is_some_and(|(_, since)| now - *since > STUCK);
            if is_stuck && self.hire(seat).is_ok() {
                *serving = None;
            }
        }
    }

    fn hire(self: &Arc<Self>, seat: usize) -> io::Result<()> {
        let pool = self.clone();
        std::thread::Builder::new().name("worker".into()).spawn(move || pool.work(seat)).map(drop)
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("no job runs under the lock")
    }

    fn enqueue(&self, account: &Arc<Account>, runnable: Runnable, info: ScheduleInfo) {
        let mut state = self.lock();
        account.used_nanos.fetch_max(state.pace_nanos.saturating_sub(nanos(CREDIT)), Relaxed);
        let (_, queue) =
            state.ready.entry(account.id).or_insert_with(|| (account.clone(), VecDeque::new()));
        queue.push_back(runnable);
        // A worker that puts its own job back is about to look for work anyway.
        if info.woken_while_running {
            return;
        }
        let is_any_idle = state.running.iter().any(Option::is_none);
        let is_owed = state.running.iter().flatten().any(|(other, since)| {
            other.id != account.id && other.used() + nanos(since.elapsed()) > account.used()
        });
        drop(state);
        if is_any_idle {
            self.work_arrived.notify_one();
        }
        if let Some(preempt) = self.preempt.get().filter(|_| is_owed) {
            preempt();
        }
    }

    fn work(&self, seat: usize) {
        let mut state = self.lock();
        loop {
            let Some((account, runnable)) = state.take_next() else {
                state = self.work_arrived.wait(state).expect("no job runs under the lock");
                continue;
            };
            let started = Instant::now();
            state.running[seat] = Some((account.clone(), started));
            drop(state);
            runnable.run();
            state = self.lock();
            account.used_nanos.fetch_add(nanos(started.elapsed()), Relaxed);
            if state.running[seat].take_if(|(_, since)| *since == started).is_none() {
                // The seat has gone to another worker, which may be asleep.
                self.work_arrived.notify_one();
                return;
            }
        }
    }
}

impl State {
    fn take_next(&mut self) -> Option<(Arc<Account>, Runnable)> {
        let (account, queue) = self.ready.values_mut().min_by_key(|(account, _)| account.used())?;
        let (account, runnable) = (account.clone(), queue.pop_front()?);
        if queue.is_empty() {
            self.ready.remove(&account.id);
        }
        self.pace_nanos = self.pace_nanos.max(account.used());
        Some((account, runnable))
    }
}

impl Account {
    fn used(&self) -> u64 {
        self.used_nanos.load(Relaxed)
    }
}

fn nanos(time: Duration) -> u64 {
    time.as_nanos() as u64
}

#[cfg(test)]
mod tests;
