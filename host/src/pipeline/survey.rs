//! Gathers the facts that a plan is made from. Changes nothing.

use std::{sync::Arc, time::Duration};

use jiff::Timestamp;
use wasmill_core::{
    config::Topics,
    position::{Facts, Offsets, Plan, Position},
};

use super::{Context, Error, Result, topology::Topology};
use crate::kafka::wire::{Lookup, Stored};

/// A group whose commits are copied must leave them alone for this long.
const STILL_FOR: Duration = Duration::from_secs(2);

pub struct Survey {
    pub context: Arc<Context>,
    pub plan: Plan,
    /// Output topics that a run would create, with their partition counts.
    pub missing_targets: Vec<(Arc<str>, i32)>,
    /// The stop in epoch milliseconds, while it is a time that has not come.
    pub future_stop: Option<i64>,
    pub(super) facts: Facts,
    pub(super) topology: Topology,
}

impl Survey {
    pub async fn take(context: &Arc<Context>) -> Result<Self> {
        let now = Timestamp::now();
        context.at_launch(|| Self::try_take(context, now)).await
    }

    /// Why there is nothing to read, if a pattern matches no topic.
    pub fn unmatched_pattern(&self) -> Option<String> {
        let Topics::Pattern { text, .. } = &self.context.setup.config.source.topics else {
            return None;
        };
        let explain =
            || format!("no topic matches the pattern {text:?}, which must match a whole name");
        self.topology.sources.is_empty().then(explain)
    }

    async fn try_take(context: &Arc<Context>, now: Timestamp) -> Result<Self> {
        let (setup, request) = (&context.setup, &context.request);
        let topology = Topology::of_sources(context, None).await?;
        let missing_targets = Vec::from_iter(topology.missing_targets(context, None).await?);
        let mut stored = match &setup.group {
            Some(group) => context.source.admin.stored(group).await?,
            None => Stored::default(),
        };
        let register = setup.register_topic().and_then(|topic| stored.registers.remove(topic));
        let mut facts = Facts {
            commits: stored.commits,
            register: register.unwrap_or_default(),
            logs: context.logs(topology.partitions()).await?,
            ..Facts::default()
        };
        facts.register.topics.retain(|name, _| setup.config.source.topics.contains(name));

        if !request.is_sealed(&facts) {
            facts.start_lookup = look_up(context, &request.start, &facts, now).await?;
            if let Position::Group(group) = &request.start {
                check_still(context, group, &facts).await?;
            }
        }
        let future_stop = request
            .stop
            .as_ref()
            .and_then(|stop| stop.epoch_millis(now))
            .filter(|&stop| stop > now.as_millisecond());
        if let (Some(stop), None) = (&request.stop, future_stop) {
            facts.stop_lookup = Some(look_up(context, stop, &facts, now).await?);
        }
        let plan = request.plan(&facts)?;
        let survey =
            Self { context: context.clone(), plan, missing_targets, future_stop, facts, topology };
        match survey.unmatched_pattern() {
            Some(unmatched) if request.stop.is_some() => Err(Error::refused(unmatched)),
            _ => Ok(survey),
        }
    }
}

async fn look_up(
    context: &Context,
    position: &Position,
    facts: &Facts,
    now: Timestamp,
) -> Result<Offsets> {
    if let Some(millis) = position.epoch_millis(now) {
        let partitions = Vec::from_iter(facts.logs.keys().cloned());
        return Ok(context.source.admin.offsets(&partitions, Lookup::Time(millis)).await?);
    }
    match (position, &context.setup.config.source.group) {
        (Position::Group(group), _) | (Position::GroupOffsets, Some(group)) => {
            commits_of(context, group, facts).await
        }
        _ => Ok(Offsets::new()),
    }
}

async fn commits_of(context: &Context, group: &str, facts: &Facts) -> Result<Offsets> {
    let commits = context.source.admin.stored(group).await?.commits.into_iter();
    let read = commits.filter(|(partition, _)| facts.logs.contains_key(partition));
    Ok(read.map(|(partition, commit)| (partition, commit.cursor.offset)).collect())
}

/// Flink commits without joining its group, so having no members is not enough.
async fn check_still(context: &Context, group: &str, facts: &Facts) -> Result<()> {
    if facts.start_lookup.len() < facts.logs.len() {
        // The plan refuses it, and names what is missing.
        return Ok(());
    }
    let sign = if context.source.admin.has_members(group).await? {
        "it has members"
    } else {
        tokio::time::sleep(STILL_FOR).await;
        if commits_of(context, group, facts).await? == facts.start_lookup {
            return Ok(());
        }
        "its commits are changing"
    };
    Err(Error::refused(format_args!(
        "group {group} is still moving: {sign}. Stop its consumers, then start this pipeline"
    )))
}
