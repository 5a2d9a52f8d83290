//! Batches on their way to a broker.

use bytes::Bytes;

use super::{
    HEADER_BYTES, ProducerStamp, Record,
    compression::{compress, decompress},
    header::{Contents, frame},
    record::{StoredRecord, write_prefix},
};
use crate::config::Codec;

/// Encoded records that are not yet compressed, so that more can join them.
#[derive(Clone, Debug, Default)]
pub struct OpenBatch {
    payload: Vec<u8>,
    count: usize,
    base_timestamp: i64,
    max_timestamp: i64,
}

impl OpenBatch {
    /// The most that a record takes beyond its body: a length, attributes and two deltas.
    pub const MAX_RECORD_PREFIX: usize = 5 + 1 + 10 + 5;

    pub fn count(&self) -> usize {
        self.count
    }

    /// Its size on the wire without compression.
    #[inline]
    pub fn byte_len(&self) -> usize {
        HEADER_BYTES + self.payload.len()
    }

    /// `body_len` is [`Record::body_len`], which the caller has needed already.
    #[inline]
    pub fn push(&mut self, record: Record, body_len: usize) {
        self.begin_record(record.timestamp, body_len);
        record.write_body(&mut self.payload);
    }

    /// The most that [`append`](Self::append) of this batch adds to another.
    pub fn appended_len(&self) -> usize {
        self.payload.len() + self.count * Self::MAX_RECORD_PREFIX
    }

    pub fn append(&mut self, other: &Self) {
        for (timestamp, body) in other.records() {
            self.push_body(timestamp, body);
        }
    }

    /// The first `count` records, and the rest.
    pub fn split_at(&self, count: usize) -> [Self; 2] {
        let mut halves = [Self::default(), Self::default()];
        for (index, (timestamp, body)) in self.records().enumerate() {
            halves[usize::from(index >= count)].push_body(timestamp, body);
        }
        halves
    }

    /// Compresses the records, unless that would make the batch grow past `max_bytes`.
    pub fn seal(&self, codec: Codec, max_bytes: usize) -> SealedBatch {
        let Self { base_timestamp, max_timestamp, count, .. } = *self;
        let payload = compress(codec, &self.payload);
        if payload.len() > self.payload.len() && HEADER_BYTES + payload.len() > max_bytes {
            return self.seal(Codec::None, max_bytes);
        }
        let contents = Contents { codec, base_timestamp, max_timestamp, count };
        SealedBatch { contents, payload: payload.into_boxed_slice().into() }
    }

    pub fn capacity(&self) -> usize {
        self.payload.capacity()
    }

    /// Empties it, and keeps its memory.
    pub fn clear(&mut self) {
        self.payload.clear();
        self.count = 0;
    }

    #[inline(always)]
    fn begin_record(&mut self, timestamp: i64, body_len: usize) {
        if self.count == 0 {
            (self.base_timestamp, self.max_timestamp) = (timestamp, timestamp);
        }
        self.max_timestamp = self.max_timestamp.max(timestamp);
        let timestamp_delta = timestamp.wrapping_sub(self.base_timestamp);
        write_prefix(&mut self.payload, timestamp_delta, self.count as i64, body_len);
        self.count += 1;
    }

    fn push_body(&mut self, timestamp: i64, body: &[u8]) {
        self.begin_record(timestamp, body.len());
        self.payload.extend_from_slice(body);
    }

    fn records(&self) -> impl Iterator<Item = (i64, &[u8])> {
        let mut rest = &self.payload[..];
        std::iter::from_fn(move || StoredRecord::read(&mut rest))
            .map(|record| (self.base_timestamp.wrapping_add(record.timestamp_delta), record.body))
    }
}

/// Compressed records that lack only a producer's header.
#[derive(Clone, Debug)]
pub struct SealedBatch {
    pub(super) contents: Contents,
    pub(super) payload: Bytes,
}

impl SealedBatch {
    pub fn count(&self) -> usize {
        self.contents.count
    }

    pub fn codec(&self) -> Codec {
        self.contents.codec
    }

    /// Its size on the wire.
    pub fn byte_len(&self) -> usize {
        HEADER_BYTES + self.payload.len()
    }

    /// The same stamp gives the same bytes, as a retry needs.
    pub fn frame(&self, stamp: ProducerStamp) -> Vec<u8> {
        frame(self.contents, stamp, &self.payload)
    }

    pub fn reopen(&self) -> OpenBatch {
        let Contents { codec, base_timestamp, max_timestamp, count } = self.contents;
        let mut payload = Vec::new();
        decompress(codec, &self.payload, &mut payload)
            .expect("a sealed batch was compressed here, or has been decoded before");
        OpenBatch { payload, count, base_timestamp, max_timestamp }
    }
}
