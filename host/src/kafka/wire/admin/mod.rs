//! Lookups and admin calls. Each is batched over all of its partitions or topics.
//!
//! librdkafka's admin client would not do: it answers from a stale cache once a topic has grown,
//! and after a lost connection its calls to a coordinator hang, or abort the process.

mod groups;
mod offsets;
mod topics;

use std::{fmt::Display, time::Duration};

pub use groups::Stored;
pub use offsets::Lookup;

use super::Cluster;
use crate::kafka::{Error, Result};

/// Short, so that a call to a broker that has died is soon tried elsewhere.
const MAX_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub struct Admin {
    cluster: Cluster,
}

impl Admin {
    pub fn new(cluster: &Cluster) -> Self {
        Self { cluster: cluster.clone() }
    }

    fn timeout(&self) -> Duration {
        self.cluster.request_timeout().min(MAX_TIMEOUT)
    }

    async fn in_time<T>(
        &self,
        doing: impl Display,
        call: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let timeout = self.timeout();
        tokio::time::timeout(timeout, call).await.unwrap_or_else(|_| {
            // Later calls must not queue behind this one.
            self.cluster.drop_kept_links();
            Err(Error::transient(format!("{doing}: no answer within {timeout:?}")))
        })
    }
}
