//! The API's requests and replies about pipelines. The store keeps `VersionInfo` and `Replay` as they are.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[schema(value_type = String, format = DateTime)]
pub struct Time(pub Timestamp);

impl Time {
    pub fn now() -> Self {
        Self::at_millis(Timestamp::now().as_millisecond())
    }

    pub fn at_millis(millis: i64) -> Self {
        Self(Timestamp::from_millisecond(millis).unwrap_or_default())
    }
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct ErrorReply {
    pub error: String,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Nothing {}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Deploy {
    /// The text of the pipeline file.
    pub pipeline: String,
    /// In Base64: each module and file that the text names, under that path or its bare file name.
    #[serde(default)]
    pub files: BTreeMap<String, String>,
    /// Beats the name in the text.
    pub name: Option<String>,
    /// How many nodes share its partitions. If absent, as before, and 1 at first.
    pub instances: Option<u32>,
    #[serde(default)]
    pub create_topics: bool,
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Rollback {
    /// If absent, the version before the current one.
    pub to: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum PipelineState {
    Starting,
    Running,
    Stopping,
    Paused,
    Failed,
    Suspended,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Pipelines {
    pub pipelines: Vec<Summary>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Summary {
    pub tenant: String,
    pub name: String,
    pub state: PipelineState,
    /// Why it failed, or what it waits for.
    pub error: Option<String>,
    pub version: u32,
    pub deployed_at: Time,
    pub instances: u32,
    /// The instances that run the current version.
    pub running: u32,
    pub records_in_per_sec: f64,
    pub records_out_per_sec: f64,
    pub lag: Option<i64>,
    /// This and the other counts are since each instance came to its node.
    pub records_in: u64,
    pub records_out: u64,
    pub bad_records: u64,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Status {
    #[serde(flatten)]
    pub summary: Summary,
    pub group: String,
    /// Newest first.
    pub versions: Vec<VersionInfo>,
    pub nodes: Vec<InstanceStatus>,
    pub partitions: Vec<PartitionPosition>,
    /// Newest first.
    pub replays: Vec<Replay>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct VersionInfo {
    pub version: u32,
    pub deployed_at: Time,
    pub source: String,
    pub sink: String,
    pub dead_letter_topic: Option<String>,
    pub delivery: String,
    pub modules: Vec<ModuleInfo>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ModuleInfo {
    pub name: String,
    pub sha256: String,
    pub size: usize,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct InstanceStatus {
    pub node: String,
    pub state: PipelineState,
    pub version: u32,
    pub restarts: u32,
    pub error: Option<String>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct PartitionPosition {
    pub topic: String,
    pub partition: i32,
    /// The first offset that is not yet delivered.
    pub current: i64,
    pub committed: i64,
    pub end: i64,
    pub lag: i64,
    pub node: Option<String>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct History {
    pub step_seconds: i64,
    /// Oldest first.
    pub points: Vec<HistoryPoint>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct HistoryPoint {
    pub time: Time,
    pub records_in_per_sec: f64,
    pub records_out_per_sec: f64,
    pub bad_records_per_sec: f64,
    pub bytes_in_per_sec: f64,
    pub lag: i64,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Logs {
    /// Oldest first.
    pub lines: Vec<LogLine>,
    /// Give it as `after` to get the lines that follow.
    pub cursor: i64,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct LogLine {
    pub time: Time,
    pub level: String,
    pub node: String,
    pub message: String,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct DeadLetters {
    /// Newest first.
    pub dead_letters: Vec<DeadLetter>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct DeadLetter {
    /// This and the place are the source record's.
    pub time: Time,
    pub topic: String,
    pub partition: i32,
    pub offset: i64,
    pub stage: String,
    pub module: String,
    pub error: String,
    pub stack_trace: Option<String>,
    /// As text, cut at 4 KiB.
    pub key: Option<String>,
    pub value: Option<String>,
    pub value_bytes: usize,
}

/// What to replay: from `start`, or the dead letters.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Range {
    pub start: Option<String>,
    /// If absent, `latest`.
    pub stop: Option<String>,
    /// If absent, the file's, or else UTC.
    pub timezone: Option<String>,
    /// A topic to write in place of the sink.
    pub to: Option<String>,
    pub dead_letters: bool,
}

#[derive(Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct StartReplay {
    #[serde(flatten)]
    pub range: Range,
    /// Repeat a replay that has finished.
    pub again: bool,
    /// Write old values to the pipeline's compacted sink.
    pub allow_stale: bool,
}

#[derive(Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct DryRun {
    #[serde(flatten)]
    pub range: Range,
    /// 20 if absent, and 1,000 at most.
    pub limit: Option<usize>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct DryRunRecords {
    /// In the form that `run` prints.
    #[schema(value_type = Vec<Object>)]
    pub records: Vec<Box<serde_json::value::RawValue>>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct StartedReplay {
    /// Absent if this replay has finished before.
    pub replay: Option<Replay>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Replays {
    /// Newest first.
    pub replays: Vec<Replay>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Replay {
    pub id: u32,
    pub state: ReplayState,
    pub error: Option<String>,
    pub version: u32,
    #[serde(flatten)]
    pub range: Range,
    pub started_at: Time,
    pub ended_at: Option<Time>,
    pub offsets: i64,
    pub offsets_done: i64,
    pub records_in: u64,
    pub records_out: u64,
    pub bad_records: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum ReplayState {
    Running,
    Finished,
    Failed,
    Cancelled,
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Reset {
    /// If absent, the file's start.
    pub start: Option<String>,
    pub timezone: Option<String>,
}
