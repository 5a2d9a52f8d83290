use std::ops::Range;

use super::Column;

/// A header's name and nullable value.
pub type Header<'a> = (&'a [u8], Option<&'a [u8]>);

/// The headers of many records, in order and with duplicates.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Headers {
    counts: Vec<i32>,
    /// Where each record's headers begin in `names` and `values`.
    starts: Vec<u32>,
    /// Never null.
    names: Column,
    values: Column,
}

impl Headers {
    /// The number of records.
    pub fn len(&self) -> usize {
        self.counts.len()
    }

    pub fn is_empty(&self) -> bool {
        self.counts.is_empty()
    }

    /// Adds a record with these headers.
    #[inline(always)]
    pub fn push<'a>(&mut self, headers: impl IntoIterator<Item = Header<'a>>) {
        let start = self.names.len();
        for (name, value) in headers {
            self.names.push(Some(name));
            self.values.push(value);
        }
        self.starts.push(start as u32);
        self.counts.push((self.names.len() - start) as i32);
    }

    #[inline]
    pub fn get(&self, record: usize) -> impl ExactSizeIterator<Item = Header<'_>> + Clone {
        let start = self.starts[record] as usize;
        (start..start + self.counts[record] as usize)
            .map(|index| (self.names.get(index).unwrap_or_default(), self.values.get(index)))
    }

    /// The counts of a run of records, and where their headers lie in [`names`](Self::names) and
    /// [`values`](Self::values).
    pub fn slice(&self, records: Range<usize>) -> (&[i32], Range<usize>) {
        let entries = self.start(records.start)..self.start(records.end);
        (&self.counts[records], entries)
    }

    pub fn names(&self) -> &Column {
        &self.names
    }

    pub fn values(&self) -> &Column {
        &self.values
    }

    pub fn byte_len(&self) -> usize {
        self.names.byte_len() + self.values.byte_len()
    }

    pub fn truncate(&mut self, len: usize) {
        let entries = self.start(len);
        self.names.truncate(entries);
        self.values.truncate(entries);
        self.counts.truncate(len);
        self.starts.truncate(len);
    }

    fn start(&self, record: usize) -> usize {
        self.starts.get(record).map_or(self.names.len(), |&start| start as usize)
    }
}
