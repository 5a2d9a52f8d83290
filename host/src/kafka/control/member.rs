//! A member of a consumer group that never fetches: it only learns what it owns, and commits.

use std::{
    collections::BTreeMap,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use rdkafka::{
    ClientConfig, ClientContext, Offset, TopicPartitionList,
    config::RDKafkaLogLevel,
    consumer::{BaseConsumer, Consumer, ConsumerContext},
    error::{KafkaError, KafkaResult},
    types::RDKafkaRespErr,
};
use tokio::sync::{mpsc, oneshot};
use wasmill_core::{TopicPartition, progress::Commits};

use super::{
    client::{self, from_code, from_error},
    native,
};
use crate::kafka::{Error, MemberIdentity, Result, wire::Dialer};

/// How long a dead instance keeps its partitions, unless `session.timeout.ms` says otherwise.
const SESSION_TIMEOUT_MILLIS: u64 = 10_000;
const POLL: Duration = Duration::from_millis(250);
const QUIET_POLL: Duration = Duration::from_millis(1500);
const POLL_WHILE_LEAVING: Duration = Duration::from_millis(1);

pub enum MemberEvent {
    Assigned(Vec<TopicPartition>),
    /// The group waits until `release` is dropped. `lost` means that others may own them already.
    Revoked {
        partitions: Vec<TopicPartition>,
        lost: bool,
        release: oneshot::Sender<()>,
    },
    Failed(Error),
}

#[derive(Clone)]
pub struct Member {
    consumer: Arc<BaseConsumer<Context>>,
    _leave_on_drop: Arc<tokio_util::sync::DropGuard>,
}

struct Context {
    group: String,
    events: mpsc::UnboundedSender<MemberEvent>,
    /// Held by each commit, so that commits stay in order and none outlives its assignment.
    committing: Arc<tokio::sync::Mutex<()>>,
    leaving: tokio_util::sync::CancellationToken,
    left: tokio_util::sync::CancellationToken,
    closing: AtomicBool,
    trouble: Mutex<Option<String>>,
}

impl Member {
    /// It joins at the first [`subscribe`](Self::subscribe). Before that it can commit for a group
    /// that is empty.
    pub fn new(
        dialer: &Arc<Dialer>,
        group: &str,
        properties: &BTreeMap<String, String>,
        discovery_interval: Option<Duration>,
    ) -> Result<(Self, mpsc::UnboundedReceiver<MemberEvent>)> {
        let (events, receiver) = mpsc::unbounded_channel();
        let (committing, leaving, left, closing, trouble) = Default::default();
        let context =
            Context { group: group.into(), events, committing, leaving, left, closing, trouble };
        let leave_on_drop = Arc::new(context.leaving.clone().drop_guard());
        let consumer: Arc<BaseConsumer<Context>> =
            settings(dialer, group, properties, discovery_interval)
                .create_with_context(context)
                .map(Arc::new)
                .map_err(|error| from_error(error, "setting up the group member"))?;
        client::supply_tokens(dialer, &consumer, |consumer| consumer.client());
        // The wait matters only to a member that leaves with no partitions. One that was told to be
        // quiet wakes less often.
        let heartbeat = properties.get("heartbeat.interval.ms").and_then(|it| it.parse().ok());
        let wait = (Duration::from_millis(heartbeat.unwrap_or(0)) / 2).clamp(POLL, QUIET_POLL);
        let (polled, span) = (consumer.clone(), tracing::Span::current());
        std::thread::Builder::new()
            .name("member".into())
            .spawn(move || span.in_scope(|| poll(&polled, wait)))
            .map_err(Error::permanent)?;
        Ok((Self { consumer, _leave_on_drop: leave_on_drop }, receiver))
    }

    /// With no topics, it gives up its partitions.
    pub fn subscribe(&self, topics: &[&str]) -> Result<()> {
        if topics.is_empty() {
            self.consumer.unsubscribe();
            return Ok(());
        }
        self.consumer.subscribe(topics).map_err(|error| from_error(error, "subscribing"))
    }

    pub fn identity(&self) -> Option<MemberIdentity> {
        native::identity(self.consumer.client())
    }

    /// The last thing that went wrong since the last assignment.
    pub fn trouble(&self) -> Option<String> {
        self.consumer.context().trouble.lock().unwrap().clone()
    }

    /// `Ok` only if every partition is committed.
    pub async fn commit(&self, commits: Commits) -> Result<()> {
        let mut list = TopicPartitionList::with_capacity(commits.len());
        for (TopicPartition { topic, partition }, commit) in &commits {
            let mut element = list.add_partition(topic, *partition);
            element.set_offset(Offset::Offset(commit.cursor.offset)).map_err(Error::permanent)?;
            element.set_metadata(
                commit.stamp.as_ref().map(|stamp| stamp.to_metadata()).unwrap_or_default(),
            );
        }
        let (consumer, context) = (self.consumer.clone(), self.consumer.context());
        let turn = context.committing.clone().lock_owned().await;
        let committed = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            native::commit(
                consumer.client(),
                list,
                commits.values().map(|commit| commit.cursor.leader_epoch),
            )
        });
        let doing = format!("committing in group {}", context.group);
        let results =
            committed.await.map_err(Error::permanent)?.map_err(|code| from_code(code, &doing))?;
        // librdkafka reports a failure of some partitions only in their own results.
        results.into_iter().try_for_each(|(partition, result)| {
            result.map_err(|code| from_code(code, format_args!("{doing}: {partition}")))
        })
    }

    /// Leaves the group, so that others take over at once. Drop the events' receiver first.
    pub async fn leave(self) {
        let context = self.consumer.context();
        context.leaving.cancel();
        context.close(&self.consumer);
        context.left.cancelled().await;
    }
}

