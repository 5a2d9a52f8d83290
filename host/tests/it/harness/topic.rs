//! A topic: its life, its records and a group's commits on it.

use std::{fmt, ops::Range};

use rdkafka::{
    Offset, TopicPartitionList,
    admin::TopicReplication::Fixed,
    admin::{AdminOptions, AlterConfig, NewPartitions, NewTopic, ResourceSpecifier},
    consumer::{BaseConsumer, CommitMode, Consumer},
};

use super::{Kafka, Reader, Record, kafka::ATTEMPT, numbered, texts, wait_for, wait_until};

pub struct Topic {
    pub name: String,
    pub kafka: Kafka,
}

impl Topic {
    pub fn create(&self, partitions: i32, settings: &[(&str, &str)]) {
        let brokers = self.kafka.metadata(Some(&self.name)).brokers().len();
        let mut topic = NewTopic::new(&self.name, partitions, Fixed(brokers as i32));
        // Tests choose old timestamps, which the default retention would delete.
        topic.config = [&[("retention.ms", "-1")], settings].concat();
        let results =
            self.kafka.administer(|admin, options| admin.create_topics([&topic], options));
        results[0].as_ref().unwrap();
        self.wait_for_partitions(partitions);
    }

    pub fn delete(&self) {
        let names = [self.name.as_str()];
        let results = self.kafka.administer(|admin, options| admin.delete_topics(&names, options));
        results[0].as_ref().unwrap();
        self.wait_for_partitions(0);
    }

    pub fn grow_to(&self, partitions: i32) {
        let more = [NewPartitions::new(&self.name, partitions as usize)];
        let results =
            self.kafka.administer(|admin, options| admin.create_partitions(&more, options));
        results[0].as_ref().unwrap();
        self.wait_for_partitions(partitions);
    }

    /// Replaces the topic's settings.
    pub fn configure(&self, settings: &[(&str, &str)]) {
        let topic = [ResourceSpecifier::Topic(&self.name)];
        let mut change = [AlterConfig::new(topic[0]).set("retention.ms", "-1")];
        change[0].entries.extend(settings.iter().copied());
        let results = self.kafka.administer(|admin, options| admin.alter_configs(&change, options));
        results[0].as_ref().unwrap();
        wait_until("the broker to take the settings", || {
            let now =
                self.kafka.administer(|admin, options| admin.describe_configs(&topic, options));
            let value = |key| now[0].as_ref().ok()?.get(key)?.value.as_deref();
            settings.iter().all(|&(key, wanted)| value(key) == Some(wanted))
        });
    }

    /// As retention does.
    pub fn delete_records_before(&self, partition: i32, offset: i64) {
        let cut = self.list([(partition, Offset::Offset(offset))]);
        let results = self.kafka.administer(|admin, options| admin.delete_records(&cut, options));
        results.elements()[0].error().unwrap();
    }

    /// 0 if the topic does not exist.
    pub fn partitions(&self) -> i32 {
        self.kafka.metadata(Some(&self.name)).topics()[0].partitions().len() as i32
    }

    fn wait_for_partitions(&self, count: i32) {
        wait_until("the topic's partitions to change", || self.partitions() == count);
        // A broker names itself the leader a moment before it serves the partition.
        self.ends();
    }

    /// Each partition's last stable offset.
    pub fn ends(&self) -> Vec<i64> {
        self.ends_for("read_committed")
    }

    fn ends_for(&self, isolation: &str) -> Vec<i64> {
        let latest = self.list((0..self.partitions()).map(|partition| (partition, Offset::End)));
        if latest.count() == 0 {
            return Vec::new();
        }
        let client: BaseConsumer =
            self.kafka.config(&[("isolation.level", isolation)]).create().unwrap();
        wait_for("the end offsets", || {
            let ends = client.offsets_for_times(latest.clone(), ATTEMPT).ok()?;
            offsets(&ends)?.into_iter().collect()
        })
    }

    pub fn write(&self, records: impl IntoIterator<Item = Record>) {
        self.kafka.producer(&[]).write(self, records);
    }

    /// Writes [`numbered`] records to every partition.
    pub fn fill(&self, numbers: Range<i64>) {
        self.write((0..self.partitions()).flat_map(|it| numbered(it, numbers.clone())));
    }

    /// Writes [`numbered`] records to every partition, in batches of `size`.
    pub fn fill_in_batches(&self, numbers: Range<i64>, size: usize) {
        let producer = self.kafka.producer(&[("batch.num.messages", &size.to_string())]);
        producer.write(self, (0..self.partitions()).flat_map(|it| numbered(it, numbers.clone())));
    }

    /// Every committed record, by partition and then offset.
    pub fn read(&self) -> Vec<Record> {
        Reader::new(self, &[]).read_to_end()
    }

    /// Like [`Self::read`], once every transaction that has written to the topic has ended.
    pub fn read_when_settled(&self) -> Vec<Record> {
        wait_until("open transactions to end", || self.ends() == self.ends_for("read_uncommitted"));
        self.read()
    }

    pub fn texts(&self) -> Vec<String> {
        texts(&self.read_when_settled())
    }

    /// The group's commit on each partition.
    pub fn commits(&self, group: &str) -> Vec<Option<i64>> {
        // Read committed would wait for the offsets of an open transaction.
        let properties = [("group.id", group), ("isolation.level", "read_uncommitted")];
        let client: BaseConsumer = self.kafka.config(&properties).create().unwrap();
        let all = self.list((0..self.partitions()).map(|partition| (partition, Offset::Invalid)));
        wait_for("the commits", || offsets(&client.committed_offsets(all.clone(), ATTEMPT).ok()?))
    }

    /// Commits (partition, offset) pairs as another consumer or an operator's tool would.
    pub fn commit(&self, group: &str, commits: &[(i32, i64)]) {
        self.commit_with_metadata(group, commits, "");
    }

    pub fn commit_with_metadata(&self, group: &str, commits: &[(i32, i64)], metadata: &str) {
        let client: BaseConsumer = self.kafka.config(&[("group.id", group)]).create().unwrap();
        let list = self.list(commits.iter().map(|&(it, offset)| (it, Offset::Offset(offset))));
        list.elements().iter_mut().for_each(|element| element.set_metadata(metadata));
        wait_for("a commit", || client.commit(&list, CommitMode::Sync).ok());
    }

    pub(super) fn list(&self, at: impl IntoIterator<Item = (i32, Offset)>) -> TopicPartitionList {
        let mut list = TopicPartitionList::new();
        for (partition, offset) in at {
            list.add_partition_offset(&self.name, partition, offset).unwrap();
        }
        list
    }
}

/// `None` if any element holds an error.
fn offsets(list: &TopicPartitionList) -> Option<Vec<Option<i64>>> {
    let number = |offset: Offset| offset.to_raw().filter(|&number| number >= 0);
    list.elements().iter().map(|it| it.error().ok().map(|()| number(it.offset()))).collect()
}

impl fmt::Display for Topic {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.name)
    }
}

impl Drop for Topic {
    fn drop(&mut self) {
        // The request is sent at once, and nothing depends on its reply.
        drop(self.kafka.admin.delete_topics(&[&self.name], &AdminOptions::new()));
    }
}
