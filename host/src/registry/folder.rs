//! A folder that stands in for a registry.
//!
//! `7.avsc` is schema 7. `7.orders-value.avsc` is also a version of that subject, whose versions
//! count from 1 in the order of their ids. `7.references.json` holds its references.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, bail, ensure};

use super::{Answer, Lookup, Reference, Schema};

#[derive(Default)]
pub struct Folder {
    schemas: BTreeMap<u32, Arc<Schema>>,
    /// The ids of each subject's versions.
    subjects: BTreeMap<String, Vec<u32>>,
}

impl Folder {
    pub fn read(path: &Path) -> anyhow::Result<Self> {
        let list = || fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect();
        let files: std::io::Result<Vec<PathBuf>> = list();
        let mut folder = Self::default();
        for file in
            files.with_context(|| format!("cannot read the schemas in {}", path.display()))?
        {
            folder.add(&file).with_context(|| format!("schema {}", file.display()))?;
        }
        ensure!(
            !folder.schemas.is_empty(),
            "{} holds no schemas: name them by id, as in 1.avsc or 2.proto",
            path.display()
        );
        folder.subjects.values_mut().for_each(|ids| ids.sort_unstable());
        Ok(folder)
    }

    pub fn get(&self, lookup: &Lookup) -> Answer {
        let id = match lookup {
            Lookup::Id(id) => id,
            Lookup::Subject { subject, version: None } => self.subjects.get(subject)?.last()?,
            Lookup::Subject { subject, version: Some(version) } => {
                self.subjects.get(subject)?.get(version.checked_sub(1)? as usize)?
            }
        };
        self.schemas.get(id).cloned()
    }

    fn add(&mut self, file: &Path) -> anyhow::Result<()> {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let Some((stem, extension)) = name.rsplit_once('.') else { return Ok(()) };
        let (id, subject) =
            stem.split_once('.').map_or((stem, None), |(id, rest)| (id, Some(rest)));
        let format = match extension.to_ascii_lowercase().as_str() {
            _ if id.is_empty() => return Ok(()),
            "avsc" => "AVRO",
            "proto" => "PROTOBUF",
            "json" if subject != Some("references") => "JSON",
            _ => return Ok(()),
        };
        let Ok(number) = id.parse() else {
            bail!("its name must begin with its id, as in 1.{extension} or 1.SUBJECT.{extension}");
        };
        let references = file.with_file_name(format!("{id}.references.json"));
        let references =
            read_references(&references).with_context(|| references.display().to_string())?;
        let schema =
            Schema { id: number, format: format.into(), text: read_text(file)?, references };
        if let Some(other) = self.schemas.get(&number) {
            ensure!(**other == schema, "another file has the id {number} too");
        }
        self.schemas.insert(number, Arc::new(schema));
        if let Some(subject) = subject {
            self.subjects.entry(subject.into()).or_default().push(number);
        }
        Ok(())
    }
}

fn read_references(file: &Path) -> anyhow::Result<Vec<Reference>> {
    Ok(if file.exists() { serde_json::from_str(&read_text(file)?)? } else { Vec::new() })
}

fn read_text(file: &Path) -> anyhow::Result<String> {
    Ok(fs::read_to_string(file)?.trim_start_matches('\u{FEFF}').to_owned())
}
