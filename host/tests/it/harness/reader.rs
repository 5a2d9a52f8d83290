//! Following a topic from its beginning with librdkafka, read committed.

use std::{collections::BTreeSet, time::Duration};

use rdkafka::{
    Offset,
    consumer::{BaseConsumer, Consumer},
    error::KafkaError,
};

use super::{Record, Topic, wait_until};

pub struct Reader {
    consumer: BaseConsumer,
    records: Vec<Record>,
    /// Partitions whose end has not been reached once.
    unfinished: BTreeSet<i32>,
}

impl Reader {
    pub fn new(topic: &Topic, properties: &[(&str, &str)]) -> Self {
        let usual = [
            ("group.id", "reader"),
            ("enable.auto.commit", "false"),
            ("enable.partition.eof", "true"),
            ("auto.offset.reset", "earliest"),
            ("check.crcs", "true"),
            ("fetch.wait.max.ms", "50"),
            ("fetch.error.backoff.ms", "50"),
            ("fetch.queue.backoff.ms", "10"),
        ];
        let config = topic.kafka.config(&[&usual, properties].concat());
        let consumer: BaseConsumer = config.create().unwrap();
        let unfinished: BTreeSet<_> = (0..topic.partitions()).collect();
        assert!(!unfinished.is_empty(), "{topic} does not exist");
        // Knowing the leaders spares the first fetch half a second's wait.
        consumer.fetch_metadata(Some(&topic.name), super::PATIENCE).unwrap();
        consumer.assign(&topic.list(unfinished.iter().map(|&it| (it, Offset::Offset(0))))).unwrap();
        Self { consumer, records: Vec::new(), unfinished }
    }

    /// Everything that has arrived so far.
    pub fn poll(&mut self) -> &[Record] {
        while let Some(event) = self.consumer.poll(Duration::ZERO) {
            match event {
                Ok(message) => self.records.push(Record::from(&message)),
                Err(KafkaError::PartitionEOF(partition)) => _ = self.unfinished.remove(&partition),
                Err(error) => eprintln!("the reader carries on after: {error}"),
            }
        }
        &self.records
    }

    /// Every record, by partition and then offset.
    pub fn read_to_end(mut self) -> Vec<Record> {
        wait_until("the end of the topic", || {
            self.poll();
            self.unfinished.is_empty()
        });
        self.records.sort_by_key(|record| record.partition);
        self.records
    }
}
