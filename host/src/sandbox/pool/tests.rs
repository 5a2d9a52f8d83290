use std::{future::pending, sync::mpsc};

use futures_util::FutureExt;
use tokio::sync::oneshot;

use super::*;

/// Serves one job, as a worker would if it took `cost`. Returns whose it was.
fn serve(pool: &Pool, cost: Duration) -> u64 {
    let (account, job) = pool.lock().take_next().unwrap();
    job.run();
    account.used_nanos.fetch_add(nanos(cost), Relaxed);
    account.id
}

async fn endless() {
    loop {
        tokio::task::yield_now().await;
    }
}

#[test]
fn more_jobs_win_no_more_time() {
    let pool = Pool::start(0).unwrap();
    let (greedy, modest) = (pool.share(), pool.share());
    let _jobs: Vec<_> =
        (0..50).map(|_| greedy.run(endless())).chain([modest.run(endless())]).collect();
    let served = (0..1000).filter(|_| serve(&pool, CREDIT / 5) == modest.account.id);
    assert_eq!(served.count(), 500);
}

#[test]
fn a_long_rest_earns_only_the_credit() {
    let pool = Pool::start(0).unwrap();
    let (busy, rested) = (pool.share(), pool.share());
    let _busy = busy.run(endless());
    (0..1000).for_each(|_| _ = serve(&pool, CREDIT / 5));
    let _rested = rested.run(endless());
    let in_a_row = (0..).take_while(|_| serve(&pool, CREDIT / 5) == rested.account.id);
    assert_eq!(in_a_row.count(), 6);
}

#[tokio::test]
async fn a_stuck_worker_is_replaced() {
    let pool = Pool::start(1).unwrap();
    let ((release, held), (began, has_begun)) = (mpsc::channel(), oneshot::channel());
    let stuck = pool.share().run(async move {
        began.send(()).unwrap();
        held.recv().unwrap()
    });
    has_begun.await.unwrap();
    let neighbour = pool.share().run(async { "served" });
    pool.replace_stuck_workers(Instant::now() + STUCK * 2);
    assert_eq!(neighbour.await, "served");
    release.send("released").unwrap();
    assert_eq!(stuck.await, "released");
}

#[tokio::test]
async fn dropping_the_future_cancels_the_job() {
    let (guard, dropped) = oneshot::channel::<()>();
    drop(Pool::start(1).unwrap().share().run(async move {
        let _guard = guard;
        pending::<()>().await;
    }));
    assert!(dropped.await.is_err());
}

#[tokio::test]
async fn a_panic_reaches_the_caller_and_spares_the_worker() {
    let share = Pool::start(1).unwrap().share();
    let job = std::panic::AssertUnwindSafe(share.run(async { panic!("on purpose") }));
    assert!(job.catch_unwind().await.is_err());
    assert_eq!(share.run(async { 7 }).await, 7);
}
