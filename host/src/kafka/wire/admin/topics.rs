//! Creating topics, and reading what they would refuse.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use kafka_protocol::{
    ResponseError::TopicAlreadyExists,
    messages::{
        CreateTopicsRequest, DescribeConfigsRequest,
        create_topics_request::{CreatableTopic, CreatableTopicConfig},
        describe_configs_request::DescribeConfigsResource,
        describe_configs_response::DescribeConfigsResult,
    },
};
use wasmill_core::batch::TopicLimits;

use super::Admin;
use crate::kafka::{
    Result,
    wire::calls::{check, text, topic_name},
};

const TOPIC_RESOURCE: i8 = 2;

impl Admin {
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
        let settings = Vec::from_iter(settings.iter().map(|(name, value)| {
            CreatableTopicConfig::default().with_name(text(name)).with_value(Some(text(value)))
        }));
        let topics = partitions.iter().map(|(name, &count)| {
            CreatableTopic::default()
                .with_name(topic_name(name))
                .with_num_partitions(count)
                .with_replication_factor(replicas as i16)
                .with_configs(settings.clone())
        });
        let request = CreateTopicsRequest::default()
            .with_topics(topics.collect())
            .with_timeout_ms(self.timeout().as_millis() as i32);
        let call = async { self.cluster.controller().await?.call(request, Duration::ZERO).await };
        for topic in self.in_time("creating topics", call).await?.topics {
            if topic.error_code != TopicAlreadyExists.code() {
                let detail = topic.error_message.map(|it| format!(" ({it})")).unwrap_or_default();
                check(topic.error_code, format_args!("creating topic {}{detail}", topic.name.0))?;
            }
        }
        Ok(())
    }

    /// A topic whose settings this user may not read is left out.
    pub async fn limits(&self, topics: &[Arc<str>]) -> Result<BTreeMap<Arc<str>, TopicLimits>> {
        let resources = topics.iter().map(|topic| {
            DescribeConfigsResource::default()
                .with_resource_type(TOPIC_RESOURCE)
                .with_resource_name(text(topic))
                .with_configuration_keys(None)
        });
        let request = DescribeConfigsRequest::default().with_resources(resources.collect());
        let reply = self.in_time("reading topic settings", self.cluster.call_any(request)).await?;
        Ok(reply.results.iter().filter_map(limits).collect())
    }
}

fn limits(topic: &DescribeConfigsResult) -> Option<(Arc<str>, TopicLimits)> {
    let setting = |key: &str| topic.configs.iter().find(|it| *it.name == *key)?.value.as_deref();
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
    Some((topic.resource_name.as_str().into(), limits))
}
