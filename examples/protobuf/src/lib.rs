//! Turns Protobuf in a schema registry's wire format into JSON, by Protobuf's own mapping.

mod files;
mod json;
mod layout;

use files::Messages;
use json::{Style, Writer};
use wasmill_sdk::prelude::*;

#[settings]
struct Protobuf {
    /// Whether keys are Protobuf too.
    #[serde(default)]
    keys: bool,
    #[serde(default)]
    proto_names: bool,
    #[serde(default)]
    write_defaults: bool,
    #[serde(default)]
    longs_as_numbers: bool,
    #[serde(flatten)]
    schemas: schemas::Cache<Messages>,
}

#[deserializer]
fn protobuf(out: &mut Output, protobuf: &mut Protobuf) -> Result {
    let Protobuf { keys, proto_names, write_defaults, longs_as_numbers, .. } = *protobuf;
    let style = Style { proto_names, write_defaults, longs_as_numbers };
    out.decode(keys, |framed, json| {
        let (id, mut payload) = schemas::unframe(framed)?;
        let messages = protobuf.schemas.get(id)?;
        let kind = messages.find(&mut payload).with_context(|| format!("schema {id}"))?;
        Writer { layouts: &messages.layouts, style, json }
            .message(messages.layouts.index_of(&kind), payload, 0)
            .with_context(|| format!("{} of schema {id}", kind.full_name()))
    })
}
