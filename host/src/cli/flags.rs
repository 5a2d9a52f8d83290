//! The pipeline file and the flags that every command on a pipeline shares.

use std::path::PathBuf;

use wasmill_core::config::{Environment, FilePositions, Flags, Pipeline};

use super::exit::Exit;
use crate::server::api::Range;

// Values stay text here, so that a flag and its key in the file are read by the same rules.
#[derive(Clone, Default, PartialEq, clap::Args)]
#[group(skip)]
pub struct PipelineArgs {
    /// A pipeline file (TOML); any flag beats it
    #[arg(value_name = "FILE")]
    pub file: Option<PathBuf>,
    /// The pipeline's name, which is also its consumer group. With no name or group, nothing is
    /// stored and every run starts afresh
    #[arg(long)]
    name: Option<String>,

    /// Brokers to reach the cluster through, separated by commas
    #[arg(short, long, value_name = "HOST:PORT", help_heading = "Kafka")]
    brokers: Vec<String>,
    /// A file of client properties, in Java's or librdkafka's spelling
    #[arg(short = 'F', long, value_name = "FILE", help_heading = "Kafka")]
    properties_file: Option<String>,
    /// A client property, such as compression.type=zstd (repeatable)
    #[arg(short = 'X', long = "property", value_name = "KEY=VALUE", help_heading = "Kafka")]
    properties: Vec<String>,

    /// A topic to read (repeatable)
    #[arg(short, long = "topic", value_name = "TOPIC", help_heading = "Source")]
    topics: Vec<String>,
    /// Read every topic whose whole name matches this regular expression
    #[arg(long, value_name = "REGEX", help_heading = "Source")]
    topic_pattern: Option<String>,
    /// The consumer group that stores the progress [default: the name]
    #[arg(long, help_heading = "Source")]
    group: Option<String>,
    /// Where to begin: earliest, latest, group-offsets, a time ("2026-07-12 10:30", "2h ago", epoch
    /// milliseconds), group:NAME, or TOPIC:PARTITION:OFFSET,... [default: group-offsets, or
    /// earliest with no group]
    #[arg(long, value_name = "POSITION", help_heading = "Source")]
    pub start: Option<String>,
    /// Where to end, written like --start; the record at the stop is not read
    #[arg(long, value_name = "POSITION", help_heading = "Source")]
    pub stop: Option<String>,
    /// The zone of a time that names none, such as Asia/Shanghai or +08:00 [default: the machine's]
    #[arg(long, value_name = "ZONE", allow_hyphen_values = true, help_heading = "Source")]
    timezone: Option<String>,
    /// How often to look for new partitions and topics; 0 is never [default: 30s]
    #[arg(long, value_name = "DURATION", help_heading = "Source")]
    discovery_interval: Option<String>,
    /// Where group-offsets begins without a commit: earliest, latest or fail [default: earliest]
    #[arg(long, value_name = "CHOICE", help_heading = "Source")]
    if_no_offset: Option<String>,
    /// What to do when records vanish before they are read: fail or continue [default: fail]
    #[arg(long, value_name = "CHOICE", help_heading = "Source")]
    on_data_loss: Option<String>,

    /// The module that turns each record's bytes into records for the transforms
    #[arg(long, value_name = "MODULE", help_heading = "Modules")]
    deserializer: Option<String>,
    /// A module that maps, filters, splits or routes records (repeatable, applied in order)
    #[arg(long = "transform", value_name = "MODULE", help_heading = "Modules")]
    transforms: Vec<String>,
    /// A setting for every module, or for one as NAME:KEY=VALUE (repeatable)
    #[arg(long = "set", value_name = "KEY=VALUE", help_heading = "Modules")]
    settings: Vec<String>,
    /// The schema registry that modules may ask
    #[arg(long, value_name = "URL", help_heading = "Modules")]
    schema_registry: Option<String>,
    /// The most memory for one instance of a module [default: 128MiB]
    #[arg(long, value_name = "SIZE", help_heading = "Modules")]
    memory_limit: Option<String>,
    /// The longest that a module may spend on one record [default: 5s]
    #[arg(long, value_name = "DURATION", help_heading = "Modules")]
    timeout: Option<String>,

    /// The topic to write; {topic} in it stands for the source topic [default: stdout]
    #[arg(long, value_name = "TOPIC", help_heading = "Sink")]
    pub to: Option<String>,
    /// at-least-once or exactly-once [default: at-least-once]
    #[arg(long, value_name = "GUARANTEE", help_heading = "Sink")]
    delivery: Option<String>,
    /// How often progress is committed [default: 1s, or 100ms under exactly-once]
    #[arg(long, value_name = "DURATION", help_heading = "Sink")]
    commit_interval: Option<String>,
    /// The topic that bad records are set aside in
    #[arg(long, value_name = "TOPIC", help_heading = "Sink")]
    dead_letter: Option<String>,
    /// What a bad record does: fail, dead-letter or skip [default: fail, or dead-letter once that
    /// topic is set]
    #[arg(long, value_name = "CHOICE", help_heading = "Sink")]
    on_error: Option<String>,
}

impl PipelineArgs {
    pub fn load(&self) -> Result<Pipeline, Exit> {
        self.load_with(FilePositions::StartAndStop)
    }

    /// For a command to which the file's own start or stop means nothing.
    pub fn load_with(&self, positions: FilePositions) -> Result<Pipeline, Exit> {
        let environment = Environment::of_this_process();
        Pipeline::load(&self.clone().into_flags(), positions, &environment).map_err(Exit::usage)
    }

    /// `None` if any flag is given but those of a range.
    pub fn only_a_range(&self) -> Option<Range> {
        let Self { file, start, stop, timezone, to, .. } = self.clone();
        let kept = Self { file, start, stop, timezone, to, ..Self::default() };
        let is_all = kept == *self;
        let Self { start, stop, timezone, to, .. } = kept;
        is_all.then_some(Range { start, stop, timezone, to, dead_letters: false })
    }

    fn into_flags(self) -> Flags {
        Flags {
            file: self.file,
            name: self.name,
            brokers: self.brokers,
            properties_file: self.properties_file,
            properties: self.properties,
            topics: self.topics,
            topic_pattern: self.topic_pattern,
            group: self.group,
            start: self.start,
            stop: self.stop,
            timezone: self.timezone,
            discovery_interval: self.discovery_interval,
            if_no_offset: self.if_no_offset,
            on_data_loss: self.on_data_loss,
            deserializer: self.deserializer,
            transforms: self.transforms,
            settings: self.settings,
            to: self.to,
            delivery: self.delivery,
            commit_interval: self.commit_interval,
            dead_letter: self.dead_letter,
            on_error: self.on_error,
            schema_registry: self.schema_registry,
            memory_limit: self.memory_limit,
            timeout: self.timeout,
        }
    }
}
