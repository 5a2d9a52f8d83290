//! Hosts many tenants' pipelines behind an HTTP API, with Kafka as the only store.
//!
//! Every [`Node`] follows the `store`, which says what should run. The `fleet` decides which node
//! runs it, and tells all of them how it goes. So the `api` of any node can answer any request.

mod accounts;
pub mod api;
mod bundle;
mod error;
mod fleet;
mod keys;
mod page;
mod quotas;
mod store;
mod topics;

use std::{
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};

use anyhow::Context;
pub use error::Error;
pub use fleet::LogTap;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use secrecy::SecretString;
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use wasmill_core::config::Host;

use self::{accounts::Accounts, fleet::Fleet, keys::Cipher, store::Store, topics::Topics};
use crate::{
    kafka::wire::{Admin, Cluster, Dialer},
    registry::Registry,
    sandbox::Sandbox,
};

type Result<T> = std::result::Result<T, Error>;

pub struct Options {
    pub host: Host,
    pub fleet: String,
    pub admin_token: SecretString,
    pub secret_key: Option<SecretString>,
    pub shutdown_timeout: Duration,
    /// How often the commits of pipelines that are not running are renewed.
    pub keep_interval: Duration,
}

/// One process of a fleet.
pub struct Node {
    /// No other process has had it.
    name: String,
    options: Options,
    topics: Topics,
    dialer: Arc<Dialer>,
    admin: Admin,
    cluster: Cluster,
    store: Store,
    cipher: Option<Cipher>,
    sandbox: Sandbox,
    accounts: Accounts,
    fleet: Fleet,
    /// The costly ones. It is closed once the node is stopping.
    requests: TaskTracker,
}

impl Node {
    /// Creates the fleet's topics, unless they exist.
    pub async fn connect(options: Options) -> Result<Arc<Self>> {
        raise_descriptor_limit();
        let topics = Topics::of(&options.fleet)?;
        let dialer = Dialer::new(options.host.connection.clone()).map_err(Error::invalid)?;
        let registry = options.host.schema_registry.as_ref().map(Registry::connect).transpose();
        let registry = registry.map_err(|error| Error::invalid(format_args!("{error:#}")))?;
        let (dialer, sandbox) = (Arc::new(dialer), Sandbox::new().map_err(Error::unavailable)?);
        let cluster = Cluster::new(dialer.clone());
        let admin = Admin::new(&cluster);
        topics.create(&cluster, &admin).await?;
        Ok(Arc::new(Self {
            name: node_name(),
            store: Store::new(&cluster, &admin, &topics),
            cipher: options.secret_key.as_ref().map(Cipher::new),
            accounts: Accounts::new(sandbox.clone(), registry),
            fleet: Fleet::default(),
            requests: TaskTracker::new(),
            options,
            topics,
            dialer,
            admin,
            cluster,
            sandbox,
        }))
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// Returns once the store and the fleet's reports have been read.
    pub async fn opened(&self) {
        self.store.opened().await;
        self.fleet.opened().await;
    }

    fn board(&self) -> MutexGuard<'_, fleet::Board> {
        lock(&self.fleet.board)
    }

    /// Runs this node's part of the pipelines until `stop`, and then stops them cleanly.
    pub async fn run(self: Arc<Self>, stop: CancellationToken) -> anyhow::Result<()> {
        let working = async {
            let ended = fleet::run(&self, stop).await;
            let _ = tokio::time::timeout(self.options.shutdown_timeout, self.requests.wait()).await;
            ended
        };
        tokio::select! {
            error = self.store.follow() => Err(error).context("cannot read the store"),
            ended = working => Ok(ended?),
        }
    }
}

fn node_name() -> String {
    let host = std::fs::read_to_string("/etc/hostname").unwrap_or_default();
    let host = host.split(|c: char| !c.is_ascii_alphanumeric() && c != '-').next();
    format!("{}-{:08x}", host.filter(|host| !host.is_empty()).unwrap_or("node"), fastrand::u32(..))
}

/// Each pipeline has some twenty, and the usual soft limit is 1,024.
fn raise_descriptor_limit() {
    let maximum = getrlimit(Resource::Nofile).maximum;
    if let Err(error) = setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum }) {
        tracing::warn!("cannot raise the limit on open files: {error}");
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
