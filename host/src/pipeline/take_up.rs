//! Finds where to start reading partitions that were just assigned, storing the first start if
//! that falls to this instance.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, Mutex},
};

use wasmill_core::{
    TopicPartition,
    position::{Facts, Log, Plan, Purpose, Start, resume},
    progress::{Commits, TopicId},
};

use super::{Context, Error, Result};
use crate::kafka::{self, control::Member, retry};

pub struct TakeUp {
    pub context: Arc<Context>,
    pub member: Option<Member>,
    pub partitions: BTreeMap<TopicPartition, TopicId>,
    /// What the launch found, until a sealed first start has been seen.
    pub unsealed: Option<Arc<Facts>>,
    pub trouble: Arc<Mutex<Option<String>>>,
}

pub struct TakenUp {
    pub starts: BTreeMap<TopicPartition, (Start, Log)>,
    /// All of the group's.
    pub commits: Commits,
    /// The first start as it was stored, perhaps by another instance.
    pub sealed: Option<Plan>,
}

impl TakeUp {
    pub async fn run(self) -> Result<TakenUp> {
        let note = |error: Error| *self.trouble.lock().unwrap() = Some(error.to_string());
        retry(self.context.source.cluster.backoff(), note, || self.attempt()).await
    }

    async fn attempt(&self) -> Result<TakenUp> {
        let (mut commits, mut sealed) = (Commits::new(), None);
        if let (Some(member), Some(group)) = (&self.member, self.context.setup.joined_group()) {
            let admin = &self.context.source.admin;
            if let Some(facts) = &self.unsealed {
                sealed = Some(self.seal(member, group, facts).await?);
            }
            commits = admin.stored(group).await?.commits;
            commits.extend(
                admin
                    .stable_commits(group, &Vec::from_iter(self.partitions.keys().cloned()))
                    .await?,
            );
        }
        self.check_topics().await?;
        let logs = self.context.logs(self.partitions.clone()).await?.into_iter();
        let starts = logs.map(|(partition, log)| {
            let start = resume(&partition, &log, &commits);
            (partition, (start, log))
        });
        Ok(TakenUp { starts: starts.collect(), commits, sealed })
    }

    async fn seal(&self, member: &Member, group: &str, at_launch: &Facts) -> Result<Plan> {
        let (request, mut facts) = (&self.context.request, at_launch.clone());
        loop {
            facts.commits = self.context.source.admin.stored(group).await?.commits;
            let plan = request.plan(&facts)?;
            let Some(founder) = plan.founder().filter(|_| !plan.sealed) else { return Ok(plan) };
            if !self.partitions.contains_key(founder) {
                return Err(kafka::Error::Transient(format!(
                    "the owner of {founder} has yet to store the start"
                ))
                .into());
            }
            member
                .commit(plan.founding_step(&facts.commits, request.purpose == Purpose::Replay))
                .await?;
        }
    }

    /// The group can know of a partition before this instance does, or of a topic that is gone.
    async fn check_topics(&self) -> kafka::Result<()> {
        let names =
            BTreeSet::from_iter(self.partitions.keys().map(|partition| partition.topic.clone()));
        let views = self.context.source.cluster.topics(Some(&Vec::from_iter(names))).await?;
        for (partition, id) in &self.partitions {
            let view = views.get(&partition.topic);
            if view.is_none_or(|view| {
                view.id.contradicts(id) || partition.partition >= view.partitions()
            }) {
                return Err(kafka::Error::Transient(format!(
                    "the cluster does not show {partition}"
                )));
            }
        }
        Ok(())
    }
}
