//! Compiles a schema with its imports, and finds the message that a payload names.

use prost_reflect::{FileDescriptor, MessageDescriptor, prost::encoding::decode_varint};
use protox::{
    Compiler, Error,
    file::{File, FileResolver, GoogleFileResolver},
};
use wasmill_sdk::prelude::*;

use crate::layout::Layouts;

/// A registered schema has no file name of its own.
const ROOT: &str = "(schema)";

/// The commonest of the files that Confluent's registry lets a schema import with no reference.
const BUILT_IN: &[(&str, &str)] = &[
    ("google/type/date.proto", "package google.type; message Date { int32 year = 1; int32 month = 2; int32 day = 3; }"),
    ("google/type/decimal.proto", "package google.type; message Decimal { string value = 1; }"),
    ("google/type/latlng.proto", "package google.type; message LatLng { double latitude = 1; double longitude = 2; }"),
    ("google/type/money.proto", "package google.type;
         message Money { string currency_code = 1; int64 units = 2; int32 nanos = 3; }"),
    ("google/type/timeofday.proto", "package google.type;
         message TimeOfDay { int32 hours = 1; int32 minutes = 2; int32 seconds = 3; int32 nanos = 4; }"),
    ("confluent/type/decimal.proto", "package confluent.type;
         message Decimal { bytes value = 1; uint32 precision = 2; int32 scale = 3; }"),
    ("confluent/meta.proto", "package confluent; import 'google/protobuf/descriptor.proto';
         message Meta { string doc = 1; map<string, string> params = 2; repeated string tags = 3; }
         extend google.protobuf.FileOptions { Meta file_meta = 1088; }
         extend google.protobuf.MessageOptions { Meta message_meta = 1088; }
         extend google.protobuf.FieldOptions { Meta field_meta = 1088; }
         extend google.protobuf.EnumOptions { Meta enum_meta = 1088; }
         extend google.protobuf.EnumValueOptions { Meta enum_value_meta = 1088; }"),
];

pub struct Messages {
    pub layouts: Layouts,
    file: FileDescriptor,
    /// Message indexes count what the text declares: a map's entry type only if it is spelt out.
    declares_map_entries: bool,
}

impl schemas::Compiled for Messages {
    const FORMAT: &str = "PROTOBUF";

    fn compile(schema: &schemas::Schema, references: &[(String, schemas::Schema)]) -> Result<Self> {
        let referred = references.iter().map(|(name, schema)| (name.clone(), schema.text.clone()));
        let sources = referred.chain([(ROOT.into(), schema.text.clone())]).collect();
        let mut compiler = Compiler::with_file_resolver(Sources(sources));
        // Only the debug form has the file and the line.
        compiler.open_file(ROOT).map_err(|error| anyhow!("{error:?}"))?;
        let file = compiler.descriptor_pool().get_file_by_name(ROOT).context("it has no file")?;
        let layouts = Layouts::of(file.parent_pool());
        Ok(Self { layouts, file, declares_map_entries: schema.text.contains("map_entry") })
    }
}

impl Messages {
    /// Takes the message indexes, a path through nested declarations, off the payload's front.
    pub fn find(&self, payload: &mut &[u8]) -> Result<MessageDescriptor> {
        let depth = index(payload)?;
        let first = if depth == 0 { 0 } else { index(payload)? };
        let mut message = self.file.messages().nth(first);
        for _ in 1..depth {
            let Some(parent) = message else { break };
            let mut declared = parent
                .child_messages()
                .filter(|child| self.declares_map_entries || !child.is_map_entry());
            message = declared.nth(index(payload)?);
        }
        message.context("it has no message at the payload's indexes")
    }
}

fn index(payload: &mut &[u8]) -> Result<usize> {
    let zigzag = decode_varint(payload).ok().filter(|zigzag| zigzag % 2 == 0);
    zigzag
        .and_then(|zigzag| (zigzag / 2).try_into().ok())
        .context("the message indexes are damaged")
}

/// Each file's name and text.
struct Sources(Vec<(String, String)>);

impl FileResolver for Sources {
    fn open_file(&self, name: &str) -> Result<File, Error> {
        if let Some((_, text)) = self.0.iter().find(|(known, _)| known == name) {
            File::from_source(name, text)
        } else if let Some((_, text)) = BUILT_IN.iter().find(|(known, _)| *known == name) {
            File::from_source(name, &format!("syntax = 'proto3'; {text}"))
        } else {
            GoogleFileResolver::new().open_file(name)
        }
    }
}
