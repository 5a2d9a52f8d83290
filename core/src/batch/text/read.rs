use std::{
    borrow::Cow,
    io::{BufRead, Read},
};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::Format;
use crate::batch::Header;

/// Keeps a file with no line ends from filling the memory.
const MAX_LINE_BYTES: usize = 64 << 20;
const SHAPE: &str = r#"a record is a JSON object on one line, such as {"key":"k","value":"v"}"#;

#[derive(Debug, thiserror::Error)]
#[error("line {line}: {reason}")]
pub struct BadLine {
    pub line: u64,
    pub reason: String,
}

/// Reads lines of records, passing over blank ones, a byte-order mark and carriage returns.
pub struct Reader<R> {
    source: R,
    format: Format,
    number: u64,
    text: Vec<u8>,
}

/// Bytes that a line may leave out (the outer `None`) or give as null (the inner).
type Stated<'a> = Option<Option<Cow<'a, [u8]>>>;

/// One record. Whatever the line leaves out is `None`.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Line<'a> {
    pub topic: Option<Cow<'a, str>>,
    pub partition: Option<i32>,
    pub offset: Option<i64>,
    /// Null is -1.
    pub timestamp: Option<i64>,
    pub(super) key: Stated<'a>,
    pub(super) value: Stated<'a>,
    /// The value was written as JSON, not as a string.
    pub(super) value_is_json: bool,
    pub(super) headers: Option<Vec<LineHeader<'a>>>,
    pub(super) route: Option<String>,
    pub(super) to_partition: Option<i32>,
    /// The line stands for a bad record.
    pub error: Option<String>,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) struct LineHeader<'a>(Cow<'a, [u8]>, Option<Cow<'a, [u8]>>);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Fields<'a> {
    #[serde(borrow)]
    topic: Option<Text<'a>>,
    partition: Option<u32>,
    offset: Option<u64>,
    #[serde(default, deserialize_with = "present")]
    timestamp: Option<Option<i64>>,
    #[serde(borrow, default, deserialize_with = "present")]
    key: Option<&'a RawValue>,
    key_base64: Option<Text<'a>>,
    #[serde(borrow, default, deserialize_with = "present")]
    value: Option<&'a RawValue>,
    value_base64: Option<Text<'a>>,
    headers: Option<Vec<HeaderFields<'a>>>,
    route: Option<String>,
    to_partition: Option<i32>,
    error: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = r#"a header such as {"key":"h","value":"v"}"#)]
struct HeaderFields<'a> {
    #[serde(borrow)]
    key: Option<&'a RawValue>,
    key_base64: Option<Text<'a>>,
    value: Option<&'a RawValue>,
    value_base64: Option<Text<'a>>,
}

#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

/// Tells a null field from a missing one.
fn present<'de, T: Deserialize<'de>, D: Deserializer<'de>>(from: D) -> Result<Option<T>, D::Error> {
    T::deserialize(from).map(Some)
}

impl<R: BufRead> Reader<R> {
    pub fn new(source: R, format: Format) -> Self {
        Self { source, format, number: 0, text: Vec::new() }
    }

    /// The next record and its line number.
    pub fn next_line(&mut self) -> Result<Option<(u64, Line<'_>)>, BadLine> {
        let result = match self.advance() {
            Ok(false) => return Ok(None),
            Ok(true) if self.format == Format::Json => Line::parse(&self.text),
            Ok(true) => Ok(Line { value: Some(Some(Cow::from(&self.text))), ..Line::default() }),
            Err(reason) => Err(reason),
        };
        let line = result.map_err(|reason| BadLine { line: self.number, reason })?;
        Ok(Some((self.number, line)))
    }

    /// The last line that was read.
    pub fn text(&self) -> &[u8] {
        &self.text
    }

    pub fn source(&self) -> &R {
        &self.source
    }

    fn advance(&mut self) -> Result<bool, String> {
        loop {
            self.text.clear();
            self.number += 1;
            let mut bounded = self.source.by_ref().take(MAX_LINE_BYTES as u64 + 1);
            match bounded.read_until(b'\n', &mut self.text).map_err(|error| error.to_string())? {
                0 => return Ok(false),
                1..=MAX_LINE_BYTES => {}
                _ => return Err(format!("it is longer than {} MiB", MAX_LINE_BYTES >> 20)),
            }
            if self.number == 1 {
                match self.text[..] {
                    [0xEF, 0xBB, 0xBF, ..] => drop(self.text.drain(..3)),
                    [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] => {
                        return Err("the file is in UTF-16; save it as UTF-8".into());
                    }
                    _ => {}
                }
            }
            let is_ended = self.text.pop_if(|byte| *byte == b'\n').is_some();
            self.text.pop_if(|byte| *byte == b'\r');
            if self.number == 1 && !is_ended && self.text.contains(&b'\r') {
                return Err("lines end in carriage returns alone; save the file with LF".into());
            }
            if !self.text.trim_ascii_start().is_empty() {
                return Ok(true);
            }
        }
    }
}

