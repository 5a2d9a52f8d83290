//! One Produce request, and what its reply means for each batch.

use std::{collections::HashMap, time::Duration};

use kafka_protocol::{
    ResponseError::{self, *},
    messages::{
        ProduceRequest, TransactionalId,
        produce_request::{PartitionProduceData, TopicProduceData},
        produce_response::PartitionProduceResponse,
    },
};
use wasmill_core::{TopicPartition, progress::Reply};

use super::{
    calls::{check, topic_name},
    link::Link,
};
use crate::kafka::{Error, Result};

const ACKS_ALL: i16 = -1;

pub(super) struct Framed {
    pub partition: TopicPartition,
    pub sequence: i32,
    pub bytes: Vec<u8>,
}

/// A transient error stands for [`Reply::Retry`].
pub(super) type Replies = Vec<(TopicPartition, i32, Result<Reply>)>;

/// Takes at most one batch for each partition, sorted by topic.
pub(super) fn produce(
    link: &Link,
    transactional_id: Option<TransactionalId>,
    timeout: Duration,
    mut batches: Vec<Framed>,
) -> impl Future<Output = Replies> + Send + use<> {
    let response = link.call(request(transactional_id, timeout, &mut batches), Duration::ZERO);
    async move {
        let response = response.await;
        let mut answers = HashMap::new();
        for topic in response.iter().flat_map(|response| &response.responses) {
            answers.extend(
                topic.partition_responses.iter().map(|p| ((topic.name.as_str(), p.index), p)),
            );
        }
        let reply = |Framed { partition, sequence, .. }| {
            let reply = match (&response, answers.get(&(&*partition.topic, partition.partition))) {
                (Err(error), _) => Err(error.clone()),
                (_, Some(answer)) => judge(&partition, answer),
                (_, None) => {
                    Err(Error::transient(format!("the broker did not answer for {partition}")))
                }
            };
            (partition, sequence, reply)
        };
        batches.into_iter().map(reply).collect()
    }
}

/// One batch, and the offset that it was stored at.
pub(super) async fn produce_at(
    link: &Link,
    transactional_id: Option<TransactionalId>,
    timeout: Duration,
    mut batch: Framed,
) -> Result<(Reply, i64)> {
    let request = request(transactional_id, timeout, std::slice::from_mut(&mut batch));
    let response = link.call(request, Duration::ZERO).await?;
    let answer = response.responses.first().and_then(|topic| topic.partition_responses.first());
    let answer = answer.ok_or_else(|| Error::transient("the broker did not answer"))?;
    Ok((judge(&batch.partition, answer)?, answer.base_offset))
}

fn request(
    transactional_id: Option<TransactionalId>,
    timeout: Duration,
    batches: &mut [Framed],
) -> ProduceRequest {
    let topics = batches.chunk_by_mut(|a, b| a.partition.topic == b.partition.topic).map(|run| {
        let name = topic_name(&run[0].partition.topic);
        let partitions = run.iter_mut().map(|batch| {
            PartitionProduceData::default()
                .with_index(batch.partition.partition)
                .with_records(Some(std::mem::take(&mut batch.bytes).into()))
        });
        TopicProduceData::default().with_name(name).with_partition_data(partitions.collect())
    });
    ProduceRequest::default()
        .with_transactional_id(transactional_id)
        .with_acks(ACKS_ALL)
        .with_timeout_ms(timeout.as_millis() as i32)
        .with_topic_data(topics.collect())
}

fn judge(partition: &TopicPartition, answer: &PartitionProduceResponse) -> Result<Reply> {
    match ResponseError::try_from_code(answer.error_code) {
        None | Some(DuplicateSequenceNumber) => Ok(Reply::Stored),
        Some(
            OutOfOrderSequenceNumber
            | UnknownProducerId
            | InvalidProducerEpoch
            | ProducerFenced
            | InvalidTxnState
            | InvalidProducerIdMapping
            | TransactionAbortable,
        ) => Ok(Reply::OutOfSequence),
        Some(error @ (MessageTooLarge | RecordListTooLarge | InvalidRecord | InvalidTimestamp)) => {
            let of_record =
                answer.record_errors.iter().find_map(|e| e.batch_index_error_message.as_ref());
            Ok(Reply::Refused(match (error, of_record.or(answer.error_message.as_ref())) {
                (MessageTooLarge, _) => format!("the broker found it too large ({error})"),
                (_, Some(detail)) => format!("the broker refused it ({error}): {detail}"),
                (_, None) => format!("the broker refused it ({error})"),
            }))
        }
        Some(_) => {
            check(answer.error_code, format_args!("writing to {partition}")).map(|()| Reply::Retry)
        }
    }
}
