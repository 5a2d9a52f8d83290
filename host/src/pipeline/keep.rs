//! Keeps a stopped pipeline's commits from expiring.

use super::{Context, Result};
use crate::kafka::control::{Member, MemberEvent};

impl Context {
    /// A classic group expires some time after its last member left, and a KIP-848 commit by its own
    /// age. So this joins, and commits again what it is given, which nobody else can move meanwhile.
    pub async fn keep_commits(&self) -> Result<()> {
        let (Some(group), admin) = (self.setup.joined_group(), &self.source.admin) else {
            return Ok(());
        };
        let stored = admin.stored(group).await?;
        let mut topics = Vec::from_iter(stored.commits.keys().map(|partition| &*partition.topic));
        topics.dedup();
        if topics.is_empty() {
            return Ok(());
        }
        let properties = &self.setup.config.source.member_properties;
        let (member, mut events) = Member::new(&self.source.dialer, group, properties, None)?;
        member.subscribe(&topics)?;
        let partitions = loop {
            match events.recv().await {
                Some(MemberEvent::Assigned(partitions)) if !partitions.is_empty() => {
                    break partitions;
                }
                Some(MemberEvent::Failed(error)) => return Err(error.into()),
                Some(_) => {}
                None => return Ok(()),
            }
        };
        member.commit(admin.stable_commits(group, &partitions).await?).await?;
        if let Some(register) = self.setup.register_topic().and_then(|it| stored.registers.get(it))
        {
            self.store_register(member.identity(), register).await?;
        }
        drop(events);
        member.leave().await;
        Ok(())
    }
}
