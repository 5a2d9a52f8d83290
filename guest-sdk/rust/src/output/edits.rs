//! Columns of bytes that cost nothing until an output differs from its source.

use crate::{
    Header, Record, Result,
    abi::types::{Column, Headers},
};

const NULL: i32 = -1;
/// In an outcome, "as in the source record".
pub const UNCHANGED: i32 = -2;

/// Entries past the end of `lengths` are unchanged.
#[derive(Default)]
pub struct ColumnEdits {
    lengths: Vec<i32>,
    bytes: Vec<u8>,
    /// Room to take at the first write, since growing by steps would copy everything again.
    expected_bytes: usize,
}

impl ColumnEdits {
    pub fn replacing(input: &Column) -> Self {
        Self { expected_bytes: input.bytes.len() + input.bytes.len() / 4, ..Self::default() }
    }

    #[inline]
    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    #[inline]
    pub fn set(&mut self, index: usize, entry: Option<&[u8]>) {
        self.seek(index);
        self.push(entry);
    }

    #[inline]
    pub fn write(&mut self, index: usize, write: impl FnOnce(&mut Vec<u8>) -> Result) -> Result {
        self.seek(index);
        let start = self.bytes.len();
        write(&mut self.bytes).inspect_err(|_| self.bytes.truncate(start))?;
        let length = self.bytes.len().checked_sub(start).expect("`write` may only append");
        self.lengths.push(length as i32);
        Ok(())
    }

    /// Makes `index` the next entry.
    #[inline]
    fn seek(&mut self, index: usize) {
        if self.bytes.capacity() == 0 {
            self.bytes.reserve(self.expected_bytes);
        }
        if self.lengths.len() != index {
            self.truncate(index);
            self.lengths.resize(index, UNCHANGED);
        }
    }

    #[inline]
    fn push(&mut self, entry: Option<&[u8]>) {
        self.lengths.push(entry.map_or(NULL, |bytes| bytes.len() as i32));
        self.bytes.extend_from_slice(entry.unwrap_or_default());
    }

    pub fn truncate(&mut self, len: usize) {
        self.bytes.truncate(self.start(len));
        self.lengths.truncate(len);
    }

    /// Where an entry's bytes begin, counted from the back, where all changes happen.
    fn start(&self, index: usize) -> usize {
        self.bytes.len() - total(self.lengths.get(index..).unwrap_or_default())
    }

    /// Keeps those entries from `first` on that `keep` accepts.
    fn retain_from(&mut self, first: usize, mut keep: impl FnMut(&[u8]) -> bool) {
        let mut from = self.start(first);
        let (mut to, mut kept) = (from, first);
        for index in first..self.lengths.len() {
            let length = self.lengths[index];
            let entry = from..from + length.max(0) as usize;
            from = entry.end;
            if keep(&self.bytes[entry.clone()]) {
                self.bytes.copy_within(entry.clone(), to);
                self.lengths[kept] = length;
                to += entry.len();
                kept += 1;
            }
        }
        self.bytes.truncate(to);
        self.lengths.truncate(kept);
    }

    pub fn finish(self, len: usize) -> Option<Column> {
        Some(Column { lengths: padded(self.lengths, len)?, bytes: self.bytes })
    }

    fn into_column(self) -> Column {
        Column { lengths: self.lengths, bytes: self.bytes }
    }
}

/// The sum of lengths or counts, where the negative markers stand for nothing.
fn total(lengths: &[i32]) -> usize {
    lengths.iter().map(|&length| length.max(0) as usize).sum()
}

/// `None` if nothing changed.
fn padded(mut lengths: Vec<i32>, len: usize) -> Option<Vec<i32>> {
    lengths.iter().any(|&length| length != UNCHANGED).then(|| {
        lengths.resize(len, UNCHANGED);
        lengths
    })
}

/// Outputs past the end of `counts` have their sources' headers.
#[derive(Default)]
pub struct HeaderEdits {
    counts: Vec<i32>,
    names: ColumnEdits,
    values: ColumnEdits,
}

impl HeaderEdits {
    #[inline]
    pub fn size(&self) -> usize {
        self.names.size() + self.values.size() + 8 * self.names.lengths.len()
    }

    /// Whether the latest output, `index`, has headers of its own.
    pub fn is_open(&self, index: usize) -> bool {
        index < self.counts.len()
    }

    /// Gives the latest output, `index`, its own copy of the headers.
    pub fn open(&mut self, index: usize, source: &Record) {
        if !self.is_open(index) {
            self.counts.resize(index, UNCHANGED);
            self.counts.push(0);
            source.headers().for_each(|header| self.push(header));
        }
    }

    pub fn push(&mut self, (name, value): Header) {
        *self.open_count() += 1;
        self.names.push(Some(name));
        self.values.push(value);
    }

    pub fn retain(&mut self, keep: impl Fn(&[u8]) -> bool) {
        let first = self.names.lengths.len() - *self.open_count() as usize;
        let mut lengths = self.names.lengths[first..].iter();
        let mut names = &self.names.bytes[self.names.start(first)..];
        self.values.retain_from(first, |_| {
            lengths.next().and_then(|&length| names.split_off(..length as usize)).is_some_and(&keep)
        });
        self.names.retain_from(first, keep);
        *self.open_count() = (self.names.lengths.len() - first) as i32;
    }

    fn open_count(&mut self) -> &mut i32 {
        self.counts.last_mut().expect("the headers were opened")
    }

    pub fn truncate(&mut self, len: usize) {
        let kept = self.names.lengths.len() - total(self.counts.get(len..).unwrap_or_default());
        self.counts.truncate(len);
        self.names.truncate(kept);
        self.values.truncate(kept);
    }

    pub fn finish(self, len: usize) -> Option<Headers> {
        Some(Headers {
            counts: padded(self.counts, len)?,
            names: self.names.into_column(),
            values: self.values.into_column(),
        })
    }
}
