//! Records in columns, and the forms they take on the wire, in modules and as text.

mod column;
pub mod dead_letter;
mod headers;
pub mod kafka;
pub mod outcome;
mod outputs;
pub mod pacer;
mod packer;
mod target;
pub mod text;

use std::sync::Arc;

pub use column::{Column, NULL};
pub use dead_letter::{Blame, BlamedStage};
pub use headers::{Header, Headers};
pub use outputs::{ANY_PARTITION, Outputs};
pub use packer::{Packer, WORTH_SENDING_BYTES};
pub use target::{Destinations, Target, TopicLimits, Unfit};

use crate::TopicPartition;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TimestampType {
    #[default]
    Unknown,
    CreateTime,
    LogAppendTime,
}

/// What a record carries, for many records. Every column has the same length.
///
/// A stage that leaves a column alone shares it, which costs no copy and shows that it is unchanged.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Records {
    /// Epoch milliseconds; -1 is none.
    pub timestamps: Arc<Vec<i64>>,
    pub keys: Arc<Column>,
    pub values: Arc<Column>,
    pub headers: Arc<Headers>,
}

impl Records {
    pub fn len(&self) -> usize {
        self.timestamps.len()
    }

    pub fn is_empty(&self) -> bool {
        self.timestamps.is_empty()
    }

    /// The bytes of all keys, values and headers.
    pub fn byte_len(&self) -> usize {
        self.keys.byte_len() + self.values.byte_len() + self.headers.byte_len()
    }

    /// Whether every column is the very one that `other` holds.
    pub fn shares_all(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.timestamps, &other.timestamps)
            && Arc::ptr_eq(&self.keys, &other.keys)
            && Arc::ptr_eq(&self.values, &other.values)
            && Arc::ptr_eq(&self.headers, &other.headers)
    }

    /// Opens the columns for writing; a shared one is copied first.
    pub fn writer(&mut self) -> RecordsWriter<'_> {
        RecordsWriter {
            timestamps: Arc::make_mut(&mut self.timestamps),
            keys: Arc::make_mut(&mut self.keys),
            values: Arc::make_mut(&mut self.values),
            headers: Arc::make_mut(&mut self.headers),
        }
    }
}

/// Appends to [`Records`] with no check of sharing for each record.
pub struct RecordsWriter<'a> {
    timestamps: &'a mut Vec<i64>,
    keys: &'a mut Column,
    values: &'a mut Column,
    headers: &'a mut Headers,
}

impl RecordsWriter<'_> {
    #[inline]
    pub fn push<'h>(
        &mut self,
        timestamp: i64,
        key: Option<&[u8]>,
        value: Option<&[u8]>,
        headers: impl IntoIterator<Item = Header<'h>>,
    ) {
        self.timestamps.push(timestamp);
        self.keys.push(key);
        self.values.push(value);
        self.headers.push(headers);
    }

    /// Appends a copy of one of `from`.
    #[inline]
    pub fn push_from(&mut self, from: &Records, index: usize) {
        let (key, value) = (from.keys.get(index), from.values.get(index));
        self.push(from.timestamps[index], key, value, from.headers.get(index));
    }

    /// Keeps the first `len` records, and the memory of the rest.
    pub fn truncate(&mut self, len: usize) {
        self.timestamps.truncate(len);
        self.keys.truncate(len);
        self.values.truncate(len);
        self.headers.truncate(len);
    }
}

/// Source records of one partition, in order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Batch {
    pub source: TopicPartition,
    pub timestamp_type: TimestampType,
    pub offsets: Vec<i64>,
    pub records: Records,
}

impl Batch {
    pub fn new(source: TopicPartition) -> Self {
        Self {
            source,
            timestamp_type: TimestampType::Unknown,
            offsets: Vec::new(),
            records: Records::default(),
        }
    }

    pub fn len(&self) -> usize {
        self.offsets.len()
    }

    pub fn is_empty(&self) -> bool {
        self.offsets.is_empty()
    }

    pub fn truncate(&mut self, len: usize) {
        self.offsets.truncate(len);
        self.records.writer().truncate(len);
    }
}
