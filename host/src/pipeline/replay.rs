//! A replay's own group, and whether its work is done.

use secrecy::ExposeSecret;
use wasmill_core::{
    config::{IfNoOffset, Pipeline, Topics},
    position::{Position, Purpose, fingerprint},
};

use super::{Error, Result, Setup, Survey};
use crate::sandbox::Program;

impl Setup {
    pub fn replay(
        mut config: Pipeline,
        program: &Program,
        dead_letters: bool,
        dry_run: bool,
    ) -> Result<Self> {
        if !dead_letters {
            let group = replay_group(&config, program).filter(|_| !dry_run);
            return Ok(Self { group, dry_run, ..Self::new(config, Purpose::Replay) });
        }
        let (Some(_), Some(group)) = (&config.errors.topic, &config.source.group) else {
            return Err(Error::refused(
                "--dead-letters needs a pipeline with a name and a dead-letter topic (`topic` under [errors], or --dead-letter)",
            ));
        };
        // They are drained like any topic, in a group that remembers which have been sent again.
        let group = Some(format!("{group}.dead-letters"));
        (config.source.start, config.source.if_no_offset) =
            (Position::GroupOffsets, IfNoOffset::Earliest);
        Ok(Self { group, dead_letters, dry_run, ..Self::new(config, Purpose::Run) })
    }
}

/// The same pipeline, modules, settings and range give the same group on every machine.
fn replay_group(config: &Pipeline, program: &Program) -> Option<String> {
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
    /// The survey to run, or `None` if this replay has finished before and is not wanted `again`.
    /// One that `is_guarded` may not write to a compacted topic.
    pub async fn admit_replay(self, again: bool, is_guarded: bool) -> Result<Option<Self>> {
        let Setup { purpose, config: Pipeline { source, .. }, .. } = &self.context.setup;
        let is_finished = *purpose == Purpose::Replay && self.is_finished();
        if is_finished && !again {
            return match source
                .stop
                .iter()
                .chain([&source.start])
                .any(|it| matches!(it, Position::Ago(_)))
            {
                false => Ok(None),
                true => Err(Error::refused(
                    "a replay of this relative range has finished before, when it meant other records. \
                     Pass --again to replay what it means now",
                )),
            };
        }
        if is_guarded {
            self.refuse_compacted_outputs().await?;
        }
        Ok(Some(if is_finished { self.again().await? } else { self }))
    }

    /// Whether an earlier launch has delivered the whole range.
    fn is_finished(&self) -> bool {
        let mut partitions = self.plan.partitions.values();
        self.plan.sealed
            && partitions
                .all(|planned| planned.stop.is_some_and(|stop| planned.start.cursor.offset >= stop))
    }

    /// Forgets a finished replay, and plans it anew.
    async fn again(self) -> Result<Self> {
        let context = &self.context;
        let once = || async {
            let survey = Self::take(context).await?;
            // Another machine may have begun it again already.
            let Some(group) = context.setup.joined_group().filter(|_| survey.is_finished()) else {
                return Ok(survey);
            };
            context.source.admin.delete_group(group).await?;
            Self::take(context).await
        };
        context.at_launch(once).await
    }

    /// Refuses to write old values over newer ones in a compacted topic.
    async fn refuse_compacted_outputs(&self) -> Result<()> {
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
