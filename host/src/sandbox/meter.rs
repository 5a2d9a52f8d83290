//! Counts the time that a call spends computing and sleeping.
//!
//! Waiting for a worker, for the processor or for the registry is not the module's doing and is not
//! counted, so a starved or suspended host blames no record.

use std::{
    future::poll_fn,
    pin::{Pin, pin},
    sync::{
        Arc, Mutex, MutexGuard,
        atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
    },
    task::{Context, Poll, Wake, Waker},
    time::{Duration, Instant},
};

use rustix::time::{ClockId, clock_gettime};
use tokio::time::Sleep;
use wasmill_core::batch::pacer::CALL_TIME;

use super::{clock::Clock, fault::Stop};

/// A sleep is counted in steps of at most this, so that a timer that fires late adds little.
const SLEEP_STEP: Duration = Duration::from_millis(20);

/// Shared by a call's host functions and the future that drives it.
#[derive(Default)]
pub struct Meter {
    /// One more than the last checkpoint; 0 before the first.
    progress: AtomicUsize,
    /// The call should return at its next checkpoint.
    is_long: AtomicBool,
    is_overdue: AtomicBool,
    is_paused: AtomicBool,
    wake: Mutex<WakeUp>,
}

#[derive(Default)]
struct WakeUp {
    task: Option<Waker>,
    at: Option<Instant>,
}

impl Meter {
    /// Drives `call`, and stops it once it has spent `limit` with no progress. Also returns all
    /// that it spent.
    pub async fn run<T>(
        self: &Arc<Self>,
        clock: &Clock,
        limit: Duration,
        call: impl Future<Output = wasmtime::Result<T>>,
    ) -> (wasmtime::Result<T>, Duration) {
        self.progress.store(0, Relaxed);
        self.is_long.store(false, Relaxed);
        let (mut call, waker) = (pin!(call), Waker::from(self.clone()));
        let (mut total, mut stalled, mut progress) = (Duration::ZERO, Duration::ZERO, 1);
        let mut asleep: Option<(Instant, Pin<Box<Sleep>>)> = None;
        let result = poll_fn(|task| {
            let _running = clock.enter();
            let awake = WakeUp { task: Some(task.waker().clone()), at: None };
            let woken = std::mem::replace(&mut *self.wake_up(), awake).at;
            let slept = asleep.take().map_or(Duration::ZERO, |(since, _)| {
                woken.unwrap_or_else(Instant::now).duration_since(since).min(SLEEP_STEP)
            });

            let mut context = Context::from_waker(&waker);
            let started = thread_time();
            let polled = call.as_mut().poll(&mut context);
            let spent = slept + thread_time().saturating_sub(started);
            total += spent;
            if polled.is_ready() {
                return polled;
            }

            let before = std::mem::replace(&mut progress, self.progress.load(Relaxed).max(1));
            stalled = if progress > before { Duration::ZERO } else { stalled + spent };
            self.is_long.store(total > CALL_TIME, Relaxed);
            // A module that is computing gets one more slice, to be stopped with a backtrace.
            if self.is_overdue.swap(stalled > limit, Relaxed) && stalled > limit {
                return Poll::Ready(Err(Stop::Timeout(limit).into()));
            }
            if self.wake_up().at.is_none() && !self.is_paused.load(Relaxed) {
                let mut step = Box::pin(tokio::time::sleep(SLEEP_STEP));
                if step.as_mut().poll(&mut context).is_ready() {
                    waker.wake_by_ref();
                }
                asleep = Some((Instant::now(), step));
            }
            Poll::Pending
        })
        .await;
        self.is_overdue.store(false, Relaxed);
        self.wake_up().task = None;
        (result, total)
    }

    /// Awaits something for which the module is not to pay.
    pub async fn pause_for<T>(&self, wait: impl Future<Output = T>) -> T {
        self.is_paused.store(true, Relaxed);
        let result = wait.await;
        self.is_paused.store(false, Relaxed);
        result
    }

    pub fn checkpoint(&self) -> Option<usize> {
        self.progress.load(Relaxed).checked_sub(1)
    }

    /// Returns whether that is further than the module had come.
    pub fn advance(&self, next: usize) -> bool {
        let is_further = self.checkpoint().is_none_or(|last| next > last);
        if is_further {
            self.progress.store(next + 1, Relaxed);
            self.is_overdue.store(false, Relaxed);
        }
        is_further
    }

    pub fn is_long(&self) -> bool {
        self.is_long.load(Relaxed)
    }

    pub fn is_overdue(&self) -> bool {
        self.is_overdue.load(Relaxed)
    }

    fn wake_up(&self) -> MutexGuard<'_, WakeUp> {
        self.wake.lock().expect("nothing panics under the lock")
    }
}

/// Notes when a sleep ended, which may be long before a worker is free.
impl Wake for Meter {
    fn wake(self: Arc<Self>) {
        let task = {
            let mut wake_up = self.wake_up();
            wake_up.at.get_or_insert_with(Instant::now);
            wake_up.task.take()
        };
        task.into_iter().for_each(Waker::wake);
    }
}

pub(super) fn thread_time() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}
