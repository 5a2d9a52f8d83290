//! A cluster as rdkafka, the independent client, sees it.

use std::{
    env,
    sync::{Arc, LazyLock},
    time::Duration,
};

use rdkafka::{
    ClientConfig,
    admin::{AdminClient, AdminOptions},
    client::DefaultClientContext,
    error::KafkaResult,
    metadata::Metadata,
};

use super::{PATIENCE, Producer, Topic, unique_name, wait_for};

/// How long one attempt at a call that is tried again may take.
pub(super) const ATTEMPT: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub struct Kafka {
    pub brokers: String,
    pub(super) admin: Arc<AdminClient<DefaultClientContext>>,
}

impl Kafka {
    /// The one-broker cluster that all tests share.
    pub fn shared() -> Self {
        static SHARED: LazyLock<Option<Kafka>> =
            LazyLock::new(|| env::var("WASMILL_TEST_BROKERS").ok().map(|it| Kafka::at(&it)));
        SHARED.clone().expect(
            "this test needs Kafka: run `make test`, or \
             `export WASMILL_TEST_BROKERS=$(scripts/kafka up)` before `cargo test`",
        )
    }

    pub fn at(brokers: &str) -> Self {
        let admin = Arc::new(config(brokers, &[]).create().unwrap());
        Self { brokers: brokers.to_owned(), admin }
    }

    /// A new topic with a name of its own, on every broker. It is deleted when dropped.
    pub fn topic(&self, partitions: i32) -> Topic {
        self.topic_with(partitions, &[])
    }

    pub fn topic_with(&self, partitions: i32, settings: &[(&str, &str)]) -> Topic {
        let topic = self.absent_topic(&unique_name());
        topic.create(partitions, settings);
        topic
    }

    /// A new topic with `count` [`numbered`](super::numbered) records in each partition.
    pub fn filled(&self, partitions: i32, count: i64) -> Topic {
        let topic = self.topic(partitions);
        topic.fill(0..count);
        topic
    }

    /// A topic that is yet to be created, by the test or by wasmill.
    pub fn absent_topic(&self, name: &str) -> Topic {
        Topic { name: name.to_owned(), kafka: self.clone() }
    }

    pub fn producer(&self, properties: &[(&str, &str)]) -> Producer {
        Producer::new(&self.config(properties))
    }

    /// A producer with an open transaction.
    pub fn transaction(&self) -> Producer {
        let id = unique_name();
        let producer =
            self.producer(&[("transactional.id", &id), ("transaction.timeout.ms", "300000")]);
        producer.begin_first_transaction();
        producer
    }

    /// As Kafka does when a stopped group's retention is over.
    pub fn forget_group(&self, group: &str) {
        let results = self.administer(|admin, options| admin.delete_groups(&[group], options));
        results[0].as_ref().unwrap();
    }

    pub fn config(&self, properties: &[(&str, &str)]) -> ClientConfig {
        config(&self.brokers, properties)
    }

    pub(super) fn metadata(&self, topic: Option<&str>) -> Metadata {
        wait_for("metadata", || self.admin.inner().fetch_metadata(topic, ATTEMPT).ok())
    }

    #[track_caller]
    pub(super) fn administer<T, F: Future<Output = KafkaResult<T>>>(
        &self,
        call: impl FnOnce(&AdminClient<DefaultClientContext>, &AdminOptions) -> F,
    ) -> T {
        let options = AdminOptions::new().request_timeout(Some(PATIENCE));
        let reply = call(&self.admin, &options.operation_timeout(Some(PATIENCE)));
        tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(reply).unwrap()
    }
}

fn config(brokers: &str, properties: &[(&str, &str)]) -> ClientConfig {
    // Left to librdkafka, OpenSSL would free itself at exit, under threads that are still ending.
    openssl::init();
    let common = [
        ("bootstrap.servers", brokers),
        ("allow.auto.create.topics", "false"),
        ("reconnect.backoff.max.ms", "500"),
        ("retry.backoff.ms", "20"),
        ("enable.metrics.push", "false"),
    ];
    let mut config = ClientConfig::new();
    for (key, value) in common.iter().chain(properties) {
        config.set(*key, *value);
    }
    config
}
