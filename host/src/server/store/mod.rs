//! Tenants, secrets and pipelines, in compacted topics that every node follows.

mod files;
mod records;
mod state;
mod writing;

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

pub use records::*;
pub use state::{Name, State, no_pipeline, owned_by};
use tokio::sync::{Mutex, Notify, watch};
pub use writing::Change;

use self::writing::Writer;
use super::{Error, Result, topics::Topics};
use crate::kafka::{
    self,
    wire::{Admin, Cluster, Journal},
};

/// How soon a node learns of another's change, if no request makes it look.
const POLL_INTERVAL: Duration = Duration::from_millis(100);
/// Past this, a broker is taken to be gone, and another connection is tried.
const READ_PATIENCE: Duration = Duration::from_secs(5);
const SYNC_PATIENCE: Duration = Duration::from_secs(8);
/// A node that has not looked for this long may have missed tombstones, and reads everything again.
const TOO_STALE: Duration = Duration::from_hours(1);

pub struct Store {
    cluster: Cluster,
    admin: Admin,
    topics: Topics,
    view: watch::Sender<Option<View>>,
    /// Marked whenever the state changes.
    changed: watch::Sender<()>,
    look_now: Notify,
    writer: Mutex<Writer>,
}

#[derive(Clone)]
struct View {
    state: Arc<State>,
    /// The first offset that it does not hold.
    next: i64,
    /// It holds everything that was committed before this moment.
    as_of: Instant,
    is_being_written: bool,
}

impl Store {
    pub fn new(cluster: &Cluster, admin: &Admin, topics: &Topics) -> Self {
        Self {
            cluster: cluster.clone(),
            admin: admin.clone(),
            topics: topics.clone(),
            view: watch::Sender::new(None),
            changed: watch::Sender::new(()),
            look_now: Notify::new(),
            writer: Mutex::new(Writer::new(cluster, topics)),
        }
    }

    /// As last seen.
    pub fn state(&self) -> Arc<State> {
        self.view.borrow().as_ref().map(|view| view.state.clone()).unwrap_or_default()
    }

    pub fn is_fresher_than(&self, age: Duration) -> bool {
        self.view.borrow().as_ref().is_some_and(|view| view.as_of.elapsed() < age)
    }

    pub fn changes(&self) -> watch::Receiver<()> {
        self.changed.subscribe()
    }

    pub async fn opened(&self) {
        let _ = self.view.subscribe().wait_for(Option::is_some).await;
    }

    /// With every change that any node has acknowledged. Callers that wait together share one look.
    pub async fn latest(&self) -> Result<Arc<State>> {
        Ok(self.sync().await?.state)
    }

    async fn sync(&self) -> Result<View> {
        let (now, mut views) = (Instant::now(), self.view.subscribe());
        self.look_now.notify_one();
        let fresh = views.wait_for(|view| view.as_ref().is_some_and(|view| view.as_of >= now));
        let view =
            tokio::time::timeout(SYNC_PATIENCE, fresh).await.ok().and_then(|it| it.ok()?.clone());
        view.ok_or_else(|| {
            Error::unavailable("this node cannot reach its store in Kafka; try again")
        })
    }

    /// Keeps the view current. Ends only if the store cannot be read at all.
    pub async fn follow(&self) -> kafka::Error {
        let mut journal = Journal::new(&self.cluster, self.topics.state.clone());
        let mut backoff = self.cluster.backoff();
        let (mut state, mut next) = (Arc::<State>::default(), 0);
        let mut read_at = Instant::now();
        loop {
            let as_of = Instant::now();
            if as_of - read_at > TOO_STALE {
                (state, next) = Default::default();
            }
            let read =
                tokio::time::timeout(READ_PATIENCE, journal.read(next, Duration::ZERO)).await;
            let page = match read.unwrap_or_else(|_| Err(kafka::Error::transient("no answer"))) {
                Ok(Some(page)) => page,
                Ok(None) => return self.unreadable(next, "the topic was cut short or recreated"),
                Err(error) if error.is_transient() => {
                    tracing::debug!("reading the store: {error}");
                    journal.reconnect();
                    tokio::time::sleep(backoff.step()).await;
                    continue;
                }
                Err(error) => return error,
            };
            for (offset, key, value) in page.entries() {
                let applied = Arc::make_mut(&mut state).apply(&String::from_utf8_lossy(key), value);
                if let Err(cause) = applied {
                    return self.unreadable(offset, &cause);
                }
            }
            (next, read_at) = (page.next, as_of);
            backoff.reset();
            // Only at the end is no transaction cut in two.
            if page.is_last {
                let view = View {
                    state: state.clone(),
                    next,
                    as_of,
                    is_being_written: page.has_open_transaction,
                };
                let old = self.view.send_replace(Some(view));
                if old.is_none_or(|old| !Arc::ptr_eq(&old.state, &state)) {
                    self.changed.send_replace(());
                }
                let _ = tokio::time::timeout(POLL_INTERVAL, self.look_now.notified()).await;
            }
        }
    }

    fn unreadable(&self, offset: i64, cause: &str) -> kafka::Error {
        kafka::Error::permanent(format!(
            "offset {offset} of topic {}: {cause}",
            self.topics.state.topic
        ))
    }
}
