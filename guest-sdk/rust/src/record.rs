//! One input record, borrowed from the batch's columns.

use std::cell::OnceCell;

use crate::abi::{Batch, types::Column};
pub use crate::abi::{host::Route, types::TimestampType};

/// A header's name and its value, which may be null.
pub type Header<'a> = (&'a [u8], Option<&'a [u8]>);

/// A batch, with the pipeline's routes once a record has asked for them.
pub(crate) struct Input<'a> {
    pub batch: &'a Batch,
    routes: OnceCell<Vec<Route>>,
    fetch_routes: fn() -> Vec<Route>,
}

impl<'a> Input<'a> {
    pub fn new(batch: &'a Batch, fetch_routes: fn() -> Vec<Route>) -> Self {
        Self { batch, routes: OnceCell::new(), fetch_routes }
    }

    pub fn routes(&self) -> &[Route] {
        self.routes.get_or_init(|| {
            let mut routes = (self.fetch_routes)();
            for topic in routes.iter_mut().filter_map(|route| route.topic.as_mut()) {
                *topic = topic.replace("{topic}", &self.batch.topic);
            }
            routes
        })
    }
}

/// A Kafka record, or what an earlier module made of one.
pub struct Record<'a> {
    pub(crate) input: &'a Input<'a>,
    pub(crate) index: usize,
    key: Option<&'a [u8]>,
    value: Option<&'a [u8]>,
    header_count: usize,
    header_names: Entries<'a>,
    header_values: Entries<'a>,
}

impl<'a> Record<'a> {
    /// The key; `None` is null, which is not the same as empty.
    #[inline]
    pub fn key(&self) -> Option<&'a [u8]> {
        self.key
    }

    /// The value; `None` is a tombstone.
    #[inline]
    pub fn value(&self) -> Option<&'a [u8]> {
        self.value
    }

    /// Every header, in order and with duplicates.
    #[inline]
    pub fn headers(&self) -> impl Iterator<Item = Header<'a>> + use<'a> {
        let (mut names, mut values) = (self.header_names, self.header_values);
        (0..self.header_count).map(move |_| (names.take().unwrap_or_default(), values.take()))
    }

    /// The value of the last header with this name, unless it is null.
    pub fn header(&self, name: &str) -> Option<&'a [u8]> {
        self.headers().filter(|&(found, _)| found == name.as_bytes()).last()?.1
    }

    /// Epoch milliseconds.
    pub fn timestamp(&self) -> Option<i64> {
        Some(self.input.batch.timestamps[self.index]).filter(|&timestamp| timestamp != -1)
    }

    /// Whether the producer or the broker set the timestamp.
    pub fn timestamp_type(&self) -> TimestampType {
        self.input.batch.timestamp_type
    }

    /// The source topic.
    pub fn topic(&self) -> &'a str {
        &self.input.batch.topic
    }

    /// The source partition.
    pub fn partition(&self) -> i32 {
        self.input.batch.partition
    }

    /// The source offset, which repeats after an earlier module split a record.
    pub fn offset(&self) -> i64 {
        self.input.batch.offsets[self.index]
    }

    /// Where the record is bound so far.
    pub fn route(&self) -> &'a Route {
        &self.input.routes()[usize::from(self.input.batch.routes[self.index])]
    }
}

/// What is left to read of a column.
#[derive(Clone, Copy)]
struct Entries<'a> {
    lengths: &'a [i32],
    bytes: &'a [u8],
}

impl<'a> Entries<'a> {
    fn of(column: &'a Column) -> Self {
        Self { lengths: &column.lengths, bytes: &column.bytes }
    }

    #[inline]
    fn take(&mut self) -> Option<&'a [u8]> {
        let length = usize::try_from(*self.lengths.split_off_first()?).ok()?;
        self.bytes.split_off(..length)
    }
}

/// Reads a batch's records from the front.
pub(crate) struct Records<'a> {
    input: &'a Input<'a>,
    pub next: usize,
    keys: Entries<'a>,
    values: Entries<'a>,
    header_names: Entries<'a>,
    header_values: Entries<'a>,
}

impl<'a> Records<'a> {
    pub fn of(input: &'a Input<'a>) -> Self {
        let batch = input.batch;
        Self {
            input,
            next: 0,
            keys: Entries::of(&batch.keys),
            values: Entries::of(&batch.values),
            header_names: Entries::of(&batch.headers.names),
            header_values: Entries::of(&batch.headers.values),
        }
    }

    #[inline]
    pub fn take(&mut self) -> Record<'a> {
        let record = Record {
            input: self.input,
            index: self.next,
            key: self.keys.take(),
            value: self.values.take(),
            header_count: self.input.batch.headers.counts[self.next] as usize,
            header_names: self.header_names,
            header_values: self.header_values,
        };
        for _ in 0..record.header_count {
            self.header_names.take();
            self.header_values.take();
        }
        self.next += 1;
        record
    }
}
