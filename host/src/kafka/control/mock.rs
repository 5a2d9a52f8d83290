//! librdkafka's mock cluster, which lets the demo run with no broker.

use std::time::Duration;

use rdkafka::{
    ClientConfig,
    error::KafkaResult,
    mocking::MockCluster,
    producer::{BaseProducer, BaseRecord, DefaultProducerContext, Producer},
};

pub struct Mock {
    cluster: MockCluster<'static, DefaultProducerContext>,
    producer: BaseProducer,
    topic: &'static str,
}

impl Mock {
    /// One broker on loopback, with one topic of one partition.
    pub fn start(topic: &'static str) -> KafkaResult<Self> {
        let cluster = MockCluster::new(1)?;
        cluster.create_topic(topic, 1, 1)?;
        let producer =
            ClientConfig::new().set("bootstrap.servers", cluster.bootstrap_servers()).create()?;
        Ok(Self { cluster, producer, topic })
    }

    pub fn brokers(&self) -> String {
        self.cluster.bootstrap_servers()
    }

    pub fn write(&self, key: Option<&[u8]>, payload: Option<&[u8]>) -> KafkaResult<()> {
        self.producer
            .send(BaseRecord { key, payload, ..BaseRecord::to(self.topic) })
            .map_err(|(error, _)| error)?;
        self.producer.flush(Duration::from_secs(10))
    }
}
