//! The topics that a pipeline reads and writes, as they are at one moment.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use wasmill_core::{
    TopicPartition,
    batch::{Destinations, Target},
    config::{OnError, TopicTemplate, Topics},
    position::Purpose,
    progress::{TopicId, TopicRegister},
};

use super::{Context, Error, Result};
use crate::kafka::wire::{Cluster, TopicView};

/// A topic that was created a moment ago may not have reached every broker.
const LOOKS_FOR_A_TOPIC: u32 = 4;
const LOOKS_FOR_A_CREATED_TOPIC: u32 = 100;
const BETWEEN_LOOKS: Duration = Duration::from_millis(100);

type Views = BTreeMap<Arc<str>, Arc<TopicView>>;

#[derive(Clone, Default)]
pub struct Topology {
    /// What is fetched: the pipeline's inputs, or else their dead-letter topics.
    pub sources: Views,
    /// The pipeline's own source topics.
    inputs: Views,
    destinations: BTreeMap<Arc<str>, Destinations>,
    pub targets: BTreeMap<Arc<str>, (TopicId, Target)>,
}

impl Topology {
    /// Finds the topics to read. Those of `previous` stay as they were if they are gone or
    /// recreated: that is a loss, and the driver's to handle.
    pub async fn of_sources(context: &Context, previous: Option<&Self>) -> Result<Self> {
        let (config, cluster) = (&context.setup.config, &context.source.cluster);
        let find = async |names: Vec<Arc<str>>| -> Result<Views> {
            if let Some(tenancy) = &context.setup.tenancy {
                let check = |name: &Arc<str>| tenancy.readable.check("read", name);
                names.iter().try_for_each(check).map_err(Error::refused)?;
            }
            let found = look(cluster, &names, previous.map_or(LOOKS_FOR_A_TOPIC, |_| 1)).await?;
            match names.iter().find(|name| !found.contains_key(*name)) {
                Some(name) if previous.is_none() => Err(Error::refused(format_args!(
                    "topic {name} does not exist. Check its name and the brokers, or create it"
                ))),
                _ => Ok(found),
            }
        };
        let mut inputs = match &config.source.topics {
            Topics::Named(names) => {
                find(names.iter().map(|name| name.as_str().into()).collect()).await?
            }
            pattern => cluster
                .topics(None)
                .await?
                .into_iter()
                .filter(|(name, _)| pattern.contains(name))
                .collect(),
        };
        let mut sources = match config.errors.topic.as_ref().filter(|_| context.setup.dead_letters)
        {
            Some(topic) => {
                find(inputs.keys().map(|input| topic.for_source(input).into()).collect()).await?
            }
            None => inputs.clone(),
        };
        for (name, old) in previous.iter().flat_map(|previous| &previous.sources) {
            if sources.get(name).is_none_or(|new| {
                new.id.contradicts(&old.id) || new.partitions() < old.partitions()
            }) {
                cluster.mark_stale(name);
                sources.insert(name.clone(), old.clone());
            }
        }
        for (name, old) in previous.iter().flat_map(|previous| &previous.inputs) {
            inputs.entry(name.clone()).or_insert_with(|| old.clone());
        }
        Ok(Self { sources, inputs, ..Self::default() })
    }

    pub fn partitions(&self) -> impl Iterator<Item = (TopicPartition, TopicId)> {
        self.sources.iter().flat_map(|(name, view)| {
            (0..view.partitions())
                .map(|partition| (TopicPartition::new(name.clone(), partition), view.id.clone()))
        })
    }

    pub fn register(&self, empty_start: Option<String>) -> TopicRegister {
        let topics = self.sources.iter().map(|(name, view)| (name.to_string(), view.id.clone()));
        TopicRegister { topics: topics.collect(), empty_start }
    }

    pub fn destinations(&self, input: &str) -> Option<&Destinations> {
        self.destinations.get(input)
    }

    pub fn all_destinations(&self) -> impl Iterator<Item = &Destinations> {
        self.destinations.values()
    }

    /// The output topics that do not exist, each with its inputs' partition count.
    /// Refused unless they are to be created.
    pub async fn missing_targets(
        &self,
        context: &Context,
        previous: Option<&Self>,
    ) -> Result<BTreeMap<Arc<str>, i32>> {
        let mut wanted = self.wanted_targets(context)?;
        wanted
            .retain(|name, _| previous.is_none_or(|previous| !previous.targets.contains_key(name)));
        let looks = if context.setup.create_topics { 1 } else { LOOKS_FOR_A_TOPIC };
        let found =
            look(&context.sink.cluster, &Vec::from_iter(wanted.keys().cloned()), looks).await?;
        wanted.retain(|name, _| !found.contains_key(name));
        let creates = context.setup.create_topics && context.setup.purpose != Purpose::Reset;
        if let Some(tenancy) =
            context.setup.tenancy.as_ref().filter(|_| creates && !wanted.is_empty())
        {
            let more = wanted.values().map(|&count| i64::from(count)).sum();
            tenancy.check_room(&context.sink.cluster, more).await?;
        }
        match wanted.keys().next() {
            Some(name) if !context.setup.create_topics => Err(Error::refused(format_args!(
                "output topic {name} does not exist. Create it, or pass --create-topics"
            ))),
            _ => Ok(wanted),
        }
    }

