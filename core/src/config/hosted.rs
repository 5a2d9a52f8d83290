//! A tenant's pipeline file. It is read from memory and can name nothing of the server's: no path,
//! variable, broker, registry or group, and only a few client properties.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use bytes::Bytes;
use jiff::{Timestamp, tz::TimeZone};
use secrecy::SecretString;

use super::{
    Connection, Environment, FilePositions, Flags, Grants, Pipeline, SchemaRegistry,
    document::Document,
    error::{ConfigError, Result},
    properties::{Properties, Side},
    registry::schema_registry,
    stages,
};
use crate::{position::Position, spelling::quoted};

/// What messages call the file.
const FILE_NAME: &str = "pipeline.toml";
const MAX_TEXT_BYTES: usize = 256 << 10;
const MAX_SETTING_BYTES: usize = 32 << 20;
const MAX_STAGES: usize = 16;
const MAX_ROUTES: usize = 100;
/// A stop waits for the record in hand.
const MAX_TIMEOUT: Duration = Duration::from_secs(10);
/// Shorter intervals would let one tenant keep the brokers busy.
const MIN_DISCOVERY_INTERVAL: Duration = Duration::from_secs(1);
const MIN_COMMIT_INTERVAL: Duration = Duration::from_millis(10);
/// Unless the operator says otherwise, since most of a server's pipelines are idle most of the time.
/// Neither delays a record.
const HEARTBEAT_MILLIS: &str = "3000";
const IDLE_FETCH: Duration = Duration::from_secs(5);

/// The operator's settings, which every hosted pipeline runs under.
pub struct Host {
    pub connection: Connection,
    /// As [`super::Source::member_properties`].
    pub member_properties: BTreeMap<String, String>,
    pub schema_registry: Option<SchemaRegistry>,
    pub notes: Vec<String>,
    reading: Properties,
    writing: Properties,
}

/// A pipeline file with all that it names.
#[derive(Default)]
pub struct Upload {
    pub tenant: String,
    pub name: String,
    pub text: String,
    /// By their paths as the file writes them.
    pub files: BTreeMap<String, Bytes>,
    pub secrets: BTreeMap<String, SecretString>,
    /// A topic pattern matches only these.
    pub readable: Grants,
}

/// What a pipeline file names outside itself.
#[derive(Debug, Default)]
pub struct Needs {
    pub name: Option<String>,
    pub files: BTreeSet<String>,
    pub secrets: BTreeSet<String>,
    /// What they put into settings, each as often as it is named.
    pub(super) setting_bytes: usize,
}

impl Needs {
    pub fn of(text: &str) -> Result<Self> {
        let (upload, environment) = (Upload { text: text.into(), ..Upload::default() }, nowhere());
        let document = parse(&upload, &environment)?;
        let name = document.text("name")?.map(|name| name.name()).transpose()?;
        stages::needs(&document).map(|needs| Self { name, ..needs })
    }
}

impl Host {
    pub fn load(flags: &Flags, environment: &Environment) -> Result<Self> {
        let (document, mut notes) = (Document::read(None, environment)?, Vec::new());
        let reading = Properties::gather(&document, flags, Side::Source, &mut notes)?;
        let writing = Properties::gather(&document, flags, Side::Sink, &mut notes)?;
        let connection = reading.connection(&mut notes)?;
        let (reading, writing) = (reading.inherited(&mut notes), writing.inherited(&mut notes));
        let member_properties = reading.member(true, &mut notes)?;
        reading.fetch_tuning()?;
        writing.produce_tuning()?;
        notes.sort();
        notes.dedup();
        let schema_registry = schema_registry(&document, flags)?;
        Ok(Self { connection, member_properties, schema_registry, notes, reading, writing })
    }

