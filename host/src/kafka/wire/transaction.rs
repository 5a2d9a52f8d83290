//! The calls that give a producer its id, and that begin and commit its transactions.
//!
//! There is no abort: a new epoch ends the open transaction, and fences whatever is still under way.

use std::{sync::Arc, time::Duration};

use kafka_protocol::{
    ResponseError,
    messages::{
        add_partitions_to_txn_request::AddPartitionsToTxnTopic,
        txn_offset_commit_request::{TxnOffsetCommitRequestPartition, TxnOffsetCommitRequestTopic},
        *,
    },
};
use wasmill_core::{TopicPartition, progress::Commits};

use super::{
    Cluster,
    calls::{check, text, topic_name},
    coordinator::{Coordinator, first_error},
};
use crate::kafka::{Error, MemberIdentity, Result};

/// How long a commit waits for a rebalance to give the member its new generation.
const GENERATION_TRIES: u32 = 100;
const GENERATION_WAIT: Duration = Duration::from_millis(20);

#[derive(Clone, Copy)]
pub(super) struct Session {
    pub id: ProducerId,
    pub epoch: i16,
}

pub struct GroupCommit {
    pub commits: Commits,
    /// The member's identity at this moment. A member gets a new one only after it has been told
    /// which partitions it lost, and by then this commit has been dropped.
    pub member: Arc<dyn Fn() -> Option<MemberIdentity> + Send + Sync>,
}

#[derive(Clone)]
pub(super) struct Transactions {
    own: Coordinator,
    group: Coordinator,
    timeout: Duration,
}

fn init_request() -> InitProducerIdRequest {
    InitProducerIdRequest::default()
        .with_transactional_id(None)
        .with_transaction_timeout_ms(i32::MAX)
}

fn session(reply: InitProducerIdResponse) -> Result<Session> {
    check(reply.error_code, "getting a producer id")?;
    Ok(Session { id: reply.producer_id, epoch: reply.producer_epoch })
}

pub(super) async fn idempotent_session(cluster: &Cluster) -> Result<Session> {
    session(cluster.call_any(init_request()).await?)
}

impl Transactions {
    /// The id is random, since it is the group that fences an outdated instance.
    pub fn new(cluster: &Cluster, group: &str, timeout: Duration) -> Self {
        Self::with_id(cluster, &format!("{group}.{:032x}", fastrand::u128(..)), group, timeout)
    }

    pub fn with_id(cluster: &Cluster, id: &str, group: &str, timeout: Duration) -> Self {
        let own = Coordinator::of_transaction(cluster.clone(), id);
        Self { own, group: Coordinator::of_group(cluster.clone(), group), timeout }
    }

    pub fn id(&self) -> TransactionalId {
        TransactionalId(self.own.key.clone())
    }

    pub async fn new_session(&self) -> Result<Session> {
        let request = init_request()
            .with_transactional_id(Some(self.id()))
            .with_transaction_timeout_ms(self.timeout.as_millis() as i32);
        session(self.own.call(&request, |reply| reply.error_code).await?)
    }

    /// `partitions` are sorted.
    pub async fn enrol(&self, session: Session, partitions: &[TopicPartition]) -> Result<()> {
        let topics = partitions.chunk_by(|a, b| a.topic == b.topic).map(|run| {
            AddPartitionsToTxnTopic::default()
                .with_name(topic_name(&run[0].topic))
                .with_partitions(run.iter().map(|partition| partition.partition).collect())
        });
        let request = AddPartitionsToTxnRequest::default()
            .with_v3_and_below_transactional_id(self.id())
            .with_v3_and_below_producer_id(session.id)
            .with_v3_and_below_producer_epoch(session.epoch)
            .with_v3_and_below_topics(topics.collect());
        let code = |reply: &AddPartitionsToTxnResponse| {
            let results = reply.results_by_topic_v3_and_below.iter();
            first_error(
                results
                    .flat_map(|topic| &topic.results_by_partition)
                    .map(|p| p.partition_error_code),
            )
        };
        check(code(&self.own.call(&request, code).await?), "adding partitions to the transaction")
    }

    pub async fn commit(&self, session: Session, commit: GroupCommit) -> Result<()> {
        if !commit.commits.is_empty() {
            let request = AddOffsetsToTxnRequest::default()
                .with_transactional_id(self.id())
                .with_producer_id(session.id)
                .with_producer_epoch(session.epoch)
                .with_group_id(GroupId(self.group.key.clone()));
            let reply = self.own.call(&request, |reply| reply.error_code).await?;
            check(reply.error_code, "adding the group to the transaction")?;
            self.send_offsets(session, commit).await?;
        }
        let request = EndTxnRequest::default()
            .with_transactional_id(self.id())
            .with_producer_id(session.id)
            .with_producer_epoch(session.epoch)
            .with_committed(true);
        let reply = self.own.call(&request, |reply| reply.error_code).await?;
        check(reply.error_code, "committing the transaction")
    }

    async fn send_offsets(&self, session: Session, commit: GroupCommit) -> Result<()> {
        let commits = Vec::from_iter(&commit.commits);
        let topics = commits.chunk_by(|a, b| a.0.topic == b.0.topic).map(|run| {
            let partitions = run.iter().map(|(partition, commit)| {
                TxnOffsetCommitRequestPartition::default()
                    .with_partition_index(partition.partition)
                    .with_committed_offset(commit.cursor.offset)
                    .with_committed_leader_epoch(commit.cursor.leader_epoch)
                    .with_committed_metadata(
                        commit.stamp.as_ref().map(|stamp| text(&stamp.to_metadata())),
                    )
            });
            TxnOffsetCommitRequestTopic::default()
                .with_name(topic_name(&run[0].0.topic))
                .with_partitions(partitions.collect())
        });
        let mut request = TxnOffsetCommitRequest::default()
            .with_transactional_id(self.id())
            .with_group_id(GroupId(self.group.key.clone()))
            .with_producer_id(session.id)
            .with_producer_epoch(session.epoch)
            .with_topics(topics.collect());
        let read_code = |reply: &TxnOffsetCommitResponse| {
            first_error(
                reply.topics.iter().flat_map(|topic| &topic.partitions).map(|p| p.error_code),
            )
        };
        let mut code = 0;
        for _ in 0..GENERATION_TRIES {
            // A broker would take a commit that names no member, and fence nobody.
            let member =
                (commit.member)().ok_or_else(|| Error::transient("no longer in the group"))?;
            request.member_id = text(&member.member_id);
            request.generation_id_or_member_epoch = member.generation;
            request.group_instance_id = member.instance_id.as_deref().map(text);
            code = read_code(&self.group.call(&request, read_code).await?);
            if code != ResponseError::IllegalGeneration.code() {
                break;
            }
            tokio::time::sleep(GENERATION_WAIT).await;
        }
        check(code, format_args!("committing offsets in group {}", self.group.key))
    }
}
