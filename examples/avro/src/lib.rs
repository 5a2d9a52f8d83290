//! Turns Avro in a schema registry's wire format into plain JSON.

mod decode;
mod logical;
mod wire;

use avro_schema::Schema;
use wasmill_sdk::prelude::*;

#[settings]
struct Avro {
    /// Whether keys are Avro too.
    #[serde(default)]
    keys: bool,
    #[serde(default)]
    times_as_numbers: bool,
    #[serde(flatten)]
    schemas: schemas::Cache<Schema>,
}

#[deserializer]
fn avro(out: &mut Output, avro: &mut Avro) -> Result {
    out.decode(avro.keys, |framed, json| {
        let (id, payload) = schemas::unframe(framed)?;
        decode::to_json(avro.schemas.get(id)?, payload, avro.times_as_numbers, json)
            .with_context(|| format!("Avro of schema {id}"))
    })
}
