//! One partition's part of a fetch reply, checked and cut into batches.

use std::{cmp::Reverse, collections::HashSet, ops::Range};

use bytes::{Buf, Bytes};

use super::{
    CorruptBatch, Corruption,
    header::{BatchHeader, HEADER_BYTES},
    record::{StoredRecord, read_field},
};
use crate::progress::Cursor;

#[derive(Clone, Copy, Debug)]
pub struct AbortedTransaction {
    pub producer_id: i64,
    pub first_offset: i64,
}

/// Whole, checksummed batches in the order of their offsets. Never empty.
#[derive(Debug)]
pub struct Segment {
    pub(super) bytes: Bytes,
    pub(super) batches: Vec<StoredBatch>,
}

#[derive(Debug)]
pub(super) struct StoredBatch {
    pub header: BatchHeader,
    pub payload: Range<usize>,
    /// False for markers, aborted records, and what compaction has emptied.
    pub delivered: bool,
}

impl Segment {
    /// `None` if no batch is whole. Good batches in front of a corrupt one are returned, so the
    /// error comes when that one is first.
    pub fn scan(
        bytes: &[u8],
        mut aborted: Vec<AbortedTransaction>,
    ) -> Result<Option<Self>, CorruptBatch> {
        aborted.sort_unstable_by_key(|transaction| Reverse(transaction.first_offset));
        let mut aborting = HashSet::new();
        let mut batches: Vec<StoredBatch> = Vec::new();
        let mut at = 0;
        loop {
            let (header, length) = match BatchHeader::read(&bytes[at..]) {
                Ok(Some(batch)) => batch,
                Err(cause) if at == 0 => return Err(corrupt(bytes, cause)),
                Ok(None) | Err(_) => break,
            };
            if batches.last().is_some_and(|last| header.base_offset < last.header.next_offset) {
                break;
            }
            while let Some(begun) = aborted.pop_if(|next| next.first_offset < header.next_offset) {
                aborting.insert(begun.producer_id);
            }
            let payload = at + HEADER_BYTES..at + length;
            if header.is_control() && is_abort_marker(&bytes[payload.clone()]) {
                aborting.remove(&header.producer_id);
            }
            let is_aborted = header.is_transactional() && aborting.contains(&header.producer_id);
            let delivered = !header.is_control() && !is_aborted && header.count > 0;
            batches.push(StoredBatch { header, payload, delivered });
            at += length;
        }
        // A copy, so that a small segment does not keep a whole reply alive.
        Ok((at > 0).then(|| Self { bytes: Bytes::copy_from_slice(&bytes[..at]), batches }))
    }

    /// The memory that it holds.
    pub fn byte_len(&self) -> usize {
        self.bytes.len() + size_of_val(&self.batches[..])
    }

    pub fn bytes_per_offset(&self) -> f64 {
        let first = self.batches.first().map_or(0, |first| first.header.base_offset);
        self.bytes.len() as f64 / (self.end().offset - first) as f64
    }

    /// Where the next fetch begins.
    pub fn end(&self) -> Cursor {
        self.cursor(self.batches.last().map_or(0, |last| last.header.next_offset))
    }

    /// A cursor at `offset`, with the leader epoch of the offset before it if that is in here.
    pub fn cursor(&self, offset: i64) -> Cursor {
        let index = self.batches.partition_point(|batch| batch.header.next_offset < offset);
        match self.batches.get(index).map(|batch| batch.header) {
            Some(header) if header.base_offset < offset => {
                Cursor { offset, leader_epoch: header.leader_epoch }
            }
            _ => Cursor::at(offset),
        }
    }

    /// Where the first batch with a timestamp at or after `millis` begins.
    pub fn first_batch_reaching(&self, millis: i64) -> Option<i64> {
        let mut headers = self.batches.iter().map(|batch| batch.header);
        headers.find(|header| header.max_timestamp >= millis).map(|header| header.base_offset)
    }
}

fn corrupt(mut batch: &[u8], cause: Corruption) -> CorruptBatch {
    CorruptBatch { offset: batch.try_get_i64().unwrap_or(-1), cause }
}

/// A marker's key is a version and a type, where 0 is an abort.
fn is_abort_marker(mut payload: &[u8]) -> bool {
    let key = StoredRecord::read(&mut payload).and_then(|mut marker| read_field(&mut marker.body));
    matches!(key, Some(Some([_, _, 0, 0, ..])))
}
