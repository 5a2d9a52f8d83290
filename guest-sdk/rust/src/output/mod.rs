//! Where a module's function puts its outputs.

mod bytes;
mod columns;
mod edits;

use anyhow::Context;
pub use bytes::{Bytes, NULL};
pub(crate) use columns::Columns;

use crate::{Record, Result, json::ToJson};

/// Takes any number of outputs for one record; with none, the record is dropped.
///
/// Each output has its source's key, headers, timestamp and route until [`Emitted`] changes them.
pub struct Output<'a> {
    source: &'a Record<'a>,
    columns: &'a mut Columns,
}

impl<'a> Output<'a> {
    #[inline]
    pub(crate) fn new(source: &'a Record<'a>, columns: &'a mut Columns) -> Self {
        Self { source, columns }
    }

    /// Emits the record with the value it came with, which is not copied.
    #[inline]
    pub fn keep(&mut self) -> Emitted<'_> {
        self.emit(self.source.value().map_or(0, <[u8]>::len))
    }

    /// Emits this value; [`NULL`] makes a tombstone.
    #[inline]
    pub fn value(&mut self, value: impl Bytes) -> Emitted<'_> {
        if is_same(value.bytes(), self.source.value()) {
            return self.keep();
        }
        self.columns.values.set(self.columns.sources.len(), value.bytes());
        self.emit(0)
    }

    /// Emits a [`Json`](crate::Json) view with its edits, or anything that serde can write.
    #[inline]
    pub fn json(&mut self, value: impl ToJson) -> Result<Emitted<'_>> {
        match value.as_json() {
            Some(text) => Ok(self.value(text)),
            None => self.write(|bytes| value.write_json(bytes)),
        }
    }

    /// Emits whatever `write` appends to the buffer, with no copy. The buffer holds earlier
    /// outputs too, which must be left as they are.
    #[inline]
    pub fn write(&mut self, write: impl FnOnce(&mut Vec<u8>) -> Result) -> Result<Emitted<'_>> {
        self.columns.values.write(self.columns.sources.len(), write)?;
        Ok(self.emit(0))
    }

    /// Emits the record with its value, and its key if `key_too`, passed through `decode`, which
    /// appends as for [`write`](Self::write). A null stays null, so a tombstone gets the same key
    /// as the record that it deletes.
    #[inline]
    pub fn decode(
        &mut self,
        key_too: bool,
        mut decode: impl FnMut(&[u8], &mut Vec<u8>) -> Result,
    ) -> Result {
        let index = match self.source.value() {
            Some(value) => self.write(|bytes| decode(value, bytes))?.index,
            None => self.keep().index,
        };
        if key_too && let Some(key) = self.source.key() {
            self.columns.keys.write(index, |bytes| decode(key, bytes)).context("the key")?;
        }
        Ok(())
    }

    #[inline]
    fn emit(&mut self, kept_bytes: usize) -> Emitted<'_> {
        let index = self.columns.add(self.source, kept_bytes);
        Emitted { index, source: self.source, columns: self.columns }
    }
}

/// Whether both are null, or the very same bytes in memory.
#[inline]
fn is_same(new: Option<&[u8]>, old: Option<&[u8]>) -> bool {
    new.map(std::ptr::from_ref) == old.map(std::ptr::from_ref)
}

/// The latest output, whose other parts can still be changed.
pub struct Emitted<'a> {
    index: usize,
    source: &'a Record<'a>,
    columns: &'a mut Columns,
}

impl Emitted<'_> {
    /// Sets the key, and with it the partition that the host picks.
    #[inline]
    pub fn key(self, key: impl Bytes) -> Self {
        if key.bytes() == self.source.key() {
            self.columns.keys.truncate(self.index);
        } else {
            self.columns.keys.set(self.index, key.bytes());
        }
        self
    }

    /// Sets a header, in place of all that have its name.
    pub fn header(self, name: impl AsRef<[u8]>, value: impl Bytes) -> Self {
        self.remove_header(&name).append_header(name, value)
    }

    /// Adds a header at the end, even if one has its name.
    pub fn append_header(self, name: impl AsRef<[u8]>, value: impl Bytes) -> Self {
        self.columns.headers.open(self.index, self.source);
        self.columns.headers.push((name.as_ref(), value.bytes()));
        self
    }

    /// Removes every header with this name.
    pub fn remove_header(self, name: impl AsRef<[u8]>) -> Self {
        self.retain_headers(|found| found != name.as_ref())
    }

    /// Removes the headers whose names `keep` turns down.
    pub fn retain_headers(self, keep: impl Fn(&[u8]) -> bool) -> Self {
        let headers = &mut self.columns.headers;
        if headers.is_open(self.index) || !self.source.headers().all(|(name, _)| keep(name)) {
            headers.open(self.index, self.source);
            headers.retain(keep);
        }
        self
    }

    /// Sets the timestamp, in epoch milliseconds.
    pub fn timestamp(self, timestamp: i64) -> Self {
        self.columns.timestamps.push((self.index, timestamp));
        self
    }

    /// Sends the output to one of the pipeline's `routes`; `""` is the sink.
    pub fn route(self, name: &str) -> Result<Self> {
        let route = self.source.input.routes().iter().position(|route| route.name == name);
        let route = route.with_context(|| {
            format!("there is no route named {name:?}: add it to `routes` under [sink]")
        })?;
        self.columns.routes.push((self.index, route as u16));
        Ok(self)
    }

    /// Picks the output partition; `None` gives the choice back to the host.
    ///
    /// # Panics
    /// If the partition is negative.
    pub fn partition(self, partition: impl Into<Option<i32>>) -> Self {
        let partition = partition.into();
        assert!(partition.is_none_or(|partition| partition >= 0), "a partition cannot be negative");
        self.columns.partitions.push((self.index, partition.unwrap_or(-1)));
        self
    }
}
