//! Walks a schema and a JSON value together, and writes Avro as it goes.

use std::cell::OnceCell;

use avro_schema::{Field, MAX_DEPTH, Meaning, Schema, Type};
use wasmill_sdk::{json::Parser, prelude::*};

use crate::{logical, wire};

pub struct Writer {
    schema: Schema,
    /// By record and field, as Avro, once each has been needed.
    defaults: Vec<Vec<OnceCell<Vec<u8>>>>,
}

impl schemas::Compiled for Writer {
    const FORMAT: &str = Schema::FORMAT;

    fn compile(schema: &schemas::Schema, references: &[(String, schemas::Schema)]) -> Result<Self> {
        let schema = Schema::compile(schema, references)?;
        let defaults = schema.records.iter().map(|fields| vec![OnceCell::new(); fields.len()]);
        Ok(Self { defaults: defaults.collect(), schema })
    }
}

impl Writer {
    pub fn write(
        &self,
        value: Json,
        text_len: usize,
        is_lenient: bool,
        avro: &mut Vec<u8>,
    ) -> Result {
        let tries_left = 1024 + 4 * text_len;
        Encoder { writer: self, is_lenient, is_default: false, tries_left }.value(
            value,
            &self.schema.root,
            0,
            avro,
        )
    }
}

#[derive(Clone, Copy)]
struct Encoder<'a> {
    writer: &'a Writer,
    /// Whether a field that the schema lacks is dropped.
    is_lenient: bool,
    /// Whether the value comes from the schema, which writes bytes its own way.
    is_default: bool,
    /// Of unions' variants. Nested unions of like records could otherwise take exponential time.
    tries_left: usize,
}

impl Encoder<'_> {
    fn value(&mut self, value: Json, kind: &Type, depth: usize, avro: &mut Vec<u8>) -> Result {
        ensure!(depth <= MAX_DEPTH, "it is nested more than {MAX_DEPTH} deep");
        match kind {
            Type::Null if value.optional().is_none() => {}
            Type::Null => bail!(value.mismatch("null")),
            Type::Boolean => avro.push(value.bool()?.into()),
            Type::Int => wire::long(logical::int(value)?, avro),
            Type::Long => wire::long(value.i64()?, avro),
            Type::Float => avro.extend(logical::float::<f32>(value)?.to_le_bytes()),
            Type::Double => avro.extend(logical::float::<f64>(value)?.to_le_bytes()),
            Type::String => wire::bytes(value.str()?.as_bytes(), avro),
            &Type::Binary(size, meaning) => {
                let bytes = if self.is_default {
                    value.str()?.chars().map(u8::try_from).collect::<Result<_, _>>()?
                } else {
                    logical::binary(value, meaning, size)?
                };
                match size {
                    None => wire::bytes(&bytes, avro),
                    Some(size) if size == bytes.len() => avro.extend(bytes),
                    Some(size) => bail!(value.mismatch(&format!("one that fills {size} bytes"))),
                }
            }
            &Type::Time(clock, unit) => wire::long(logical::time(value, clock, unit)?, avro),
            Type::Enum(symbols) => {
                let symbol = value.str()?;
                let index = symbols.iter().position(|known| *known == symbol);
                wire::long(
                    index.ok_or_else(|| value.mismatch("one of the enum's symbols"))? as i64,
                    avro,
                );
            }
            Type::Array(kind) => block(value.count(), avro, |avro| {
                value.items()?.try_for_each(|item| self.value(item, kind, depth + 1, avro))
            })?,
            Type::Map(kind) => block(value.count(), avro, |avro| {
                value.fields()?.try_for_each(|(name, field)| {
                    wire::bytes(name.as_bytes(), avro);
                    self.value(field, kind, depth + 1, avro)
                })
            })?,
            Type::Union(variants) => self.union(value, variants, depth, avro)?,
            &Type::Record(index) => self.record(value, index, depth + 1, avro)?,
        }
        Ok(())
    }

    /// Takes the first variant that fits, trying the stricter types before the looser.
    fn union(
        &mut self,
        value: Json,
        variants: &[Type],
        depth: usize,
        avro: &mut Vec<u8>,
    ) -> Result {
        let (start, mut first_error) = (avro.len(), None);
        let is_null = value.optional().is_none();
        for looseness in 0..=LOOSEST {
            for (index, kind) in variants.iter().enumerate() {
                if is_null != matches!(kind, Type::Null) || looseness_of(kind) != looseness {
                    continue;
                }
                self.tries_left = (self.tries_left.checked_sub(1))
                    .context("too many variants of its unions look alike")?;
                wire::long(index as i64, avro);
                match self.value(value, kind, depth, avro) {
                    Ok(()) => return Ok(()),
                    Err(error) => first_error.get_or_insert(error),
                };
                avro.truncate(start);
            }
        }
        Err(first_error.unwrap_or_else(|| value.mismatch("a type of the union")))
    }

    fn record(&mut self, value: Json, index: usize, depth: usize, avro: &mut Vec<u8>) -> Result {
        let (writer, mut names) = (self.writer, value.fields()?.map(|(name, _)| name));
        let fields = &writer.schema.records[index];
        let mut given = 0;
        for (field, default) in fields.iter().zip(&writer.defaults[index]) {
            let found = value.get(&field.name);
            given += usize::from(found.exists());
            match &field.default {
                Some(text) if !found.exists() => {
                    avro.extend_from_slice(self.default(field, text, default, depth)?);
                }
                _ => self.value(found, &field.kind, depth, avro)?,
            }
        }
        if !self.is_lenient
            && given < value.count()
            && let Some(name) = names.find(|name| fields.iter().all(|field| field.name != *name))
        {
            bail!("the schema has no field {name:?}; `ignore_unknown_fields = true` drops it");
        }
        Ok(())
    }

    fn default<'d>(
        &self,
        field: &Field,
        text: &str,
        encoded: &'d OnceCell<Vec<u8>>,
        depth: usize,
    ) -> Result<&'d [u8]> {
        if let Some(avro) = encoded.get() {
            return Ok(avro);
        }
        let mut avro = Vec::new();
        Self { is_default: true, ..*self }
            .value(Parser::default().parse(text.as_bytes())?, &field.kind, depth, &mut avro)
            .with_context(|| format!("the default of {:?}", field.name))?;
        Ok(encoded.get_or_init(|| avro))
    }
}

const LOOSEST: u8 = 2;

/// A looser type would take a stricter one's value and lose something of it.
fn looseness_of(kind: &Type) -> u8 {
    match kind {
        Type::Float
        | Type::Binary(_, Meaning::Opaque | Meaning::Decimal { .. } | Meaning::BigDecimal) => {
            LOOSEST
        }
        Type::Double | Type::String | Type::Map(_) => 1,
        _ => 0,
    }
}

fn block(count: usize, avro: &mut Vec<u8>, items: impl FnOnce(&mut Vec<u8>) -> Result) -> Result {
    if count > 0 {
        wire::long(count as i64, avro);
    }
    items(avro)?;
    avro.push(0);
    Ok(())
}
