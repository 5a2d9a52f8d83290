//! Schemas for modules: from a registry that speaks Confluent's REST API, or from a folder.

mod cache;
mod folder;
mod http;
mod turns;

use std::{
    path::Path,
    sync::{Arc, Mutex, MutexGuard},
    time::Instant,
};

use serde::Deserialize;
use wasmill_core::config::{Grants, SchemaRegistry};

use self::{cache::Cache, folder::Folder, http::Client, turns::Turns};

/// Registries keep subjects far shorter. A longer one is unknown without asking.
const MAX_SUBJECT_BYTES: usize = 2048;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Lookup {
    Id(u32),
    /// No version means the latest.
    Subject {
        subject: String,
        version: Option<u32>,
    },
}

#[derive(Debug, PartialEq, Eq)]
pub struct Schema {
    pub id: u32,
    /// AVRO, PROTOBUF or JSON.
    pub format: String,
    pub text: String,
    pub references: Vec<Reference>,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct Reference {
    pub name: String,
    pub subject: String,
    pub version: u32,
}

/// `None` means that the registry has no such schema.
pub type Answer = Option<Arc<Schema>>;

/// Trouble that waiting will not mend, such as a wrong password. It is no record's fault.
#[derive(Debug, thiserror::Error)]
#[error("the schema registry at {url} {problem}")]
pub struct Refused {
    url: String,
    problem: String,
}

/// Cheap to clone; clones share one cache.
#[derive(Clone)]
pub struct Registry(Arc<Source>);

enum Source {
    Folder(Folder),
    Remote(Box<Remote>),
}

struct Remote {
    client: Client,
    /// The topics whose subjects are shown, if not all are.
    visible: Option<Vec<Grants>>,
    cache: Mutex<Cache>,
    turns: Turns,
}

impl Registry {
    /// Checks the settings. Nothing is sent until a module asks for a schema.
    pub fn connect(settings: &SchemaRegistry) -> anyhow::Result<Self> {
        Ok(Self::remote(Client::new(settings)?, None))
    }

    /// The same registry with a cache of its own, in which only the subjects of these topics exist.
    pub fn limited_to(&self, topics: Vec<Grants>) -> Self {
        match &*self.0 {
            Source::Folder(_) => self.clone(),
            Source::Remote(remote) => Self::remote(remote.client.clone(), Some(topics)),
        }
    }

    fn remote(client: Client, visible: Option<Vec<Grants>>) -> Self {
        let remote = Remote { client, visible, cache: Mutex::default(), turns: Turns::default() };
        Self(Arc::new(Source::Remote(Box::new(remote))))
    }

    /// Reads every schema in a folder.
    pub fn from_folder(path: &Path) -> anyhow::Result<Self> {
        Ok(Self(Arc::new(Source::Folder(Folder::read(path)?))))
    }

    /// The answer, if it takes no request.
    pub fn cached(&self, lookup: &Lookup) -> Option<Answer> {
        match (&*self.0, lookup) {
            (Source::Folder(folder), _) => Some(folder.get(lookup)),
            (_, Lookup::Subject { subject, .. }) if subject.len() > MAX_SUBJECT_BYTES => Some(None),
            (Source::Remote(remote), _) => remote.cache().get(lookup, Instant::now()),
        }
    }

    /// Waits for as long as the registry is down, holding no thread.
    pub async fn fetch(&self, lookup: &Lookup) -> Result<Answer, Refused> {
        let remote = match &*self.0 {
            Source::Folder(folder) => return Ok(folder.get(lookup)),
            Source::Remote(remote) => remote,
        };
        let _turn = remote.turns.take(lookup).await;
        if let Some(answer) = self.cached(lookup) {
            return Ok(answer);
        }
        let answer = match remote.shows(lookup).await? {
            true => remote.client.get(lookup).await?.map(Arc::new),
            false => None,
        };
        remote.cache().insert(lookup.clone(), answer.clone(), Instant::now());
        Ok(answer)
    }
}

impl Remote {
    async fn shows(&self, lookup: &Lookup) -> Result<bool, Refused> {
        let Some(visible) = &self.visible else { return Ok(true) };
        let is_shown = |subject: &String| {
            let topic = subject.strip_suffix("-value").or_else(|| subject.strip_suffix("-key"));
            visible.iter().any(|grants| grants.allow(topic.unwrap_or(subject)))
        };
        Ok(match lookup {
            Lookup::Id(id) => self.client.subjects(*id).await?.iter().any(is_shown),
            Lookup::Subject { subject, .. } => is_shown(subject),
        })
    }

    fn cache(&self) -> MutexGuard<'_, Cache> {
        self.cache.lock().expect("nothing panics under the lock")
    }
}