    /// Adds the topics to write, creating them if that was asked for.
    pub async fn with_targets(
        mut self,
        context: &Context,
        previous: Option<&Self>,
    ) -> Result<Self> {
        let missing = self.missing_targets(context, previous).await?;
        if !missing.is_empty() {
            context.sink.admin.create_topics(&missing).await?;
            for (name, partitions) in &missing {
                tracing::info!("created topic {name} with {partitions} partitions");
            }
            look(
                &context.sink.cluster,
                &Vec::from_iter(missing.into_keys()),
                LOOKS_FOR_A_CREATED_TOPIC,
            )
            .await?;
        }
        let names = Vec::from_iter(self.wanted_targets(context)?.into_keys());
        let views = look(&context.sink.cluster, &names, 1).await?;
        let limits = match names.is_empty() {
            true => Ok(BTreeMap::new()),
            false => context.sink.admin.limits(&names).await,
        };
        let limits = limits.inspect_err(|error| tracing::debug!("{error}")).unwrap_or_default();
        for (index, topic) in names.into_iter().enumerate() {
            let old = previous.and_then(|previous| previous.targets.get(&topic));
            let (id, partitions) = match (views.get(&topic), old) {
                (Some(view), _) => (view.id.clone(), view.partitions()),
                (None, Some((id, old))) => (id.clone(), old.partitions),
                (None, None) => {
                    return Err(crate::kafka::Error::Transient(format!(
                        "topic {topic} is not ready"
                    ))
                    .into());
                }
            };
            let mut limits = limits.get(&topic).copied().or(old.map(|(_, old)| old.limits)).unwrap_or_else(|| {
                tracing::warn!("cannot read the settings of topic {topic}, so only the broker checks its limits");
                Default::default()
            });
            let tuning = context.setup.config.sink.tuning;
            limits.max_bytes = limits.max_bytes.min(tuning.message_max_bytes.unwrap_or(usize::MAX));
            self.targets.insert(topic.clone(), (id, Target { index, topic, partitions, limits }));
        }
        for input in self.inputs.keys() {
            let target = |topic: Option<&TopicTemplate>| {
                Some(self.targets.get(&*topic?.for_source(input))?.1.clone())
            };
            let (routes, dead_letters) = templates(context);
            let destinations = Destinations {
                routes: routes.map(target).collect(),
                dead_letters: target(dead_letters),
            };
            self.destinations.insert(input.clone(), destinations);
        }
        Ok(self)
    }

    fn wanted_targets(&self, context: &Context) -> Result<BTreeMap<Arc<str>, i32>> {
        let mut wanted = BTreeMap::<Arc<str>, i32>::new();
        for (input, view) in &self.inputs {
            let (routes, dead_letters) = templates(context);
            for name in routes.chain([dead_letters]).flatten().map(|topic| topic.for_source(input))
            {
                if context.setup.config.source.topics.contains(&name) {
                    return Err(Error::refused(format_args!(
                        "the pipeline would read its own output, topic {name}. Narrow the source, or write elsewhere"
                    )));
                }
                if let Some(tenancy) = &context.setup.tenancy {
                    tenancy.writable.check("write", &name).map_err(Error::refused)?;
                }
                let partitions = wanted.entry(name.into()).or_default();
                *partitions = view.partitions().max(*partitions);
            }
        }
        Ok(wanted)
    }
}

/// The topic of each route and of the dead letters, where they are written to Kafka.
fn templates(
    context: &Context,
) -> (impl Iterator<Item = Option<&TopicTemplate>>, Option<&TopicTemplate>) {
    let (config, writes) = (&context.setup.config, !context.setup.dry_run);
    let routes =
        config.sink.routes.iter().map(move |route| route.topic.as_ref().filter(|_| writes));
    (
        routes,
        config
            .errors
            .topic
            .as_ref()
            .filter(|_| writes && config.errors.on_error == OnError::DeadLetter),
    )
}

/// Looks up to `looks` times, until every topic is found.
async fn look(cluster: &Cluster, names: &[Arc<str>], mut looks: u32) -> Result<Views> {
    while !names.is_empty() {
        let found = cluster.topics(Some(names)).await?;
        looks -= 1;
        if looks == 0 || names.iter().all(|name| found.contains_key(name)) {
            return Ok(found);
        }
        tokio::time::sleep(BETWEEN_LOOKS).await;
    }
    Ok(Views::new())
}
