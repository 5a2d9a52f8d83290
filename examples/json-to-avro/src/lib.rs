//! Turns plain JSON into Avro in a schema registry's wire format. It goes last in a pipeline.

mod encode;
mod logical;
mod wire;

use std::collections::BTreeMap;

use encode::Writer;
use wasmill_sdk::{Error, prelude::*};

#[settings]
struct Settings {
    /// With none, `TOPIC-value` for the topic that each record is bound for.
    subject: Option<String>,
    /// With none, the latest.
    version: Option<u32>,
    #[serde(default)]
    ignore_unknown_fields: bool,
}

#[settings]
#[serde(try_from = "Settings")]
struct Serializer {
    settings: Settings,
    /// The schema of `subject`.
    fixed_id: Option<u32>,
    ids_by_topic: BTreeMap<String, u32>,
    writers: schemas::Cache<Writer>,
}

impl TryFrom<Settings> for Serializer {
    type Error = Error;

    fn try_from(settings: Settings) -> Result<Self> {
        let mut writers = schemas::Cache::new()?;
        let fixed_id = settings.subject.as_ref().map(|it| settings.schema_id(it)).transpose()?;
        // A wrong subject should stop the pipeline, not reject every record.
        fixed_id.map(|id| writers.get(id)).transpose()?;
        Ok(Self { settings, fixed_id, ids_by_topic: BTreeMap::new(), writers })
    }
}

impl Settings {
    fn schema_id(&self, subject: &str) -> Result<u32> {
        let schema = match self.version {
            Some(version) => schemas::by_version(subject, version),
            None => schemas::latest(subject),
        };
        Ok(schema?.id)
    }
}

impl Serializer {
    fn schema_id(&mut self, record: &Record) -> Result<u32> {
        if let Some(id) = self.fixed_id {
            return Ok(id);
        }
        let topic = record.route().topic.as_ref();
        let topic = topic.context("the sink is not a topic, so the setting `subject` is needed")?;
        if let Some(&id) = self.ids_by_topic.get(topic) {
            return Ok(id);
        }
        let id = self.settings.schema_id(&format!("{topic}-value"))?;
        self.ids_by_topic.insert(topic.clone(), id);
        Ok(id)
    }
}

#[transform]
fn serialize(
    value: Json,
    record: &Record,
    out: &mut Output,
    serializer: &mut Serializer,
) -> Result {
    let id = serializer.schema_id(record)?;
    let writer = serializer.writers.get(id)?;
    out.write(|avro| {
        avro.extend_from_slice(&schemas::frame(id));
        let len = record.value().map_or(0, <[u8]>::len);
        (writer.write(value, len, serializer.settings.ignore_unknown_fields, avro))
            .with_context(|| format!("it does not fit schema {id}"))
    })?;
    Ok(())
}
