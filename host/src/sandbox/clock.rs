//! One thread that cuts modules' time into slices, and serves their timers and registry requests.

use std::{
    io,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
    },
    time::Duration,
};

use tokio::{
    runtime::{self, EnterGuard, Handle},
    sync::Notify,
};

const TIME_SLICE: Duration = Duration::from_millis(10);

#[derive(Clone)]
pub struct Clock {
    runtime: Handle,
    activity: Arc<Activity>,
}

/// Lets the ticks stop while no module runs.
#[derive(Default)]
struct Activity {
    running: AtomicUsize,
    ticking: AtomicBool,
    resumed: Notify,
}

/// While this lives the clock ticks, and its thread drives the timers and sockets that are made.
pub struct Running<'a> {
    activity: &'a Activity,
    _runtime: EnterGuard<'a>,
}

impl Clock {
    pub fn start(on_tick: impl Fn() + Send + 'static) -> io::Result<Self> {
        let runtime = runtime::Builder::new_current_thread().enable_all().build()?;
        let clock = Self { runtime: runtime.handle().clone(), activity: Arc::default() };
        let ticks = tick(on_tick, clock.activity.clone());
        std::thread::Builder::new().name("clock".into()).spawn(move || runtime.block_on(ticks))?;
        Ok(clock)
    }

    pub fn enter(&self) -> Running<'_> {
        self.activity.running.fetch_add(1, SeqCst);
        if !self.activity.ticking.swap(true, SeqCst) {
            self.activity.resumed.notify_one();
        }
        Running { activity: &self.activity, _runtime: self.runtime.enter() }
    }
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        self.activity.running.fetch_sub(1, SeqCst);
    }
}

async fn tick(on_tick: impl Fn(), activity: Arc<Activity>) {
    loop {
        // Cleared before `running` is read: whoever enters after the reading sends a notice.
        activity.ticking.store(false, SeqCst);
        if activity.running.load(SeqCst) == 0 {
            activity.resumed.notified().await;
        }
        activity.ticking.store(true, SeqCst);
        tokio::time::sleep(TIME_SLICE).await;
        on_tick();
    }
}
