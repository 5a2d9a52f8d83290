//! What a group holds, asked of its coordinator without joining it.

use std::{collections::BTreeMap, sync::Arc};

use kafka_protocol::{
    ResponseError::GroupIdNotFound,
    messages::{offset_fetch_request::OffsetFetchRequestTopic, *},
};
use wasmill_core::{
    TopicPartition,
    progress::{Commit, Commits, Cursor, Stamp, TopicRegister},
};

use super::Admin;
use crate::kafka::{
    Error, Result,
    wire::{
        calls::{Call, check, text, topic_name},
        coordinator::{Coordinator, first_error},
    },
};

#[derive(Default)]
pub struct Stored {
    pub commits: Commits,
    /// By the topic that each is kept on.
    pub registers: BTreeMap<Arc<str>, TopicRegister>,
}

impl Admin {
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
        let topics = partitions.chunk_by(|a, b| a.topic == b.topic).map(|run| {
            OffsetFetchRequestTopic::default()
                .with_name(topic_name(&run[0].topic))
                .with_partition_indexes(run.iter().map(|it| it.partition).collect())
        });
        let topics = topics.collect();
        Ok(self.list_commits(group, Some(topics)).await?.commits)
    }

    async fn list_commits(
        &self,
        group: &str,
        stable: Option<Vec<OffsetFetchRequestTopic>>,
    ) -> Result<Stored> {
        let doing = format!("reading the commits of group {group}");
        let request = OffsetFetchRequest::default()
            .with_group_id(GroupId(text(group)))
            .with_require_stable(stable.is_some())
            .with_topics(stable);
        let reply = self.ask_coordinator(group, &doing, request, |reply| reply.error_code).await?;
        let mut stored = Stored::default();
        for topic in reply.topics {
            let name: Arc<str> = topic.name.as_str().into();
            for found in topic.partitions {
                let partition = TopicPartition::new(name.clone(), found.partition_index);
                check(found.error_code, format_args!("{doing}: {partition}"))?;
                let metadata = found.metadata.unwrap_or_default();
                let (offset, leader_epoch) = (found.committed_offset, found.committed_leader_epoch);
                if offset >= 0 {
                    let stamp =
                        Stamp::from_metadata(metadata.as_bytes()).map_err(Error::permanent)?;
                    let cursor = Cursor { offset, leader_epoch };
                    stored.commits.insert(partition, Commit { cursor, stamp });
                } else if let Some(register) =
                    TopicRegister::from_metadata(metadata.as_bytes()).map_err(Error::permanent)?
                {
                    stored.registers.insert(partition.topic, register);
                }
            }
        }
        Ok(stored)
    }

    /// A listing shows groups of both protocols, which would each need their own description.
    pub async fn has_members(&self, group: &str) -> Result<bool> {
        let (doing, request) = (format!("looking for group {group}"), ListGroupsRequest::default());
        let reply = self.ask_coordinator(group, &doing, request, |reply| reply.error_code).await?;
        Ok(reply.groups.iter().any(|listed| {
            listed.group_id.as_str() == group && !matches!(&*listed.group_state, "Empty" | "Dead")
        }))
    }

    /// Fails, transiently, while the group has members.
    pub async fn delete_group(&self, group: &str) -> Result<()> {
        let doing = format!("deleting group {group}");
        let request = DeleteGroupsRequest::default().with_groups_names(vec![GroupId(text(group))]);
        let code = |reply: &DeleteGroupsResponse| {
            first_error(reply.results.iter().map(|it| it.error_code))
        };
        self.ask_coordinator(group, &doing, request, code).await.map(drop)
    }

    /// A group that does not exist is like one that holds nothing.
    async fn ask_coordinator<C: Call + Clone>(
        &self,
        group: &str,
        doing: &str,
        request: C,
        code: fn(&C::Response) -> i16,
    ) -> Result<C::Response> {
        let coordinator = Coordinator::for_lookups(self.cluster.clone(), group);
        let reply = self.in_time(doing, coordinator.call(&request, code)).await?;
        if code(&reply) != GroupIdNotFound.code() {
            check(code(&reply), doing)?;
        }
        Ok(reply)
    }
}
