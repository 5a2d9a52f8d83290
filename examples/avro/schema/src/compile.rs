//! From the schemas that `apache_avro` parses to a [`Schema`].

use std::collections::HashMap;

use apache_avro::schema::{InnerDecimalSchema, Name, RecordField, Schema as Parsed, UuidSchema};
use wasmill_sdk::{
    prelude::*,
    serde_json::{self, Value},
};

use crate::{Clock, Field, MAX_DIGITS, Meaning, Schema, Type, Unit};

/// Registries hold schemas with defaults that the parser refuses and that no reader needs, so
/// defaults pass through it under this name.
const DEFAULT: &str = "unchecked-default";

impl schemas::Compiled for Schema {
    const FORMAT: &str = "AVRO";

    fn compile(schema: &schemas::Schema, references: &[(String, schemas::Schema)]) -> Result<Self> {
        let mut texts = Vec::new();
        for (name, reference) in references {
            let text = with_unchecked_defaults(&reference.text).context(name.clone())?;
            // One schema may be referred to by the names of several of its types.
            if !texts.contains(&text) {
                texts.push(text);
            }
        }
        let (root, referred) =
            Parsed::parse_str_with_list(&with_unchecked_defaults(&schema.text)?, texts)?;
        let mut compiler = Compiler::default();
        for reference in &referred {
            compiler.compile(reference)?;
        }
        Ok(Self { root: compiler.compile(&root)?, records: compiler.records })
    }
}

fn with_unchecked_defaults(text: &str) -> Result<String> {
    let mut schema = serde_json::from_str(text)?;
    rename_defaults(&mut schema);
    Ok(schema.to_string())
}

fn rename_defaults(schema: &mut Value) {
    match schema {
        Value::Array(parts) => parts.iter_mut().for_each(rename_defaults),
        Value::Object(parts) => {
            let default = parts.remove("default");
            parts.values_mut().for_each(rename_defaults);
            parts.extend(default.map(|default| (DEFAULT.into(), default)));
        }
        _ => {}
    }
}

#[derive(Default)]
struct Compiler {
    records: Vec<Vec<Field>>,
    named: HashMap<Name, Type>,
}

impl Compiler {
    fn compile(&mut self, schema: &Parsed) -> Result<Type> {
        let kind = match schema {
            Parsed::Null => Type::Null,
            Parsed::Boolean => Type::Boolean,
            Parsed::Int => Type::Int,
            Parsed::Long => Type::Long,
            Parsed::Float => Type::Float,
            Parsed::Double => Type::Double,
            Parsed::String | Parsed::Uuid(UuidSchema::String) => Type::String,
            Parsed::Bytes => Type::Binary(None, Meaning::Opaque),
            Parsed::Fixed(fixed) => Type::Binary(Some(fixed.size), Meaning::Opaque),
            Parsed::Uuid(UuidSchema::Bytes) => Type::Binary(None, Meaning::Uuid),
            Parsed::Uuid(UuidSchema::Fixed(fixed)) => Type::Binary(Some(fixed.size), Meaning::Uuid),
            Parsed::Duration(fixed) => Type::Binary(Some(fixed.size), Meaning::Duration),
            Parsed::BigDecimal => Type::Binary(None, Meaning::BigDecimal),
            Parsed::Decimal(decimal) => {
                ensure!(decimal.scale <= MAX_DIGITS, "a decimal's scale is over {MAX_DIGITS}");
                let size = match &decimal.inner {
                    InnerDecimalSchema::Bytes => None,
                    InnerDecimalSchema::Fixed(fixed) => Some(fixed.size),
                };
                let (precision, scale) = (decimal.precision.get(), decimal.scale as u32);
                Type::Binary(size, Meaning::Decimal { precision, scale })
            }
            Parsed::Date => Type::Time(Clock::Date, Unit::Days),
            Parsed::TimeMillis => Type::Time(Clock::TimeOfDay, Unit::Millis),
            Parsed::TimeMicros => Type::Time(Clock::TimeOfDay, Unit::Micros),
            Parsed::TimestampMillis => Type::Time(Clock::Utc, Unit::Millis),
            Parsed::TimestampMicros => Type::Time(Clock::Utc, Unit::Micros),
            Parsed::TimestampNanos => Type::Time(Clock::Utc, Unit::Nanos),
            Parsed::LocalTimestampMillis => Type::Time(Clock::Local, Unit::Millis),
            Parsed::LocalTimestampMicros => Type::Time(Clock::Local, Unit::Micros),
            Parsed::LocalTimestampNanos => Type::Time(Clock::Local, Unit::Nanos),
            Parsed::Enum(symbols) => Type::Enum(symbols.symbols.clone()),
            Parsed::Array(array) => Type::Array(self.compile(&array.items)?.into()),
            Parsed::Map(map) => Type::Map(self.compile(&map.types)?.into()),
            Parsed::Union(union) => {
                let variants = union.variants().iter().map(|variant| self.compile(variant));
                Type::Union(variants.collect::<Result<_>>()?)
            }
            Parsed::Record(record) => return self.record(&record.name, &record.fields),
            Parsed::Ref { name } => {
                return self
                    .named
                    .get(name)
                    .cloned()
                    .with_context(|| format!("no type is named {name}"));
            }
        };
        self.named.extend(schema.name().map(|name| (name.clone(), kind.clone())));
        Ok(kind)
    }

    fn record(&mut self, name: &Name, fields: &[RecordField]) -> Result<Type> {
        let index = self.records.len();
        self.records.push(Vec::new());
        self.named.insert(name.clone(), Type::Record(index));
        for field in fields {
            let comma = if self.records[index].is_empty() { "" } else { "," };
            let mut label = format!("{comma}{}:", json!(field.name)).into_bytes();
            let label_len = label.len();
            label.resize(label_len.max(32), 0);
            let kind = self.compile(&field.schema)?;
            let default = field.custom_attributes.get(DEFAULT).map(Value::to_string);
            let name = field.name.clone();
            self.records[index].push(Field { name, label, label_len, kind, default });
        }
        Ok(Type::Record(index))
    }
}
