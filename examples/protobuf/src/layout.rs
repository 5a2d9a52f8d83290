//! What each message's fields are, worked out once for a schema.

use prost_reflect::{DescriptorPool, FieldDescriptor, Kind, MessageDescriptor};
use wasmill_sdk::serde_json;

/// Sorted by name.
pub struct Layouts(Vec<Layout>);

pub struct Layout {
    pub descriptor: MessageDescriptor,
    /// Sorted by number. `None` if the message has a JSON form of its own.
    pub fields: Option<Vec<Field>>,
}

pub struct Field {
    pub number: u32,
    /// Both are quoted, and end in a colon.
    pub json_name: String,
    pub proto_name: String,
    pub kind: Kind,
    /// The layout of its message, if it holds one.
    pub inner: usize,
    pub is_list: bool,
    /// Whether a zero or an empty value is written too.
    pub keeps_default: bool,
    /// Its `oneof` as a bit, or 0.
    pub choice: u64,
}

impl Layouts {
    pub fn of(pool: &DescriptorPool) -> Self {
        let bare = |descriptor| Layout { descriptor, fields: None };
        let mut layouts = Self(pool.all_messages().map(bare).collect());
        layouts.0.sort_by(|a, b| a.descriptor.full_name().cmp(b.descriptor.full_name()));
        for index in 0..layouts.0.len() {
            let message = layouts.0[index].descriptor.clone();
            if message.package_name() == "google.protobuf" {
                continue;
            }
            let mut fields: Vec<_> = message.fields().filter_map(|it| layouts.field(&it)).collect();
            fields.sort_by_key(|field| field.number);
            layouts.0[index].fields = Some(fields);
        }
        layouts
    }

    pub fn index_of(&self, message: &MessageDescriptor) -> usize {
        self.0.partition_point(|layout| layout.descriptor.full_name() < message.full_name())
    }

    pub fn get(&self, index: usize) -> &Layout {
        &self.0[index]
    }

    /// Leaves out maps, groups and nulls, so that a message that has one goes to the library.
    fn field(&self, field: &FieldDescriptor) -> Option<Field> {
        let kind = field.kind();
        let is_null =
            kind.as_enum().is_some_and(|it| it.full_name() == "google.protobuf.NullValue");
        let key = |name: &str| format!("{}:", serde_json::Value::from(name));
        let oneof = field.field_descriptor_proto().oneof_index;
        (!field.is_map() && !field.is_group() && !is_null).then(|| Field {
            number: field.number(),
            json_name: key(field.json_name()),
            proto_name: key(field.name()),
            inner: kind.as_message().map_or(0, |message| self.index_of(message)),
            kind,
            is_list: field.is_list(),
            keeps_default: field.is_list() || field.supports_presence(),
            choice: oneof.map_or(0, |index| 1 << (index % 64)),
        })
    }
}
