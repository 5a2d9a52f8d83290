//! Writes a payload as JSON.
//!
//! Building a `DynamicMessage` takes most of a record's time. So a message that is laid out as
//! serializers write one, each field once and in order, is copied straight from its bytes. Anything
//! else, damage included, goes to the library.

use base64::{Engine, prelude::BASE64_STANDARD};
use prost_reflect::{
    DynamicMessage, Kind, SerializeOptions,
    prost::encoding::{WireType, decode_key, decode_varint},
};
use wasmill_sdk::{json::write, prelude::*, serde, serde_json};

use crate::layout::{Field, Layouts};

/// The library may read a message again for each of this many that it is inside.
const MAX_DEPTH: usize = 8;

#[derive(Clone, Copy)]
pub struct Style {
    pub proto_names: bool,
    pub write_defaults: bool,
    pub longs_as_numbers: bool,
}

pub struct Writer<'a> {
    pub layouts: &'a Layouts,
    pub style: Style,
    pub json: &'a mut Vec<u8>,
}

impl Writer<'_> {
    pub fn message(&mut self, layout: usize, payload: &[u8], depth: usize) -> Result {
        let (layout, start) = (self.layouts.get(layout), self.json.len());
        if let Some(fields) = &layout.fields
            && depth < MAX_DEPTH
            && !self.style.write_defaults
            && self.fields(fields, payload, depth).is_some()
        {
            return Ok(());
        }
        self.json.truncate(start);
        let options = SerializeOptions::new()
            .use_proto_field_name(self.style.proto_names)
            .skip_default_fields(!self.style.write_defaults)
            .stringify_64_bit_integers(!self.style.longs_as_numbers);
        Ok(DynamicMessage::decode(layout.descriptor.clone(), payload)?
            .serialize_with_options(&mut serde_json::Serializer::new(&mut *self.json), &options)?)
    }

    /// Each value ends in a comma, and the last comma becomes the closing bracket.
    fn fields(&mut self, fields: &[Field], mut rest: &[u8], depth: usize) -> Option<()> {
        let (mut ahead, mut latest, mut chosen) = (fields.iter(), None::<&Field>, 0);
        self.json.push(b'{');
        while !rest.is_empty() {
            let (number, wire_type) = decode_key(&mut rest).ok()?;
            let field = match latest {
                Some(field) if field.is_list && field.number == number => field,
                _ => {
                    let field = ahead.find(|field| field.number == number)?;
                    if chosen & field.choice != 0 {
                        return None;
                    }
                    chosen |= field.choice;
                    self.end_field(latest.replace(field));
                    self.begin_field(field);
                    field
                }
            };
            if wire_type == field.kind.wire_type() {
                self.value(field, &mut rest, depth)?;
            } else if field.is_list && wire_type == WireType::LengthDelimited {
                let mut packed = delimited(&mut rest).filter(|packed| !packed.is_empty())?;
                while !packed.is_empty() {
                    self.value(field, &mut packed, depth)?;
                }
            } else {
                return None;
            }
        }
        self.end_field(latest);
        self.json.pop_if(|last| *last == b',');
        self.json.push(b'}');
        Some(())
    }

    fn begin_field(&mut self, field: &Field) {
        let name = if self.style.proto_names { &field.proto_name } else { &field.json_name };
        self.json.extend_from_slice(name.as_bytes());
        if field.is_list {
            self.json.push(b'[');
        }
    }

    fn end_field(&mut self, field: Option<&Field>) {
        if field.is_some_and(|field| field.is_list) {
            self.json.pop();
            self.json.extend_from_slice(b"],");
        }
    }

    fn value(&mut self, field: &Field, rest: &mut &[u8], depth: usize) -> Option<()> {
        let is_default = match field.kind.wire_type() {
            WireType::Varint => self.number(&field.kind, decode_varint(rest).ok()?)?,
            WireType::ThirtyTwoBit => {
                self.number(&field.kind, u32::from_le_bytes(fixed(rest)?).into())?
            }
            WireType::SixtyFourBit => self.number(&field.kind, u64::from_le_bytes(fixed(rest)?))?,
            _ => {
                let bytes = delimited(rest)?;
                match field.kind {
                    Kind::String => write::string(self.json, bytes),
                    Kind::Bytes => {
                        write::string(self.json, BASE64_STANDARD.encode(bytes).as_bytes())
                    }
                    _ => self.message(field.inner, bytes, depth + 1),
                }
                .ok()?;
                bytes.is_empty()
            }
        };
        self.json.push(b',');
        (field.keeps_default || !is_default).then_some(())
    }

    /// Returns whether it is zero.
    fn number(&mut self, kind: &Kind, bits: u64) -> Option<bool> {
        let zigzag = |bits: u64| (bits >> 1) as i64 ^ -((bits & 1) as i64);
        let (number, is_long) = match kind {
            Kind::Int32 | Kind::Sfixed32 => ((bits as i32).into(), false),
            Kind::Uint32 | Kind::Fixed32 => ((bits as u32).into(), false),
            Kind::Sint32 => (zigzag((bits as u32).into()), false),
            Kind::Int64 | Kind::Sfixed64 => (bits as i64, true),
            Kind::Uint64 | Kind::Fixed64 => (bits.try_into().ok()?, true),
            Kind::Sint64 => (zigzag(bits), true),
            Kind::Float => return self.float(f32::from_bits(bits as u32)),
            Kind::Double => return self.float(f64::from_bits(bits)),
            Kind::Enum(names) => {
                write::string(self.json, names.get_value(bits as i32)?.name().as_bytes()).ok()?;
                return Some(bits as i32 == 0);
            }
            Kind::Bool => {
                serde_json::to_writer(&mut *self.json, &(bits != 0)).ok()?;
                return Some(bits == 0);
            }
            Kind::String | Kind::Bytes | Kind::Message(_) => return None,
        };
        let quote = (is_long && !self.style.longs_as_numbers).then_some(b'"');
        self.json.extend(quote);
        write::integer(self.json, number);
        self.json.extend(quote);
        Some(number == 0)
    }

    fn float(&mut self, number: impl Into<f64> + serde::Serialize) -> Option<bool> {
        serde_json::to_writer(&mut *self.json, &number).ok()?;
        let number = number.into();
        number.is_finite().then_some(number == 0.0)
    }
}

fn fixed<const N: usize>(rest: &mut &[u8]) -> Option<[u8; N]> {
    rest.split_off(..N)?.try_into().ok()
}

fn delimited<'a>(rest: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = decode_varint(rest).ok()?;
    rest.split_off(..length.try_into().ok()?)
}
