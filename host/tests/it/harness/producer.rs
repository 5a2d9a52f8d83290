//! Writing records with librdkafka, in transactions too.

use std::{sync::Mutex, time::Duration};

use rdkafka::{
    ClientConfig, ClientContext,
    error::KafkaError,
    message::{DeliveryResult, Header, OwnedHeaders},
    producer::{BaseProducer, BaseRecord, Producer as _, ProducerContext},
};

use super::{PATIENCE, Record, Topic, kafka::ATTEMPT, wait_until};

pub struct Producer(BaseProducer<FirstFailure>);

#[derive(Default)]
struct FirstFailure(Mutex<Option<KafkaError>>);

impl ClientContext for FirstFailure {}

impl ProducerContext for FirstFailure {
    type DeliveryOpaque = ();

    fn delivery(&self, result: &DeliveryResult<'_>, (): ()) {
        if let Err((error, _)) = result {
            self.0.lock().unwrap().get_or_insert_with(|| error.clone());
        }
    }
}

impl Producer {
    pub(super) fn new(config: &ClientConfig) -> Self {
        let mut config = config.clone();
        // Keeps order without the half second that idempotence waits for its producer id.
        config.set("max.in.flight", "1");
        config.set("queue.buffering.max.messages", "0").set("message.max.bytes", "20000000");
        Self(config.create_with_context(FirstFailure::default()).unwrap())
    }

    /// Returns once every record is acknowledged.
    #[track_caller]
    pub fn write(&self, topic: &Topic, records: impl IntoIterator<Item = Record>) {
        for record in records {
            let mut message = BaseRecord::<[u8], [u8]>::to(&topic.name).partition(record.partition);
            message.key = record.key.as_deref();
            message.payload = record.value.as_deref();
            message.timestamp = record.timestamp;
            for (key, value) in &record.headers {
                let headers = message.headers.take().unwrap_or_else(OwnedHeaders::new);
                message.headers = Some(headers.insert(Header { key, value: value.as_ref() }));
            }
            self.0.send(message).map_err(|(error, _)| error).unwrap();
        }
        wait_until("the broker to take the records", || {
            let mut left = i32::MAX;
            while self.0.in_flight_count() < left {
                left = self.0.in_flight_count();
                self.0.poll(Duration::ZERO);
            }
            left == 0
        });
        assert_eq!(*self.0.context().0.lock().unwrap(), None);
    }

    /// How many partitions this producer knows the topic to have; 0 if no broker says.
    pub(super) fn partitions(&self, topic: &Topic) -> i32 {
        let metadata = self.0.client().fetch_metadata(Some(&topic.name), ATTEMPT);
        metadata.map_or(0, |it| it.topics()[0].partitions().len() as i32)
    }

    pub(super) fn begin_first_transaction(&self) {
        self.0.init_transactions(PATIENCE).unwrap();
        self.0.begin_transaction().unwrap();
    }

    /// Ends the transaction and begins the next.
    pub fn commit(&self) {
        self.0.commit_transaction(PATIENCE).unwrap();
        self.0.begin_transaction().unwrap();
    }

    /// Ends the transaction and begins the next.
    pub fn abort(&self) {
        self.0.abort_transaction(PATIENCE).unwrap();
        self.0.begin_transaction().unwrap();
    }
}