impl<'a> Line<'a> {
    pub fn parse(text: &'a [u8]) -> Result<Self, String> {
        let text = str::from_utf8(text).map_err(|_| "it is not UTF-8; save the file as UTF-8")?;
        if !text.trim_start().starts_with('{') {
            return Err(SHAPE.into());
        }
        let fields: Fields = serde_json::from_str(text).map_err(|error| {
            let cause = error.to_string().replace(" at line 1 column ", " at column ");
            // JSON that spans lines, or bare values.
            let is_misshapen = error.is_eof() || cause.starts_with("unknown field");
            if is_misshapen { format!("{cause}; {SHAPE}") } else { cause }
        })?;
        if fields.timestamp.flatten().is_some_and(|timestamp| timestamp < -1) {
            return Err("`timestamp` is before 1970".into());
        }
        let header = |header: HeaderFields<'a>| {
            let name = bytes("key", header.key, header.key_base64)?.flatten();
            let value = bytes("value", header.value, header.value_base64)?.flatten();
            Ok::<_, String>(LineHeader(name.ok_or("a header has no `key`")?, value))
        };
        let (partition, offset) = (fields.partition, fields.offset);
        Ok(Self {
            topic: fields.topic.map(|topic| topic.0),
            partition: partition
                .map(i32::try_from)
                .transpose()
                .or(Err("`partition` is too large"))?,
            offset: offset.map(i64::try_from).transpose().or(Err("`offset` is too large"))?,
            timestamp: fields.timestamp.map(|timestamp| timestamp.unwrap_or(-1)),
            key: bytes("key", fields.key, fields.key_base64)?,
            value: bytes("value", fields.value, fields.value_base64)?,
            value_is_json: fields.value.is_some_and(|value| !value.get().starts_with('"')),
            headers: fields.headers.map(|all| all.into_iter().map(header).collect()).transpose()?,
            route: fields.route,
            to_partition: fields.to_partition,
            error: fields.error,
        })
    }

    pub fn key(&self) -> Option<&[u8]> {
        self.key.as_ref()?.as_deref()
    }

    pub fn value(&self) -> Option<&[u8]> {
        self.value.as_ref()?.as_deref()
    }

    pub fn headers(&self) -> impl Iterator<Item = Header<'_>> {
        self.headers.iter().flatten().map(|LineHeader(name, value)| (&**name, value.as_deref()))
    }
}

fn bytes<'a>(
    name: &str,
    json: Option<&'a RawValue>,
    base64: Option<Text>,
) -> Result<Stated<'a>, String> {
    let bytes = match (json.map(RawValue::get), base64) {
        (None, None) => return Ok(None),
        (Some("null"), None) => return Ok(Some(None)),
        (None | Some("null"), Some(Text(base64))) => (BASE64_STANDARD.decode(&*base64))
            .map_err(|error| format!("`{name}_base64` is not base64: {error}"))?
            .into(),
        (Some(_), Some(_)) => return Err(format!("give `{name}` or `{name}_base64`, not both")),
        (Some(string), None) if string.starts_with('"') => {
            unquote(string).ok_or_else(|| format!("`{name}` holds half of a surrogate pair"))?
        }
        (Some(json), None) => compact(json.as_bytes()),
    };
    Ok(Some(Some(bytes)))
}

/// Takes a well-formed string. JSON as text has a `\"` every few bytes, on which serde is slow.
fn unquote(string: &str) -> Option<Cow<'_, [u8]>> {
    let inner = &string.as_bytes()[1..string.len() - 1];
    if !inner.contains(&b'\\') {
        return Some(inner.into());
    }
    let (mut text, mut len) = (vec![0; inner.len()], 0);
    let (mut escaped, mut has_other_escapes) = (false, false);
    for &byte in inner {
        has_other_escapes |= escaped & (byte != b'"') & (byte != b'\\');
        escaped = (byte == b'\\') & !escaped;
        text[len] = byte;
        len += usize::from(!escaped);
    }
    text.truncate(len);
    if has_other_escapes {
        text = serde_json::from_str::<String>(string).ok()?.into_bytes();
    }
    Some(text.into())
}

/// Drops the white space between tokens. Numbers, escapes and the order of keys stay as typed.
fn compact(json: &[u8]) -> Cow<'_, [u8]> {
    if !json.iter().fold(false, |found, &byte| found | (byte <= b' ')) {
        return json.into();
    }
    let (mut in_string, mut escaped) = (false, false);
    let mut compact = json.to_vec();
    compact.retain(|&byte| {
        in_string ^= byte == b'"' && !escaped;
        escaped = byte == b'\\' && !escaped;
        in_string || byte > b' '
    });
    compact.into()
}
