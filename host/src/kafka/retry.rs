use std::time::Duration;

use wasmill_core::config::Connection;

use super::Error;

#[derive(Clone, Copy, Debug)]
pub struct Backoff {
    first: Duration,
    max: Duration,
    next: Duration,
}

impl Backoff {
    pub fn new(first: Duration, max: Duration) -> Self {
        Self { first, max, next: first }
    }

    pub fn of(connection: &Connection) -> Self {
        Self::new(connection.retry_backoff, connection.retry_backoff_max)
    }

    /// The next wait, jittered so that instances do not retry in step.
    pub fn step(&mut self) -> Duration {
        let wait = self.next.min(self.max);
        self.next = wait.max(Duration::from_millis(1)).saturating_mul(2);
        wait.mul_f64(0.8 + 0.4 * fastrand::f64())
    }

    pub fn reset(&mut self) {
        self.next = self.first;
    }
}

pub trait Retriable {
    /// Whether trying again may help.
    fn is_transient(&self) -> bool;
}

impl Retriable for Error {
    fn is_transient(&self) -> bool {
        Error::is_transient(self)
    }
}

/// Tries until the result is not a transient error. `note` is told of each.
pub async fn retry<T, E: Retriable, F: Future<Output = Result<T, E>>>(
    mut backoff: Backoff,
    mut note: impl FnMut(E),
    mut attempt: impl FnMut() -> F,
) -> Result<T, E> {
    loop {
        match attempt().await {
            Err(error) if error.is_transient() => note(error),
            result => return result,
        }
        tokio::time::sleep(backoff.step()).await;
    }
}
