//! Turns a segment into columns, a chunk at a time.

use std::{iter, ops::Range};

use super::{
    CorruptBatch, Corruption, SealedBatch, Segment,
    compression::decompress,
    header::{BatchHeader, Contents},
    record::{StoredRecord, read_field},
    varint,
};
use crate::{
    TopicPartition,
    batch::{Batch, RecordsWriter, TimestampType},
};

/// A chunk takes no further batch past this size, so that it stays in the processor's cache.
const CHUNK_BYTES: usize = 128 << 10;
/// One batch is cut into several chunks past this size.
const MAX_CHUNK_BYTES: usize = 4 << 20;
/// What the columns spend on a record beyond its bytes.
const COLUMN_BYTES_PER_RECORD: usize = 48;

/// Decoded records. Reused from one chunk to the next.
pub struct Chunk {
    pub batch: Batch,
    /// The batches in it that could be produced again as they are stored.
    pub whole: Vec<WholeBatch>,
}

impl Default for Chunk {
    fn default() -> Self {
        Self { batch: Batch::new(TopicPartition::new("", 0)), whole: Vec::new() }
    }
}

pub struct WholeBatch {
    /// Its records in the chunk.
    pub records: Range<usize>,
    /// Its size when decompressed.
    pub record_bytes: usize,
    index: usize,
}

impl WholeBatch {
    /// The stored bytes, ready for a new header. `segment` is the one that was decoded.
    pub fn forward(&self, segment: &Segment) -> SealedBatch {
        let stored = &segment.batches[self.index];
        let BatchHeader { codec, base_timestamp, max_timestamp, count, .. } = stored.header;
        let contents = Contents { codec, base_timestamp, max_timestamp, count };
        SealedBatch { contents, payload: segment.bytes.slice(stored.payload.clone()) }
    }
}

/// Reads the committed records of a segment that lie in a range of offsets.
pub struct Decoder<'a> {
    segment: &'a Segment,
    /// What is still to be read.
    range: Range<i64>,
    /// The batch that is read next.
    index: usize,
    /// That batch's records, once decompressed.
    payload: &'a mut Vec<u8>,
    /// How far into `payload` the last chunk went, if it ended there.
    resume: Option<Place>,
}

#[derive(Clone, Copy)]
struct Place {
    byte: usize,
    records: usize,
    /// Offsets only grow.
    least_delta: i64,
}

impl<'a> Decoder<'a> {
    pub fn new(segment: &'a Segment, range: Range<i64>, scratch: &'a mut Vec<u8>) -> Self {
        let index = segment.batches.partition_point(|b| b.header.next_offset <= range.start);
        let range = range.start..range.end.min(segment.end().offset).max(range.start);
        Self { segment, range, index, payload: scratch, resume: None }
    }

    /// Every record before this offset has been given out.
    pub fn position(&self) -> i64 {
        self.range.start
    }

    /// The size of the batch in hand: what it costs to take up reading here again.
    pub fn held_bytes(&self) -> usize {
        self.payload.len()
    }

    /// Replaces `chunk` with the next records; false once there are none.
    /// Records in front of a corrupt batch are given out before the error is.
    pub fn next(&mut self, chunk: &mut Chunk) -> Result<bool, CorruptBatch> {
        chunk.batch.truncate(0);
        chunk.whole.clear();
        let mut size = 0;
        while size < CHUNK_BYTES && !self.range.is_empty() {
            let stored = &self.segment.batches[self.index];
            let header = stored.header;
            let timestamp_type = match header.is_log_append_time() {
                true => TimestampType::LogAppendTime,
                false => TimestampType::CreateTime,
            };
            if stored.delivered && header.base_offset < self.range.end {
                let first = chunk.batch.len();
                if first > 0 && chunk.batch.timestamp_type != timestamp_type {
                    break;
                }
                chunk.batch.timestamp_type = timestamp_type;
                match self.read_batch(&mut chunk.batch) {
                    Ok(bytes) => size += bytes,
                    Err(_) if first > 0 => {
                        chunk.batch.truncate(first);
                        break;
                    }
                    Err(cause) => return Err(CorruptBatch { offset: header.base_offset, cause }),
                }
                if self.resume.is_some() {
                    break;
                }
                let records = first..chunk.batch.len();
                if records.len() == header.count && header.is_as_produced() {
                    let record_bytes = self.payload.len();
                    chunk.whole.push(WholeBatch { records, record_bytes, index: self.index });
                }
            }
            self.range.start = header.next_offset.min(self.range.end);
            self.index += 1;
        }
        Ok(!chunk.batch.is_empty())
    }

    /// Appends records of the batch in hand, and returns what they take up.
    fn read_batch(&mut self, batch: &mut Batch) -> Result<usize, Corruption> {
        let stored = &self.segment.batches[self.index];
        let header = stored.header;
        let mut place = match self.resume.take() {
            Some(place) => place,
            None => {
                let compressed = &self.segment.bytes[stored.payload.clone()];
                decompress(header.codec, compressed, self.payload)?;
                Place { byte: 0, records: 0, least_delta: 0 }
            }
        };
        let span = header.next_offset - header.base_offset;
        let mut rest = &self.payload[place.byte..];
        let mut columns = batch.records.writer();
        let mut size = 0;
        while place.records < header.count {
            if size >= MAX_CHUNK_BYTES {
                place.byte = self.payload.len() - rest.len();
                self.range.start = header.base_offset + place.least_delta;
                self.resume = Some(place);
                return Ok(size);
            }
            let record = StoredRecord::read(&mut rest)
                .filter(|record| (place.least_delta..span).contains(&record.offset_delta))
                .ok_or(Corruption::Record)?;
            place.records += 1;
            place.least_delta = record.offset_delta + 1;
            let offset = header.base_offset + record.offset_delta;
            if self.range.contains(&offset) {
                let timestamp = match header.is_log_append_time() {
                    true => header.max_timestamp,
                    false => header.base_timestamp.wrapping_add(record.timestamp_delta),
                };
                read_body(record.body, timestamp, &mut columns).ok_or(Corruption::Record)?;
                batch.offsets.push(offset);
                size += record.body.len() + COLUMN_BYTES_PER_RECORD;
            }
        }
        if rest.is_empty() { Ok(size) } else { Err(Corruption::Record) }
    }
}

#[inline(always)]
fn read_body(mut body: &[u8], timestamp: i64, columns: &mut RecordsWriter) -> Option<()> {
    let (key, value) = (read_field(&mut body)?, read_field(&mut body)?);
    let mut headers_left = varint::read(&mut body)?;
    let headers = iter::from_fn(|| {
        if headers_left <= 0 {
            return None;
        }
        let header = (read_field(&mut body)??, read_field(&mut body)?);
        headers_left -= 1;
        Some(header)
    });
    columns.push(timestamp, key, value, headers);
    (headers_left == 0 && body.is_empty()).then_some(())
}
