//! One record inside a batch.

use super::varint;
use crate::batch::{Header, Records};

/// A record to be written: one of `records`, with more headers after its own.
#[derive(Clone, Copy)]
pub struct Record<'a> {
    pub timestamp: i64,
    pub records: &'a Records,
    pub index: usize,
    pub extra_headers: &'a [Header<'a>],
}

impl<'a> Record<'a> {
    #[inline]
    pub fn of(records: &'a Records, index: usize) -> Self {
        Self { timestamp: records.timestamps[index], records, index, extra_headers: &[] }
    }

    #[inline]
    pub fn key(&self) -> Option<&'a [u8]> {
        self.records.keys.get(self.index)
    }

    /// The encoded size of the key, value and headers.
    #[inline]
    pub fn body_len(&self) -> usize {
        let mut length = field_len(self.key())
            + field_len(self.records.values.get(self.index))
            + varint::len(self.header_count());
        self.for_each_header(|(name, value)| length += field_len(Some(name)) + field_len(value));
        length
    }

    #[inline]
    pub(super) fn write_body(&self, out: &mut Vec<u8>) {
        write_field(out, self.key());
        write_field(out, self.records.values.get(self.index));
        varint::write(out, self.header_count());
        self.for_each_header(|(name, value)| {
            write_field(out, Some(name));
            write_field(out, value);
        });
    }

    #[inline(always)]
    fn header_count(&self) -> i64 {
        (self.records.headers.get(self.index).len() + self.extra_headers.len()) as i64
    }

    /// Two loops, since a chained iterator is not inlined.
    #[inline(always)]
    fn for_each_header(&self, mut visit: impl FnMut(Header)) {
        for header in self.records.headers.get(self.index) {
            visit(header);
        }
        for &header in self.extra_headers {
            visit(header);
        }
    }
}

/// A stored record whose key, value and headers are still encoded.
pub struct StoredRecord<'a> {
    pub timestamp_delta: i64,
    pub offset_delta: i64,
    pub body: &'a [u8],
}

impl<'a> StoredRecord<'a> {
    #[inline(always)]
    pub fn read(payload: &mut &'a [u8]) -> Option<Self> {
        let mut body = read_field(payload)??;
        let _attributes = body.split_off_first()?;
        let timestamp_delta = varint::read(&mut body)?;
        let offset_delta = varint::read(&mut body)?;
        Some(Self { timestamp_delta, offset_delta, body })
    }
}

/// Writes all of a record that comes before its body.
#[inline(always)]
pub fn write_prefix(out: &mut Vec<u8>, timestamp_delta: i64, offset_delta: i64, body_len: usize) {
    let length = 1 + varint::len(timestamp_delta) + varint::len(offset_delta) + body_len;
    varint::write(out, length as i64);
    out.push(0);
    varint::write(out, timestamp_delta);
    varint::write(out, offset_delta);
}

/// The outer `None` is a malformed field, the inner one a null.
#[inline(always)]
pub fn read_field<'a>(bytes: &mut &'a [u8]) -> Option<Option<&'a [u8]>> {
    match varint::read(bytes)? {
        -1 => Some(None),
        length => {
            // `split_off` would be a call for each field.
            let field;
            (field, *bytes) = bytes.split_at_checked(usize::try_from(length).ok()?)?;
            Some(Some(field))
        }
    }
}

#[inline(always)]
fn write_field(out: &mut Vec<u8>, field: Option<&[u8]>) {
    varint::write(out, field.map_or(-1, |bytes| bytes.len() as i64));
    out.extend_from_slice(field.unwrap_or_default());
}

#[inline(always)]
fn field_len(field: Option<&[u8]>) -> usize {
    field.map_or(1, |bytes| varint::len(bytes.len() as i64) + bytes.len())
}
