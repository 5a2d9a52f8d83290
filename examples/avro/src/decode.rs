//! Walks a schema and a payload together, and writes JSON as it goes.

use avro_schema::{MAX_DEPTH, Schema, Type};
use wasmill_sdk::{json::write, prelude::*, serde_json};

use crate::{logical, wire::Wire};

/// Any other item takes a byte or more, so the payload's length bounds their number.
const MAX_EMPTY_ITEMS: u64 = 1 << 16;

pub fn to_json(
    schema: &Schema,
    payload: &[u8],
    times_as_numbers: bool,
    json: &mut Vec<u8>,
) -> Result {
    let items_left = payload.len() as u64 + MAX_EMPTY_ITEMS;
    let mut decoder = Decoder { schema, times_as_numbers, wire: Wire(payload), items_left };
    decoder.value(&schema.root, 0, json)?;
    let left = decoder.wire.0.len();
    ensure!(left == 0, "{left} bytes are left over, so it was written with another schema");
    Ok(())
}

struct Decoder<'a> {
    schema: &'a Schema,
    times_as_numbers: bool,
    wire: Wire<'a>,
    items_left: u64,
}

impl Decoder<'_> {
    /// Inlined into the loops, since a call costs more than the commonest types do.
    #[inline(always)]
    fn value(&mut self, mut kind: &Type, depth: usize, json: &mut Vec<u8>) -> Result {
        if let Type::Union(variants) = kind {
            kind = self.wire.choice(variants)?;
        }
        match kind {
            Type::String => write::string(json, self.wire.bytes()?)?,
            Type::Int => write::integer(json, self.wire.int()?),
            Type::Long => write::integer(json, self.wire.long()?),
            Type::Record(index) => self.record(*index, depth + 1, json)?,
            _ => self.other(kind, depth, json)?,
        }
        Ok(())
    }

    #[inline(never)]
    fn record(&mut self, index: usize, depth: usize, json: &mut Vec<u8>) -> Result {
        ensure!(depth <= MAX_DEPTH, "it is nested more than {MAX_DEPTH} deep");
        json.push(b'{');
        for field in &self.schema.records[index] {
            match <&[u8; 32]>::try_from(&field.label[..]) {
                Ok(padded) => write::prefix(json, padded, field.label_len),
                Err(_) => json.extend_from_slice(&field.label),
            }
            self.value(&field.kind, depth, json).with_context(|| field.name.clone())?;
        }
        json.push(b'}');
        Ok(())
    }

    #[inline(never)]
    fn other(&mut self, kind: &Type, depth: usize, json: &mut Vec<u8>) -> Result {
        match kind {
            Type::Null => json.extend_from_slice(b"null"),
            Type::Boolean => match self.wire.array()? {
                [0] => json.extend_from_slice(b"false"),
                [1] => json.extend_from_slice(b"true"),
                _ => bail!("a boolean is neither 0 nor 1"),
            },
            Type::Float => match f32::from_le_bytes(self.wire.array()?) {
                number if number.is_finite() => serde_json::to_writer(json, &number)?,
                number => not_finite(number.into(), json),
            },
            Type::Double => match f64::from_le_bytes(self.wire.array()?) {
                number if number.is_finite() => serde_json::to_writer(json, &number)?,
                number => not_finite(number, json),
            },
            Type::Enum(symbols) => write::string(json, self.wire.choice(symbols)?.as_bytes())?,
            Type::Binary(None, meaning) => logical::binary(self.wire.bytes()?, *meaning, json)?,
            Type::Binary(Some(size), meaning) => {
                logical::binary(self.wire.fixed(*size)?, *meaning, json)?;
            }
            &Type::Time(clock, unit) => {
                let count = if unit.is_int(clock) { self.wire.int()? } else { self.wire.long()? };
                match logical::civil_time(count, clock, unit).filter(|_| !self.times_as_numbers) {
                    Some(time) => logical::time(time, clock, unit, json)?,
                    None => write::integer(json, count),
                }
            }
            Type::Array(items) => self.items::<false>(items, depth + 1, json)?,
            Type::Map(values) => self.items::<true>(values, depth + 1, json)?,
            _ => bail!("a union may not hold a union"),
        }
        Ok(())
    }

    fn items<const IS_MAP: bool>(
        &mut self,
        kind: &Type,
        depth: usize,
        json: &mut Vec<u8>,
    ) -> Result {
        let brackets = if IS_MAP { b"{}" } else { b"[]" };
        let mut separator = brackets[0];
        while let count @ 1.. = self.wire.block()? {
            self.items_left = (self.items_left.checked_sub(count))
                .context("it declares more items than the payload can hold")?;
            for _ in 0..count {
                json.push(std::mem::replace(&mut separator, b','));
                if IS_MAP {
                    write::string(json, self.wire.bytes()?)?;
                    json.push(b':');
                }
                self.value(kind, depth, json)?;
            }
        }
        if separator != b',' {
            json.push(separator);
        }
        json.push(brackets[1]);
        Ok(())
    }
}

/// JSON has no such numbers.
fn not_finite(number: f64, json: &mut Vec<u8>) {
    json.extend_from_slice(match number {
        f64::INFINITY => br#""Infinity""#,
        f64::NEG_INFINITY => br#""-Infinity""#,
        _ => br#""NaN""#,
    });
}
