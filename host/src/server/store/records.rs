//! What the store holds. A change to these types is a change of the stored format.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use wasmill_core::config::Grants;

use crate::server::api::{Replay, ReplayState, Time, VersionInfo};

const FORMAT: u32 = 1;
/// The versions of a pipeline that can be rolled back to, with the newest.
const KEPT_VERSIONS: usize = 5;
const KEPT_REPLAYS: usize = 10;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tenant {
    pub name: String,
    pub created_at: Time,
    pub standing: Standing,
    pub token_sha256: String,
    pub read: Grants,
    pub write: Grants,
    pub quotas: Quotas,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Standing {
    Active,
    Suspended,
    /// Kept so that its name, and with it its topics and groups, never goes to another.
    Removed,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Quotas {
    pub max_pipelines: u32,
    pub max_memory: u64,
    pub max_cpu: f64,
    pub max_bytes_per_sec: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Secret {
    pub sealed: String,
    pub set_at: Time,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pipeline {
    /// A pipeline that is deleted and deployed again has a new one.
    pub id: String,
    pub paused: bool,
    pub instances: u32,
    /// Raised to have a failed pipeline start again.
    pub launch: u32,
    /// The number of one of `versions`.
    pub current: u32,
    /// Oldest first.
    pub versions: Vec<Version>,
    /// Oldest first.
    pub replays: Vec<Replay>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Version {
    pub info: VersionInfo,
    pub text: Blob,
    /// By their paths in the text.
    pub files: BTreeMap<String, Blob>,
    pub secrets: BTreeSet<String>,
    pub group: String,
    /// What one copy of each module may take.
    pub memory: u64,
    pub create_topics: bool,
}

/// A file in the topic of files. It belongs to one pipeline.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Blob {
    pub id: String,
    pub sha256: String,
    pub size: usize,
    /// None of its chunks lies before this offset.
    pub from: i64,
}

impl Pipeline {
    pub fn version(&self, number: u32) -> Option<&Version> {
        self.versions.iter().find(|version| version.info.version == number)
    }

    pub fn current(&self) -> &Version {
        self.version(self.current).expect("the current version is kept")
    }

    pub fn running_replays(&self) -> impl Iterator<Item = &Replay> {
        self.replays.iter().filter(|replay| replay.state == ReplayState::Running)
    }

    pub fn blobs(&self) -> impl Iterator<Item = &Blob> {
        self.versions.iter().flat_map(|version| version.files.values().chain([&version.text]))
    }

    /// Forgets the oldest versions and replays that nothing needs.
    pub fn trim(&mut self) {
        let needed = self.running_replays().map(|replay| replay.version).chain([self.current]);
        let (needed, mut left) = (Vec::from_iter(needed), self.versions.len() + 1);
        self.versions.retain(|version| {
            left -= 1;
            left <= KEPT_VERSIONS || needed.contains(&version.info.version)
        });
        let mut left = self.replays.len() + 1;
        self.replays.retain(|replay| {
            left -= 1;
            left <= KEPT_REPLAYS || replay.state == ReplayState::Running
        });
    }
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    wasmill: u32,
    #[serde(flatten)]
    value: T,
}

/// JSON whose field `wasmill` is the format's version.
pub fn encode(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(&Versioned { wasmill: FORMAT, value }).expect("keys are strings")
}

pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, String> {
    #[derive(Deserialize)]
    struct Format {
        wasmill: u32,
    }
    match serde_json::from_slice(bytes).map_err(|error| error.to_string())? {
        Format { wasmill: FORMAT } => serde_json::from_slice(bytes).map_err(|it| it.to_string()),
        Format { wasmill } => Err(format!(
            "it has format {wasmill}, and this wasmill knows format {FORMAT}. Upgrade wasmill"
        )),
    }
}
