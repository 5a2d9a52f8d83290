//! Requests to the broker that coordinates a group or a transaction.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use kafka_protocol::{
    ResponseError::{self, *},
    messages::FindCoordinatorRequest,
    protocol::StrBytes,
};

use super::{
    Cluster,
    calls::{Call, check, text},
    cluster::address,
    link::Link,
};
use crate::kafka::{Backoff, Result};

/// A coordinator is busy for a few milliseconds after each transaction.
const BUSY_WAIT: Duration = Duration::from_millis(2);
const MAX_BUSY_WAIT: Duration = Duration::from_millis(200);
const MAX_TRIES: u32 = 20;

#[derive(Clone)]
pub(super) struct Coordinator {
    cluster: Cluster,
    pub key: StrBytes,
    key_type: i8,
    dial: fn(&Cluster, &str) -> Link,
    link: Arc<Mutex<Option<Link>>>,
}

impl Coordinator {
    pub fn of_group(cluster: Cluster, group: &str) -> Self {
        Self { cluster, key: text(group), key_type: 0, dial: Cluster::link, link: Arc::default() }
    }

    pub fn for_lookups(cluster: Cluster, group: &str) -> Self {
        Self { dial: Cluster::kept_link, ..Self::of_group(cluster, group) }
    }

    pub fn of_transaction(cluster: Cluster, id: &str) -> Self {
        Self { key_type: 1, ..Self::of_group(cluster, id) }
    }

    /// Asks again while the answer, as `code` reads it, is "not now" or "not here". A request
    /// that got no answer is never repeated: the first one could still arrive, at a bad time.
    pub async fn call<C: Call + Clone>(
        &self,
        request: &C,
        code: impl Fn(&C::Response) -> i16,
    ) -> Result<C::Response> {
        let mut backoff = Backoff::new(BUSY_WAIT, MAX_BUSY_WAIT);
        for tries_left in (0..MAX_TRIES).rev() {
            let link = match self.find().await {
                Err(error) if error.is_transient() && tries_left > 0 => None,
                link => Some(link?),
            };
            if let Some(link) = link {
                let reply = link
                    .call(request.clone(), Duration::ZERO)
                    .await
                    .inspect_err(|_| self.forget())?;
                match ResponseError::try_from_code(code(&reply)) {
                    _ if tries_left == 0 => return Ok(reply),
                    Some(NotCoordinator | CoordinatorNotAvailable) => self.forget(),
                    Some(CoordinatorLoadInProgress | ConcurrentTransactions) => {}
                    _ => return Ok(reply),
                }
            }
            tokio::time::sleep(backoff.step()).await;
        }
        unreachable!("the last try returns")
    }

    async fn find(&self) -> Result<Link> {
        if let Some(link) = self.link.lock().unwrap().clone() {
            return Ok(link);
        }
        let request = FindCoordinatorRequest::default()
            .with_key(self.key.clone())
            .with_key_type(self.key_type);
        let reply = self.cluster.call_any(request).await?;
        check(reply.error_code, format_args!("finding the coordinator of {}", self.key))?;
        let link = (self.dial)(&self.cluster, &address(&reply.host, reply.port));
        Ok(self.link.lock().unwrap().insert(link).clone())
    }

    fn forget(&self) {
        *self.link.lock().unwrap() = None;
    }
}

/// The code that speaks for a reply with one for each partition.
pub(super) fn first_error(codes: impl Iterator<Item = i16>) -> i16 {
    let mut errors = codes.filter(|&code| code != OperationNotAttempted.code());
    errors.find(|&code| code != 0).unwrap_or_default()
}
