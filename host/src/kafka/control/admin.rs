//! Lookups and admin calls. Each is one try, batched over all of its partitions or topics.

use std::{collections::BTreeMap, fmt::Display, sync::Arc, time::Duration};

use rdkafka::{
    ClientContext, Offset, TopicPartitionList,
    admin::{
        AdminClient, AdminOptions, ConfigResource, NewTopic, ResourceSpecifier, TopicReplication,
    },
    client::Client,
    config::RDKafkaLogLevel,
    error::{KafkaError, RDKafkaErrorCode},
};
use wasmill_core::{
    TopicPartition,
    batch::TopicLimits,
    position::Offsets,
    progress::{Commit, Commits, Stamp, TopicRegister},
};

use super::{
    client::{self, from_code, from_error},
    native::{self, Element},
};
use crate::kafka::{Error, Result, wire::Dialer};

/// Short, so that a call to a broker that has died is soon tried elsewhere.
const MAX_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub struct Admin {
    client: Arc<Handle>,
    timeout: Duration,
}

/// Destroying a client waits for its threads, so that is left to a thread of its own.
struct Handle(Option<AdminClient<Context>>);

impl Handle {
    fn client(&self) -> &AdminClient<Context> {
        self.0.as_ref().expect("it is taken only on drop")
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        let client = self.0.take();
        std::thread::spawn(move || drop(client));
    }
}

struct Context;

impl ClientContext for Context {
    fn log(&self, level: RDKafkaLogLevel, facility: &str, message: &str) {
        client::log(level, facility, message);
    }

    fn error(&self, _: KafkaError, reason: &str) {
        client::log(RDKafkaLogLevel::Error, "ERROR", reason);
    }
}

#[derive(Clone, Copy)]
pub enum Lookup {
    Start,
    /// The high watermark.
    End,
    /// The first record at or after these epoch milliseconds.
    Time(i64),
}

/// What a group holds.
#[derive(Default)]
pub struct Stored {
    pub commits: Commits,
    /// By the topic that each is kept on.
    pub registers: BTreeMap<Arc<str>, TopicRegister>,
}

impl Admin {
    pub fn new(dialer: &Arc<Dialer>) -> Result<Self> {
        let client = client::settings(dialer)
            .create_with_context(Context)
            .map_err(|error| from_error(error, "setting up the Kafka client"))?;
        let timeout = dialer.settings.request_timeout.min(MAX_TIMEOUT);
        let client = Arc::new(Handle(Some(client)));
        client::supply_tokens(dialer, &client, |handle| handle.client().inner());
        Ok(Self { client, timeout })
    }

    /// A partition with no record at or after a time is left out.
    pub async fn offsets(&self, partitions: &[TopicPartition], lookup: Lookup) -> Result<Offsets> {
        if partitions.is_empty() {
            return Ok(Offsets::new());
        }
        let query = match lookup {
            Lookup::Start => Offset::Beginning,
            Lookup::End => Offset::End,
            Lookup::Time(millis) => Offset::Offset(millis.max(0)),
        };
        let list = list(partitions, query)?;
        let doing = "looking up offsets";
        let found =
            self.call(doing, move |client, timeout| native::list_offsets(client, &list, timeout));
        let found = checked(found.await?, doing)?;
        let offsets: Offsets =
            found.iter().map(|e| (e.partition.clone(), e.cursor.offset)).collect();
        let least = if matches!(lookup, Lookup::Time(_)) { -1 } else { 0 };
        match partitions
            .iter()
            .find(|partition| offsets.get(partition).is_none_or(|&offset| offset < least))
        {
            Some(partition) => Err(Error::transient(format!("{doing}: no answer for {partition}"))),
            None => Ok(offsets.into_iter().filter(|(_, offset)| *offset >= 0).collect()),
        }
    }

    /// Everything that the group holds. An open transaction's offsets do not show.
    pub async fn stored(&self, group: &str) -> Result<Stored> {
        self.list_commits(group, None).await
    }

    /// Fails, transiently, while a transaction is committing any of them.
    pub async fn stable_commits(
        &self,
        group: &str,
        partitions: &[TopicPartition],
    ) -> Result<Commits> {
        Ok(self.list_commits(group, Some(list(partitions, Offset::Invalid)?)).await?.commits)
    }

    async fn list_commits(
        &self,
        group: &str,
        stable: Option<TopicPartitionList>,
    ) -> Result<Stored> {
        let (name, doing) = (group.to_owned(), format!("reading the commits of group {group}"));
        let found = self.call(&doing, move |client, timeout| {
            or_if_no_group(native::list_commits(client, &name, stable.as_ref(), timeout))
        });
        let mut stored = Stored::default();
        for Element { partition, cursor, metadata, .. } in checked(found.await?, &doing)? {
            if cursor.offset >= 0 {
                let stamp = Stamp::from_metadata(&metadata).map_err(Error::permanent)?;
                stored.commits.insert(partition, Commit { cursor, stamp });
            } else if let Some(register) =
                TopicRegister::from_metadata(&metadata).map_err(Error::permanent)?
            {
                stored.registers.insert(partition.topic, register);
            }
        }
        Ok(stored)
    }

