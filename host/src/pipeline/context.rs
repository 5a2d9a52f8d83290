//! What a pipeline is asked to do, and the clients that it does it with.

use std::{
    collections::BTreeMap,
    sync::Arc,
    time::{Duration, Instant},
};

use wasmill_core::{
    TopicPartition,
    batch::text::Format,
    config::{self, Delivery, Pipeline},
    position::{Log, Purpose, Request},
    progress::{TopicId, TopicRegister},
};

use super::{Error, Metrics, Result, Tenancy};
use crate::kafka::{
    self, MemberIdentity, retry,
    wire::{Admin, Cluster, Dialer, Lookup, store_register},
};

/// How long a launch waits for a cluster that does not answer.
const LAUNCH_PATIENCE: Duration = Duration::from_secs(20);
/// Every cluster has this topic, and nobody deletes it.
const LASTING_TOPIC: &str = "__consumer_offsets";

#[derive(Clone)]
pub struct Setup {
    pub config: Pipeline,
    pub purpose: Purpose,
    /// Holds this work's progress. A replay's is not the pipeline's own.
    pub group: Option<String>,
    /// Read the pipeline's dead letters in place of its source.
    pub dead_letters: bool,
    /// Print every output; write and commit nothing.
    pub dry_run: bool,
    /// End after printing this many outputs.
    pub limit: Option<usize>,
    pub format: Format,
    pub create_topics: bool,
    pub shutdown_timeout: Duration,
    pub tenancy: Option<Tenancy>,
}

impl Setup {
    pub fn new(config: Pipeline, purpose: Purpose) -> Self {
        Self {
            group: config.source.group.clone(),
            config,
            purpose,
            dead_letters: false,
            dry_run: false,
            limit: None,
            format: Format::Json,
            create_topics: false,
            shutdown_timeout: Duration::ZERO,
            tenancy: None,
        }
    }

    /// What dead letters and metrics call the pipeline.
    pub fn name(&self) -> &str {
        self.config
            .name
            .as_ref()
            .or(self.config.source.group.as_ref())
            .map_or("wasmill", |name| name)
    }

    /// The group to join and commit in.
    pub(super) fn joined_group(&self) -> Option<&str> {
        self.group.as_deref().filter(|_| !self.dry_run)
    }

    pub(super) fn transaction_group(&self) -> Option<&str> {
        self.joined_group().filter(|_| self.config.sink.delivery == Delivery::ExactlyOnce)
    }

    /// The topic that the group's [`TopicRegister`] is committed on, if it keeps one.
    pub(super) fn register_topic(&self) -> Option<&str> {
        let sink = self.config.sink.routes[0].topic.as_ref().filter(|topic| topic.is_fixed());
        (!self.dead_letters).then(|| sink.map_or(LASTING_TOPIC, |topic| &topic.0))
    }
}

pub struct Context {
    pub setup: Setup,
    pub metrics: Arc<Metrics>,
    pub(super) request: Request,
    pub(super) source: Side,
    pub(super) sink: Side,
}

/// The clients of the source or of the sink, which may sign in differently.
#[derive(Clone)]
pub(super) struct Side {
    pub dialer: Arc<Dialer>,
    pub cluster: Cluster,
    pub admin: Admin,
}

impl Side {
    fn new(settings: &config::Connection) -> Result<Self> {
        let dialer = Arc::new(Dialer::new(settings.clone()).map_err(Error::refused)?);
        Ok(Self::through(dialer))
    }

    fn through(dialer: Arc<Dialer>) -> Self {
        let cluster = Cluster::new(dialer.clone());
        Self { admin: Admin::new(&cluster), cluster, dialer }
    }
}

impl Context {
    /// Connects to nothing yet.
    pub fn new(setup: Setup) -> Result<Arc<Self>> {
        let Pipeline { source, sink, .. } = &setup.config;
        let (start, stop) = (source.start.clone(), source.stop.clone());
        let (reading, writing) =
            match setup.tenancy.as_ref().map(|it| Side::through(it.dialer.clone())) {
                Some(side) => (side.clone(), side),
                None => (Side::new(&source.connection)?, Side::new(&sink.connection)?),
            };
        Ok(Arc::new(Self {
            metrics: Arc::new(Metrics::new(setup.name())),
            request: Request {
                purpose: setup.purpose,
                start,
                stop,
                if_no_offset: source.if_no_offset,
            },
            source: reading,
            sink: writing,
            setup,
        }))
    }

    /// Retries a step of the launch for a while, and then fails with what stood in its way.
    pub(super) async fn at_launch<T, F: Future<Output = Result<T>>>(
        &self,
        step: impl FnMut() -> F,
    ) -> Result<T> {
        let (began, mut last, mut said) = (Instant::now(), None, false);
        let note = |error: Error| {
            if began.elapsed() > Duration::from_secs(1) && !std::mem::replace(&mut said, true) {
                tracing::warn!("{error}; trying again");
            }
            last = Some(error.to_string());
        };
        // Second by second, so that time spent suspended is not held against the cluster.
        let patience = async {
            for _ in 0..LAUNCH_PATIENCE.as_secs() {
                tokio::time::sleep(Duration::from_secs(1)).await;
            }
        };
        let tried = tokio::select! {
            result = retry(self.source.cluster.backoff(), note, step) => Some(result),
            () = patience => None,
        };
        tried.unwrap_or_else(|| {
            let brokers = self.setup.config.source.connection.brokers.join(",");
            let cause = last.unwrap_or_else(|| "no answer".into());
            Err(Error::failed(format_args!(
                "gave up after {LAUNCH_PATIENCE:?}: {cause}. Check that Kafka is running at {brokers}, \
                 and that the addresses it advertises can be reached from here"
            )))
        })
    }

    /// The bounds of source partitions, each given with its topic's id.
    pub(super) async fn logs(
        &self,
        partitions: impl IntoIterator<Item = (TopicPartition, TopicId)>,
    ) -> kafka::Result<BTreeMap<TopicPartition, Log>> {
        let (partitions, ids): (Vec<_>, Vec<_>) = partitions.into_iter().unzip();
        let admin = &self.source.admin;
        let starts = admin.offsets(&partitions, Lookup::Start).await?;
        let ends = admin.offsets(&partitions, Lookup::End).await?;
        let log = |(partition, topic_id)| {
            let log = Log { topic_id, start: starts[&partition], end: ends[&partition] };
            (partition, log)
        };
        Ok(partitions.into_iter().zip(ids).map(log).collect())
    }

    pub(super) async fn store_register(
        &self,
        member: Option<MemberIdentity>,
        register: &TopicRegister,
    ) -> kafka::Result<()> {
        let (Some(group), Some(topic)) = (self.setup.joined_group(), self.setup.register_topic())
        else {
            return Ok(());
        };
        store_register(&self.source.cluster, group, member, topic, register).await
    }
}
