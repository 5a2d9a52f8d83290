use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, anyhow, ensure};
use serde::{Deserialize, Deserializer};

use super::{Schema, by_id, by_version, require};
use crate::Result;

/// A topic that uses more schemas than this costs time, not memory.
const MAX_CACHED: usize = 256;
/// Bounds the work and the stack that one schema's references can take.
const MAX_REFERENCES: usize = 1000;

/// What a module makes of a schema.
pub trait Compiled: Sized {
    /// The registry's word: `AVRO`, `PROTOBUF` or `JSON`.
    const FORMAT: &str;

    /// `references` holds all that the schema refers to, at any depth, by the name it is imported
    /// under. Each comes after those that it needs.
    fn compile(schema: &Schema, references: &[(String, Schema)]) -> Result<Self>;
}

/// Compiles each schema once.
///
/// Keep it in your settings under `#[serde(flatten)]`, and a pipeline with no registry stops at
/// its start.
pub struct Cache<T>(BTreeMap<u32, Result<T, String>>);

impl<T> Cache<T> {
    /// Fails if the pipeline has no registry.
    pub fn new() -> Result<Self> {
        require().map(|()| Self(BTreeMap::new()))
    }
}

impl<'de, T> Deserialize<'de> for Cache<T> {
    fn deserialize<D: Deserializer<'de>>(_: D) -> Result<Self, D::Error> {
        Self::new().map_err(serde::de::Error::custom)
    }
}

impl<T: Compiled> Cache<T> {
    /// The compiled form of the schema with this id.
    #[inline]
    pub fn get(&mut self, id: u32) -> Result<&T> {
        if !self.0.contains_key(&id) {
            self.load(id)?;
        }
        self.0[&id].as_ref().map_err(|reason| anyhow!("schema {id}: {reason}"))
    }

    /// What the registry lacks is asked for again; what does not compile is not tried again.
    #[cold]
    fn load(&mut self, id: u32) -> Result {
        let schema = by_id(id)?;
        let mut references = Vec::new();
        let compiled = if schema.format == T::FORMAT {
            gather(&schema, &mut BTreeSet::new(), &mut references)
                .with_context(|| format!("schema {id}"))?;
            T::compile(&schema, &references).map_err(|error| format!("{error:#}"))
        } else {
            Err(format!("it is {}, and this module takes {}", schema.format, T::FORMAT))
        };
        if self.0.len() == MAX_CACHED {
            self.0.pop_first();
        }
        self.0.insert(id, compiled);
        Ok(())
    }
}

fn gather(schema: &Schema, seen: &mut BTreeSet<String>, all: &mut Vec<(String, Schema)>) -> Result {
    for reference in &schema.references {
        if seen.insert(reference.name.clone()) {
            ensure!(seen.len() <= MAX_REFERENCES, "it has over {MAX_REFERENCES} references");
            let found = by_version(&reference.subject, reference.version)?;
            gather(&found, seen, all)?;
            all.push((reference.name.clone(), found));
        }
    }
    Ok(())
}
