//! Turns Protobuf in a schema registry's wire format into JSON, by Protobuf's own mapping.

mod files;

use files::Messages;
use prost_reflect::{DynamicMessage, SerializeOptions};
use wasmill_sdk::{prelude::*, serde_json};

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
    let options = SerializeOptions::new()
        .use_proto_field_name(protobuf.proto_names)
        .skip_default_fields(!protobuf.write_defaults)
        .stringify_64_bit_integers(!protobuf.longs_as_numbers);
    out.decode(protobuf.keys, |framed, json| {
        let (id, mut payload) = schemas::unframe(framed)?;
        let kind =
            protobuf.schemas.get(id)?.find(&mut payload).with_context(|| format!("schema {id}"))?;
        let failed = || format!("{} of schema {id}", kind.full_name());
        DynamicMessage::decode(kind.clone(), payload)
            .with_context(failed)?
            .serialize_with_options(&mut serde_json::Serializer::new(json), &options)
            .with_context(failed)
    })
}
