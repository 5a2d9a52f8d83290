//! A replay's own group, and whether its work is done.

use secrecy::ExposeSecret;
use wasmill_core::{
    config::{Pipeline, Topics},
    position::fingerprint,
};

use super::{Error, Result, Survey};
use crate::sandbox::Program;

/// The same pipeline, modules, settings and range give the same group on every machine.
pub fn replay_group(config: &Pipeline, program: &Program) -> Option<String> {
    let source = &config.source;
    let topics = match &source.topics {
        Topics::Named(names) => names.join(","),
        Topics::Pattern { text, .. } => format!("/{text}/"),
    };
    let stop = source.stop.as_ref().map(|stop| stop.canonical()).unwrap_or_default();
    let mut parts = vec![topics, source.start.canonical(), stop, program_hash(program)];
    for (index, stage) in config.stages.iter().enumerate() {
        parts.extend(
            stage
                .settings
                .iter()
                .map(|(key, value)| format!("{index}.{key}={}", value.expose_secret())),
        );
    }
    for route in &config.sink.routes {
        parts.push(format!("{}>{}", route.name, route.topic.as_ref().map_or("", |topic| &topic.0)));
    }
    Some(format!("{}.replay.{}", source.group.as_ref()?, fingerprint(parts)))
}

/// Names the modules' code, in order.
pub(super) fn program_hash(program: &Program) -> String {
    fingerprint(program.modules().iter().map(|module| module.sha256))
}

impl Survey {
    /// Whether an earlier launch has delivered the whole range.
    pub fn is_finished(&self) -> bool {
        let mut partitions = self.plan.partitions.values();
        self.plan.sealed
            && partitions
                .all(|planned| planned.stop.is_some_and(|stop| planned.start.cursor.offset >= stop))
    }

    /// Forgets a finished replay, and plans it anew.
    pub async fn again(self) -> Result<Self> {
        let context = &self.context;
        let once = || async {
            let survey = Self::take(context).await?;
            // Another machine may have begun it again already.
            let Some(group) = context.setup.joined_group().filter(|_| survey.is_finished()) else {
                return Ok(survey);
            };
            context.source.admin()?.delete_group(group).await?;
            Self::take(context).await
        };
        context.at_launch(once).await
    }

    /// Refuses to write old values over newer ones in a compacted topic.
    pub async fn refuse_compacted_outputs(&self) -> Result<()> {
        let context = &self.context;
        let topology =
            context.at_launch(|| self.topology.clone().with_targets(context, None)).await?;
        let routes = topology
            .all_destinations()
            .flat_map(|destinations| destinations.routes.iter().flatten());
        match routes.into_iter().find(|target| target.limits.compacted) {
            None => Ok(()),
            Some(target) => Err(Error::refused(format_args!(
                "topic {} is compacted, so a replay would bring back old values over newer ones. \
                 Write elsewhere with --to, or pass --allow-stale",
                target.topic
            ))),
        }
    }
}
