//! Waiting for what may not be there, as the arms of a `select!` do.

use std::time::Instant;

/// With no deadline, never returns.
pub async fn sleep_until(deadline: Option<Instant>) {
    match deadline {
        Some(deadline) => tokio::time::sleep_until(deadline.into()).await,
        None => std::future::pending().await,
    }
}

/// Takes the result of the future in `slot`; while it is empty, never returns. Cancel safe.
pub async fn finish<F: Future + Unpin>(slot: &mut Option<F>) -> F::Output {
    let Some(future) = slot else { return std::future::pending().await };
    let output = future.await;
    *slot = None;
    output
}
