//! Puts the whole pipeline together, and checks its parts against each other.

use std::time::Duration;

use super::{
    Chain, Delivery, Environment, FilePositions, Flags, Pipeline, Route, Sink,
    document::Document,
    error::Result,
    properties::{Properties, Side},
    registry::schema_registry,
    source::source,
    topics,
};

impl Pipeline {
    pub fn load(
        flags: &Flags,
        positions: FilePositions,
        environment: &Environment,
    ) -> Result<Self> {
        let document = Document::read(flags.file.as_deref(), environment)?;
        let mut notes = Vec::new();
        let reading = Properties::gather(&document, flags, Side::Source, &mut notes)?;
        let writing = Properties::gather(&document, flags, Side::Sink, &mut notes)?;
        Self::read(&document, flags, positions, (reading, writing), notes)
    }

    pub(super) fn read(
        document: &Document<'_>,
        flags: &Flags,
        positions: FilePositions,
        (reading, writing): (Properties, Properties),
        mut notes: Vec<String>,
    ) -> Result<Self> {
        let name = document.setting("name", "--name", &flags.name)?;
        let name = name.map(|name| name.name()).transpose()?;
        let topics = topics::inputs(document, flags)?;
        let Chain { stages, routes, errors, limits } = Chain::read(document, flags, Some(&topics))?;
        let source =
            source(document, flags, positions, name.as_deref(), topics, &reading, &mut notes)?;
        let sink = sink(document, flags, routes, source.group.is_some(), &writing, &mut notes)?;
        let schema_registry = schema_registry(document, flags)?;
        // Both sides read the shared properties, and note the same things.
        notes.sort();
        notes.dedup();
        Ok(Self { name, source, stages, sink, errors, schema_registry, limits, notes })
    }
}

fn sink(
    document: &Document<'_>,
    flags: &Flags,
    routes: Vec<Route>,
    has_group: bool,
    properties: &Properties,
    notes: &mut Vec<String>,
) -> Result<Sink> {
    let mut delivery = Delivery::default();
    if let Some(given) = document.setting("sink.delivery", "--delivery", &flags.delivery)? {
        delivery = given.word(&[
            ("at-least-once", Delivery::AtLeastOnce),
            ("exactly-once", Delivery::ExactlyOnce),
        ])?;
        if delivery == Delivery::ExactlyOnce && !has_group {
            return Err(given.error(
                "exactly-once commits to a consumer group: give --name or --group, \
                 or name in the file",
            ));
        }
        if delivery == Delivery::ExactlyOnce && routes[0].topic.is_none() {
            return Err(given.error(
                "exactly-once cannot write to stdout: give --to TOPIC, or topic under [sink]",
            ));
        }
    }
    let transactional = delivery == Delivery::ExactlyOnce;
    let tuning = properties.produce_tuning()?;
    let mut commit_interval = Duration::from_millis(if transactional { 100 } else { 1000 });
    let key = "sink.commit-interval";
    if let Some(given) = document.setting(key, "--commit-interval", &flags.commit_interval)? {
        commit_interval = given.duration(Duration::from_millis(1)..=Duration::from_hours(1))?;
        if transactional && commit_interval * 2 > tuning.transaction_timeout {
            return Err(given.error(format_args!(
                "transactions time out after {}, so commit within half of that, \
                 or raise the property transaction.timeout.ms",
                humantime::format_duration(tuning.transaction_timeout)
            )));
        }
    }
    if !transactional {
        properties.note_ignored(["transaction.timeout.ms"], "delivery is at-least-once", notes);
    }
    let provenance =
        document.text("sink.provenance")?.map_or(Ok(false), |given| given.boolean())?;
    let connection = properties.connection(notes)?;
    Ok(Sink { connection, routes, delivery, commit_interval, provenance, tuning })
}