    /// Of `flags`, only the start, the stop, the zone and the sink count.
    pub fn pipeline(
        &self,
        upload: &Upload,
        flags: &Flags,
        positions: FilePositions,
    ) -> Result<Pipeline> {
        let (environment, namespace) = (nowhere(), format!("{}.", upload.tenant));
        let document = parse(upload, &environment)?;
        if stages::needs(&document)?.setting_bytes > MAX_SETTING_BYTES {
            let limit = MAX_SETTING_BYTES >> 20;
            return Err(ConfigError::at(
                FILE_NAME,
                format_args!("its settings hold more than the limit of {limit} MiB"),
            ));
        }
        let group = document.text("source.group")?.map(|group| group.name()).transpose()?;
        let Flags { start, stop, timezone, to, .. } = flags.clone();
        let flags = Flags {
            name: Some(format!("{namespace}{}", upload.name)),
            group: group.map(|group| namespace.clone() + &group),
            start,
            stop,
            timezone,
            to,
            ..Flags::default()
        };
        let reading = self.reading.tuned_by_tenant(&document, Side::Source)?;
        let writing = self.writing.tuned_by_tenant(&document, Side::Sink)?;
        let mut pipeline =
            Pipeline::read(&document, &flags, positions, (reading, writing), Vec::new())?;
        if self.member_properties.is_empty() {
            let heartbeat = ("heartbeat.interval.ms".into(), HEARTBEAT_MILLIS.into());
            pipeline.source.member_properties.extend([heartbeat]);
        }
        if self.reading.get("fetch.wait.max.ms").is_none() && pipeline.source.tuning.min_bytes == 1
        {
            pipeline.source.tuning.max_wait = IDLE_FETCH;
        }
        pipeline.notes.retain(|note| note.starts_with(FILE_NAME));
        pipeline.source.connection = self.connection.clone();
        pipeline.sink.connection = self.connection.clone();
        check_bounds(&pipeline, &namespace).map_err(|cause| ConfigError::at(FILE_NAME, cause))?;
        Ok(pipeline)
    }
}

/// Nodes may stand in different zones, and must all read a file alike.
fn nowhere() -> Environment {
    Environment { variables: BTreeMap::new(), timezone: TimeZone::UTC, now: Timestamp::now() }
}

fn parse<'a>(upload: &'a Upload, environment: &'a Environment) -> Result<Document<'a>> {
    if upload.text.len() > MAX_TEXT_BYTES {
        let limit = MAX_TEXT_BYTES >> 10;
        return Err(ConfigError::at(
            FILE_NAME,
            format_args!("it is over the limit of {limit} KiB"),
        ));
    }
    let text = upload.text.trim_start_matches('\u{feff}');
    let document = Document::parse(text, FILE_NAME.into(), environment, Some(upload))?;
    let refused = [
        ("kafka.brokers", "the server chooses the cluster"),
        ("kafka.properties-file", "the server signs in to the cluster"),
        ("schema-registry", "the server chooses the registry"),
        ("source.stop", "a deployed pipeline runs until it is paused, and `replay` reads a range"),
    ];
    for (key, reason) in refused {
        if let Some(entry) = document.get(key) {
            return Err(entry.error(format_args!("{reason}; remove it")));
        }
    }
    Ok(document)
}

fn check_bounds(pipeline: &Pipeline, namespace: &str) -> Result<(), String> {
    let Pipeline { source, sink, stages, limits, .. } = pipeline;
    for position in source.stop.iter().chain([&source.start]) {
        if let Position::Group(group) = position
            && !group.starts_with(namespace)
        {
            let group = quoted(group);
            return Err(format!(
                "group {group} is not this tenant's, which begin with {namespace}"
            ));
        }
    }
    let group = source.group.as_ref().and_then(|it| it.strip_prefix(namespace)).unwrap_or_default();
    Err(if sink.routes[0].topic.is_none() {
        "a deployed pipeline has no stdout: give topic under [sink]".into()
    } else if group.ends_with(".dead-letters") || group.contains(".replay.") {
        format!("the group {} may be a replay's; choose another name or group", quoted(group))
    } else if stages.len() > MAX_STAGES {
        format!("a deployed pipeline may have at most {MAX_STAGES} modules")
    } else if sink.routes.len() > MAX_ROUTES + 1 {
        format!("a deployed pipeline may have at most {MAX_ROUTES} routes")
    } else if limits.timeout > MAX_TIMEOUT {
        format!("timeout may be at most {MAX_TIMEOUT:?} on a server")
    } else if source.discovery_interval.is_some_and(|it| it < MIN_DISCOVERY_INTERVAL) {
        format!("discovery-interval must be 0, or at least {MIN_DISCOVERY_INTERVAL:?} on a server")
    } else if sink.commit_interval < MIN_COMMIT_INTERVAL {
        format!("commit-interval must be at least {MIN_COMMIT_INTERVAL:?} on a server")
    } else {
        return Ok(());
    })
}