fn settings(
    dialer: &Dialer,
    group: &str,
    properties: &BTreeMap<String, String>,
    discovery_interval: Option<Duration>,
) -> ClientConfig {
    let refresh =
        discovery_interval.map_or(300_000, |interval| interval.as_millis().clamp(1_000, 300_000));
    let mut config = client::settings(dialer);
    config
        .set("group.id", group)
        .set("enable.auto.commit", "false")
        .set("enable.auto.offset.store", "false")
        .set("topic.metadata.refresh.interval.ms", refresh.to_string())
        .set("metadata.max.age.ms", "900000");
    // Under KIP-848 the broker decides all three.
    if properties.get("group.protocol").is_none_or(|protocol| protocol != "consumer") {
        let millis = |key: &str| properties.get(key).and_then(|value| value.parse::<u64>().ok());
        let session =
            SESSION_TIMEOUT_MILLIS.min(millis("max.poll.interval.ms").unwrap_or(u64::MAX));
        let session = millis("session.timeout.ms").unwrap_or(session);
        config
            .set("partition.assignment.strategy", "cooperative-sticky")
            .set("session.timeout.ms", session.to_string())
            .set("heartbeat.interval.ms", (session / 3).clamp(1, 1_000).to_string());
    }
    for (key, value) in properties {
        config.set(key, value);
    }
    config
}

fn poll(consumer: &BaseConsumer<Context>, wait: Duration) {
    let context = consumer.context();
    while !context.leaving.is_cancelled() {
        if let Some(Err(error)) = consumer.poll(wait) {
            context.report(consumer, error);
        }
    }
    context.close(consumer);
    while !consumer.closed() && consumer.client().fatal_error().is_none() {
        consumer.poll(POLL_WHILE_LEAVING);
    }
    context.left.cancel();
}

impl Context {
    fn close(&self, consumer: &BaseConsumer<Self>) {
        if !self.closing.swap(true, Relaxed)
            && let Err(error) = consumer.close_queue()
        {
            tracing::debug!("leaving group {}: {error}", self.group);
        }
    }

    fn report(&self, consumer: &BaseConsumer<Self>, error: KafkaError) {
        let doing = format!("taking part in group {}", self.group);
        let error = match consumer.client().fatal_error() {
            Some((code, _)) => Error::permanent(from_code(code, doing)),
            None => from_error(error, doing),
        };
        if error.is_transient() {
            tracing::debug!("{error}");
            *self.trouble.lock().unwrap() = Some(error.to_string());
        } else {
            let _ = self.events.send(MemberEvent::Failed(error));
        }
    }

    fn assign(
        &self,
        consumer: &BaseConsumer<Self>,
        list: &mut TopicPartitionList,
    ) -> KafkaResult<()> {
        // Paused and with an offset, a partition causes no Fetch, ListOffsets or OffsetFetch.
        // The first pause skips partitions that librdkafka has not met, so one Fetch can slip out
        // before the second; past the end of every log, it brings no records.
        list.set_all_offsets(Offset::Offset(i64::MAX / 2))?;
        consumer.pause(list)?;
        consumer.incremental_assign(list)?;
        consumer.pause(list)?;
        *self.trouble.lock().unwrap() = None;
        let _ = self.events.send(MemberEvent::Assigned(partitions(list)));
        Ok(())
    }

    fn revoke(&self, consumer: &BaseConsumer<Self>, list: &TopicPartitionList) -> KafkaResult<()> {
        let (release, released) = oneshot::channel();
        let (partitions, lost) = (partitions(list), consumer.assignment_lost());
        let _ = self.events.send(MemberEvent::Revoked { partitions, lost, release });
        let _ = released.blocking_recv();
        drop(self.committing.blocking_lock());
        consumer.incremental_unassign(list)
    }
}

fn partitions(list: &TopicPartitionList) -> Vec<TopicPartition> {
    list.elements()
        .iter()
        .map(|element| TopicPartition::new(element.topic(), element.partition()))
        .collect()
}

impl ClientContext for Context {
    fn log(&self, level: RDKafkaLogLevel, facility: &str, message: &str) {
        client::log(level, facility, message);
    }

    fn error(&self, _: KafkaError, reason: &str) {
        client::log(RDKafkaLogLevel::Error, "ERROR", reason);
    }
}

impl ConsumerContext for Context {
    fn rebalance(
        &self,
        consumer: &BaseConsumer<Self>,
        change: RDKafkaRespErr,
        list: &mut TopicPartitionList,
    ) {
        let result = match change {
            RDKafkaRespErr::RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS => self.assign(consumer, list),
            _ => self.revoke(consumer, list),
        };
        if let Err(error) = result {
            let error = Error::permanent(format!("rebalancing group {}: {error}", self.group));
            let _ = self.events.send(MemberEvent::Failed(error));
        }
    }
}
