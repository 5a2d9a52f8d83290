//! A fleet's own topics, and reading them.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use wasmill_core::TopicPartition;

use super::{Error, Result, api::check_plain_name};
use crate::kafka::{
    self, retry,
    wire::{Admin, Cluster, Journal, Lookup, Page},
};

/// Pipelines are spread over this many slots, and so over at most this many nodes.
pub const SLOTS: usize = 32;
const MAX_REPLICAS: usize = 3;
const CREATE_PATIENCE: Duration = Duration::from_secs(20);
/// How long a reader waits for a transaction that is in its way.
const SCAN_WAIT: Duration = Duration::from_millis(200);

type Settings = &'static [(&'static str, &'static str)];

const COMPACTED: Settings =
    &[("cleanup.policy", "compact"), ("segment.bytes", "67108864"), ("segment.ms", "3600000")];
const FOR_EVER: Settings =
    &[("cleanup.policy", "delete"), ("retention.ms", "-1"), ("retention.bytes", "-1")];
const FOR_AN_HOUR: Settings =
    &[("cleanup.policy", "delete"), ("retention.ms", "3600000"), ("segment.ms", "600000")];
const COMPACTED_FOR_A_WEEK: Settings = &[
    ("cleanup.policy", "compact,delete"),
    ("retention.ms", "604800000"),
    ("segment.ms", "3600000"),
    ("segment.bytes", "67108864"),
];
/// Whatever the brokers' defaults are.
const ALWAYS: Settings =
    &[("max.message.bytes", "2097152"), ("unclean.leader.election.enable", "false")];

#[derive(Clone)]
pub struct Topics {
    /// Also of the fleet's group and transactional id.
    pub prefix: String,
    pub state: TopicPartition,
    pub files: TopicPartition,
    pub audit: TopicPartition,
    pub usage: TopicPartition,
    pub reports: TopicPartition,
    pub logs: TopicPartition,
    /// Holds nothing: its partitions are what the nodes' group shares out.
    pub slots: Arc<str>,
}

impl Topics {
    pub fn of(fleet: &str) -> Result<Self> {
        check_plain_name("a fleet", fleet)?;
        let prefix = format!("_wasmill.{fleet}.");
        let [state, files, audit, usage, reports, logs] =
            ["state", "files", "audit", "usage", "reports", "logs"]
                .map(|name| TopicPartition::new(format!("{prefix}{name}"), 0));
        let slots = format!("{prefix}slots").into();
        Ok(Self { prefix, state, files, audit, usage, reports, logs, slots })
    }

    pub async fn create(&self, cluster: &Cluster, admin: &Admin) -> Result<()> {
        let mut last = "no answer".to_owned();
        let note = |error: kafka::Error| last = error.to_string();
        let creating = retry(cluster.backoff(), note, || self.try_create(cluster, admin));
        match tokio::time::timeout(CREATE_PATIENCE, creating).await {
            Ok(created) => Ok(created?),
            Err(_) => Err(Error::unavailable(format_args!(
                "gave up after {CREATE_PATIENCE:?}: {last}. Check that Kafka is running at the \
                 brokers given, and that the addresses it advertises can be reached from here"
            ))),
        }
    }

    async fn try_create(&self, cluster: &Cluster, admin: &Admin) -> kafka::Result<()> {
        let wanted = [
            (&self.state.topic, 1, COMPACTED),
            (&self.files.topic, 1, COMPACTED),
            (&self.usage.topic, 1, COMPACTED),
            (&self.audit.topic, 1, FOR_EVER),
            (&self.reports.topic, 1, FOR_AN_HOUR),
            (&self.logs.topic, 1, COMPACTED_FOR_A_WEEK),
            (&self.slots, SLOTS as i32, FOR_AN_HOUR),
        ];
        let found = cluster.topics(Some(&wanted.map(|(name, ..)| name.clone()))).await?;
        let replicas = cluster.brokers().clamp(1, MAX_REPLICAS) as i32;
        let missing = wanted.iter().filter(|(name, ..)| !found.contains_key(*name));
        let creating = missing.map(|&(name, partitions, settings)| async move {
            let topic = BTreeMap::from([(name.clone(), partitions)]);
            admin.create_topics_with(&topic, replicas, &[settings, ALWAYS].concat()).await
        });
        if !futures_util::future::try_join_all(creating).await?.is_empty() {
            return Err(kafka::Error::transient("the store's topics are being created"));
        }
        if found[&self.slots].partitions() != SLOTS as i32 {
            let name = &self.slots;
            return Err(kafka::Error::permanent(format!(
                "topic {name} must have {SLOTS} partitions"
            )));
        }
        let kept = [self.state.topic.clone(), self.files.topic.clone()];
        match admin.limits(&kept).await?.iter().find(|(_, limits)| !limits.compacted) {
            None => Ok(()),
            Some((name, _)) => Err(kafka::Error::permanent(format!(
                "topic {name} must have cleanup.policy=compact, or Kafka would delete the store"
            ))),
        }
    }
}

pub async fn offset(admin: &Admin, of: &TopicPartition, at: Lookup) -> kafka::Result<Option<i64>> {
    Ok(admin.offsets(std::slice::from_ref(of), at).await?.remove(of))
}

/// Where the last `count` offsets begin and end.
pub async fn last(admin: &Admin, of: &TopicPartition, count: i64) -> kafka::Result<(i64, i64)> {
    let start = offset(admin, of, Lookup::Start).await?.unwrap_or_default();
    let end = offset(admin, of, Lookup::End).await?.unwrap_or_default();
    Ok((start.max(end.saturating_sub(count)), end))
}

/// Reads what is committed between two offsets.
pub async fn scan(
    mut journal: Journal,
    (mut from, end): (i64, i64),
    mut visit: impl FnMut(&Page),
) -> kafka::Result<()> {
    while from < end
        && let Some(page) = journal.read(from, SCAN_WAIT).await?
        && page.next > from
    {
        visit(&page);
        from = page.next;
    }
    Ok(())
}
