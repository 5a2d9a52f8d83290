//! Stores a group's [`TopicRegister`]. librdkafka sends no commit that has no offset.

use kafka_protocol::messages::{
    GroupId, OffsetCommitRequest, OffsetCommitResponse,
    offset_commit_request::{OffsetCommitRequestPartition, OffsetCommitRequestTopic},
};
use wasmill_core::progress::TopicRegister;

use super::{
    Cluster,
    calls::{check, text, topic_name},
    coordinator::{Coordinator, first_error},
};
use crate::kafka::{MemberIdentity, Result};

/// Commits it on partition 0 of `topic`. With no `member`, the group must be empty.
pub async fn store_register(
    cluster: &Cluster,
    group: &str,
    member: Option<MemberIdentity>,
    topic: &str,
    register: &TopicRegister,
) -> Result<()> {
    let partition = OffsetCommitRequestPartition::default()
        .with_committed_offset(-1)
        .with_committed_metadata(Some(text(&register.to_metadata())));
    let commit = OffsetCommitRequestTopic::default()
        .with_name(topic_name(topic))
        .with_partitions(vec![partition]);
    let mut request = OffsetCommitRequest::default()
        .with_group_id(GroupId(text(group)))
        .with_topics(vec![commit]);
    if let Some(member) = member {
        request.member_id = text(&member.member_id);
        request.generation_id_or_member_epoch = member.generation;
        request.group_instance_id = member.instance_id.as_deref().map(text);
    }
    let code = |reply: &OffsetCommitResponse| {
        first_error(reply.topics.iter().flat_map(|topic| &topic.partitions).map(|p| p.error_code))
    };
    let reply = Coordinator::of_group(cluster.clone(), group).call(&request, code).await?;
    check(code(&reply), format_args!("committing on topic {topic} in group {group}"))
}
