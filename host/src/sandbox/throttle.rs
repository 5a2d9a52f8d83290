//! Holds a tenant to so much of something a second, and counts what it has used.

use std::{
    future::poll_fn,
    pin::{Pin, pin},
    sync::{Arc, Mutex, MutexGuard},
    task::ready,
    time::{Duration, Instant},
};

use tokio::{runtime::Handle, time::Sleep};

use super::meter::thread_time;

/// How much unused allowance is saved up. Other nodes' use is heard of about this much later.
const BURST: Duration = Duration::from_secs(1);
/// A waiting job looks again this often, in case the rate has been raised.
const LONGEST_WAIT: Duration = Duration::from_secs(1);

/// Work goes ahead while there is no debt, and is paid for afterwards.
pub struct Throttle(Mutex<State>);

struct State {
    per_second: f64,
    burst: Duration,
    balance: f64,
    as_of: Instant,
    used_here: f64,
}

impl Throttle {
    /// `per_second` is above 0.
    pub fn new(per_second: f64) -> Self {
        Self::saving_up(per_second, BURST)
    }

    /// Up to `burst`'s worth may be used at once.
    pub fn saving_up(per_second: f64, burst: Duration) -> Self {
        let (balance, as_of) = (per_second * burst.as_secs_f64(), Instant::now());
        Self(Mutex::new(State { per_second, burst, balance, as_of, used_here: 0.0 }))
    }

    pub fn set_rate(&self, per_second: f64) {
        self.settled().per_second = per_second;
    }

    pub fn spend(&self, amount: f64) {
        let mut state = self.settled();
        state.balance -= amount;
        state.used_here += amount;
    }

    /// Pays for what another process has used.
    pub fn charge(&self, amount: f64) {
        self.settled().balance -= amount;
    }

    pub fn used_here(&self) -> f64 {
        self.settled().used_here
    }

    /// Whether it sets the pace: next to nothing is saved up.
    pub fn is_spent(&self) -> bool {
        let state = self.settled();
        state.balance < state.per_second * state.burst.as_secs_f64() / 10.0
    }

    /// When to look again, unless work may go ahead now.
    pub fn closed_until(&self) -> Option<Instant> {
        let state = self.settled();
        let seconds = (-state.balance / state.per_second).min(LONGEST_WAIT.as_secs_f64());
        (seconds > 0.0).then(|| state.as_of + Duration::from_secs_f64(seconds))
    }

    fn settled(&self) -> MutexGuard<'_, State> {
        let mut state = self.0.lock().expect("nothing panics under the lock");
        let now = Instant::now();
        let earned = (now - state.as_of).as_secs_f64() * state.per_second;
        state.balance = (state.balance + earned).min(state.per_second * state.burst.as_secs_f64());
        state.as_of = now;
        state
    }
}

/// Pays for the job's processor seconds, slice by slice. Its waits use the caller's runtime.
pub(super) fn paced<F: Future>(
    throttle: Option<Arc<Throttle>>,
    job: F,
) -> impl Future<Output = F::Output> {
    let paying = throttle.map(|throttle| (throttle, Handle::current()));
    async move {
        let Some((throttle, runtime)) = paying else { return job.await };
        let (mut job, mut wait) = (pin!(job), None::<Pin<Box<Sleep>>>);
        poll_fn(|task| {
            while let Some(until) = throttle.closed_until() {
                let _timers = runtime.enter();
                ready!(
                    wait.insert(Box::pin(tokio::time::sleep_until(until.into())))
                        .as_mut()
                        .poll(task)
                );
            }
            let started = thread_time();
            let polled = job.as_mut().poll(task);
            throttle.spend(thread_time().saturating_sub(started).as_secs_f64());
            polled
        })
        .await
    }
}
