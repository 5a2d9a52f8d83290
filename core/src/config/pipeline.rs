//! A pipeline's validated settings, with every default filled in.

use std::{collections::BTreeMap, path::PathBuf, time::Duration};

use secrecy::SecretString;

use super::{Connection, FetchTuning, Grants, ProduceTuning};
use crate::position::Position;

#[derive(Clone, Debug)]
pub struct Pipeline {
    pub name: Option<String>,
    pub source: Source,
    /// The deserializer, if there is one, then the transforms in order.
    pub stages: Vec<Stage>,
    pub sink: Sink,
    pub errors: Errors,
    pub schema_registry: Option<SchemaRegistry>,
    pub limits: Limits,
    /// What the user should be told once, such as properties that were ignored.
    pub notes: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Source {
    pub connection: Connection,
    pub topics: Topics,
    /// With none, the run joins no group and stores nothing.
    pub group: Option<String>,
    /// librdkafka properties of the group member alone, such as `session.timeout.ms`.
    pub member_properties: BTreeMap<String, String>,
    pub start: Position,
    pub stop: Option<Position>,
    pub timezone: jiff::tz::TimeZone,
    /// `None` turns discovery off.
    pub discovery_interval: Option<Duration>,
    pub if_no_offset: IfNoOffset,
    pub on_data_loss: OnDataLoss,
    pub tuning: FetchTuning,
}

#[derive(Clone, Debug)]
pub enum Topics {
    /// Sorted, distinct and never empty.
    Named(Vec<String>),
    Pattern {
        /// As the user wrote it.
        text: String,
        /// Anchored at both ends.
        regex: regex::Regex,
        /// What a tenant may read.
        within: Option<Grants>,
    },
}

impl Topics {
    pub fn contains(&self, topic: &str) -> bool {
        match self {
            Self::Named(names) => names.iter().any(|name| name == topic),
            Self::Pattern { regex, within, .. } => {
                within.as_ref().is_none_or(|grants| grants.allow(topic)) && regex.is_match(topic)
            }
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum IfNoOffset {
    #[default]
    Earliest,
    Latest,
    Fail,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OnDataLoss {
    #[default]
    Fail,
    Continue,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StageKind {
    Deserializer,
    Transform,
}

#[derive(Clone, Debug)]
pub struct Stage {
    pub kind: StageKind,
    pub module: PathBuf,
    /// As the module gets them, files already read. May hold secrets.
    pub settings: BTreeMap<String, SecretString>,
}

#[derive(Clone, Debug)]
pub struct Sink {
    pub connection: Connection,
    /// Never empty. Entry 0, named "", is the sink itself.
    pub routes: Vec<Route>,
    pub delivery: Delivery,
    pub commit_interval: Duration,
    pub provenance: bool,
    pub tuning: ProduceTuning,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Route {
    pub name: String,
    /// `None` is stdout.
    pub topic: Option<TopicTemplate>,
}

/// A topic name in which `{topic}` stands for the source topic.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TopicTemplate(pub String);

impl TopicTemplate {
    /// Whether it names one topic, whatever the source.
    pub fn is_fixed(&self) -> bool {
        !self.0.contains("{topic}")
    }

    pub fn for_source(&self, source_topic: &str) -> String {
        self.0.replace("{topic}", source_topic)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Delivery {
    #[default]
    AtLeastOnce,
    /// Implies a group, and a topic on every route.
    ExactlyOnce,
}

#[derive(Clone, Debug)]
pub struct Errors {
    /// Always set under [`OnError::DeadLetter`].
    pub topic: Option<TopicTemplate>,
    pub on_error: OnError,
    /// 0 is no limit.
    pub max_consecutive: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnError {
    Fail,
    DeadLetter,
    Skip,
}

#[derive(Clone, Debug)]
pub struct SchemaRegistry {
    /// Holds no user name or password.
    pub url: String,
    pub username: Option<String>,
    pub password: Option<SecretString>,
    pub ca_file: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// For each module instance.
    pub memory_bytes: u64,
    /// For one record.
    pub timeout: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self { memory_bytes: 128 << 20, timeout: Duration::from_secs(5) }
    }
}