    pub async fn has_members(&self, group: &str) -> Result<bool> {
        let name = group.to_owned();
        let count = self.call(format!("describing group {group}"), move |client, timeout| {
            or_if_no_group(native::count_members(client, &name, timeout))
        });
        Ok(count.await? > 0)
    }

    /// Fails, transiently, while the group has members.
    pub async fn delete_group(&self, group: &str) -> Result<()> {
        let doing = format!("deleting group {group}");
        let results = self.client().delete_groups(&[group], &self.options()).await;
        for result in results.map_err(|error| from_error(error, &doing))? {
            or_if_no_group(result.map_err(|(_, code)| code))
                .map_err(|code| from_code(code, &doing))?;
        }
        Ok(())
    }

    /// With the brokers' default replication. A topic that exists already is left as it is.
    pub async fn create_topics(&self, partitions: &BTreeMap<Arc<str>, i32>) -> Result<()> {
        self.create_topics_with(partitions, -1, &[]).await
    }

    /// `replicas` may be -1 for the brokers' default.
    pub async fn create_topics_with(
        &self,
        partitions: &BTreeMap<Arc<str>, i32>,
        replicas: i32,
        settings: &[(&str, &str)],
    ) -> Result<()> {
        let topics = partitions.iter().map(|(name, &count)| NewTopic {
            config: settings.to_vec(),
            ..NewTopic::new(name, count, TopicReplication::Fixed(replicas))
        });
        let (topics, options) = (Vec::from_iter(topics), self.options());
        let created = self.client().create_topics(&topics, &options);
        for result in created.await.map_err(|error| from_error(error, "creating topics"))? {
            match result {
                Ok(_) | Err((_, RDKafkaErrorCode::TopicAlreadyExists)) => {}
                Err((name, code)) => {
                    return Err(from_code(code, format_args!("creating topic {name}")));
                }
            }
        }
        Ok(())
    }

    /// A topic whose settings this user may not read is left out.
    pub async fn limits(&self, topics: &[Arc<str>]) -> Result<BTreeMap<Arc<str>, TopicLimits>> {
        let resources: Vec<_> =
            topics.iter().map(|topic| ResourceSpecifier::Topic(topic)).collect();
        let described = self.client().describe_configs(&resources, &self.options());
        let described =
            described.await.map_err(|error| from_error(error, "reading topic settings"))?;
        Ok(described.iter().flatten().filter_map(limits).collect())
    }

    fn client(&self) -> &AdminClient<Context> {
        self.client.client()
    }

    fn options(&self) -> AdminOptions {
        AdminOptions::new()
            .request_timeout(Some(self.timeout))
            .operation_timeout(Some(self.timeout))
    }

    async fn call<T: Send + 'static>(
        &self,
        doing: impl Display,
        call: impl FnOnce(&Client<Context>, Duration) -> CodeResult<T> + Send + 'static,
    ) -> Result<T> {
        let admin = self.clone();
        let result =
            tokio::task::spawn_blocking(move || call(admin.client().inner(), admin.timeout));
        result.await.map_err(Error::permanent)?.map_err(|code| from_code(code, doing))
    }
}

type CodeResult<T> = std::result::Result<T, RDKafkaErrorCode>;

fn or_if_no_group<T: Default>(result: CodeResult<T>) -> CodeResult<T> {
    match result {
        Err(RDKafkaErrorCode::GroupIdNotFound) => Ok(T::default()),
        result => result,
    }
}

pub(super) fn list(partitions: &[TopicPartition], offset: Offset) -> Result<TopicPartitionList> {
    let mut list = TopicPartitionList::with_capacity(partitions.len());
    for TopicPartition { topic, partition } in partitions {
        list.add_partition(topic, *partition).set_offset(offset).map_err(Error::permanent)?;
    }
    Ok(list)
}

/// librdkafka reports a failure of some partitions only in their elements.
pub(super) fn checked(elements: Vec<Element>, doing: &str) -> Result<Vec<Element>> {
    for Element { partition, error, .. } in &elements {
        error.map_err(|code| from_code(code, format_args!("{doing}: {partition}")))?;
    }
    Ok(elements)
}

fn limits(topic: &ConfigResource) -> Option<(Arc<str>, TopicLimits)> {
    let rdkafka::admin::OwnedResourceSpecifier::Topic(name) = &topic.specifier else { return None };
    let setting = |key| topic.get(key)?.value.as_deref();
    let timestamp_limit = |key| {
        // Before Kafka 3.6 there is one limit for both directions.
        let limits =
            [key, "message.timestamp.difference.max.ms"].map(|key| setting(key)?.parse().ok());
        let applies = setting("message.timestamp.type") == Some("CreateTime");
        limits.into_iter().flatten().min().filter(|_| applies).unwrap_or(i64::MAX)
    };
    let limits = TopicLimits {
        max_bytes: setting("max.message.bytes")?.parse().ok()?,
        compacted: setting("cleanup.policy")?.contains("compact"),
        max_past_millis: timestamp_limit("message.timestamp.before.max.ms"),
        max_future_millis: timestamp_limit("message.timestamp.after.max.ms"),
    };
    Some((name.as_str().into(), limits))
}
