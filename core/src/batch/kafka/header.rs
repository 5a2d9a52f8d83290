//! The fixed part in front of a batch's records.

use bytes::{Buf, BufMut};

use super::Corruption;
use crate::config::Codec;

pub const HEADER_BYTES: usize = 61;
/// The base offset and the length, which the length does not count.
const PREFIX_BYTES: usize = 12;
const MAGIC_AT: usize = 16;
const CRC_AT: usize = 17;
const CHECKED_FROM: usize = 21;
const MAGIC: i8 = 2;

const CODEC_BITS: i16 = 0b111;
const LOG_APPEND_TIME: i16 = 1 << 3;
const TRANSACTIONAL: i16 = 1 << 4;
const CONTROL: i16 = 1 << 5;
const CODECS: [Codec; 5] = [Codec::None, Codec::Gzip, Codec::Snappy, Codec::Lz4, Codec::Zstd];

#[derive(Clone, Copy, Debug)]
pub struct BatchHeader {
    pub base_offset: i64,
    /// Above `base_offset`. Compaction keeps it when it removes the last records.
    pub next_offset: i64,
    pub leader_epoch: i32,
    pub codec: Codec,
    attributes: i16,
    pub base_timestamp: i64,
    pub max_timestamp: i64,
    pub producer_id: i64,
    pub count: usize,
}

impl BatchHeader {
    /// Checks the first batch in `bytes` and gives its length, or `None` if it is cut short.
    pub fn read(bytes: &[u8]) -> Result<Option<(Self, usize)>, Corruption> {
        let Some(mut prefix) = bytes.get(..=MAGIC_AT) else { return Ok(None) };
        let (base_offset, length) = (prefix.get_i64(), prefix.get_i32());
        let (leader_epoch, magic) = (prefix.get_i32(), prefix.get_i8());
        let length = usize::try_from(length).or(Err(Corruption::Header))? + PREFIX_BYTES;
        let Some(batch) = bytes.get(..length) else { return Ok(None) };
        if magic != MAGIC {
            return Err(Corruption::Format(magic));
        }
        let mut fields = batch.get(CRC_AT..HEADER_BYTES).ok_or(Corruption::Header)?;
        if fields.get_u32() != crc_fast::crc32_iscsi(&batch[CHECKED_FROM..]) {
            return Err(Corruption::Checksum);
        }
        let attributes = fields.get_i16();
        let span = i64::from(fields.get_i32()) + 1;
        let (base_timestamp, max_timestamp) = (fields.get_i64(), fields.get_i64());
        let producer_id = fields.get_i64();
        fields.advance(6);
        let count = fields.get_i32();
        if base_offset < 0 || span < 1 || !(0..=span).contains(&count.into()) {
            return Err(Corruption::Header);
        }
        let codec = attributes & CODEC_BITS;
        let header = Self {
            base_offset,
            next_offset: base_offset.checked_add(span).ok_or(Corruption::Header)?,
            leader_epoch,
            codec: *CODECS.get(codec as usize).ok_or(Corruption::Codec(codec))?,
            attributes,
            base_timestamp,
            max_timestamp,
            producer_id,
            count: count as usize,
        };
        Ok(Some((header, length)))
    }

    pub fn is_log_append_time(&self) -> bool {
        self.attributes & LOG_APPEND_TIME != 0
    }

    pub fn is_transactional(&self) -> bool {
        self.attributes & TRANSACTIONAL != 0
    }

    pub fn is_control(&self) -> bool {
        self.attributes & CONTROL != 0
    }

    /// Whether a producer could have written these records as they are stored.
    pub fn is_as_produced(&self) -> bool {
        self.attributes & !(CODEC_BITS | TRANSACTIONAL) == 0
            && self.next_offset - self.base_offset == self.count as i64
    }
}

/// What a produced batch's header says of its records.
#[derive(Clone, Copy, Debug)]
pub struct Contents {
    pub codec: Codec,
    pub base_timestamp: i64,
    pub max_timestamp: i64,
    pub count: usize,
}

/// Who sends a batch, and its place among that producer's batches for the partition.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ProducerStamp {
    pub id: i64,
    pub epoch: i16,
    pub sequence: i32,
    pub transactional: bool,
}

/// A whole batch, as a Produce request carries it.
pub fn frame(contents: Contents, stamp: ProducerStamp, payload: &[u8]) -> Vec<u8> {
    let codec = CODECS.iter().position(|&codec| codec == contents.codec).unwrap_or_default();
    let mut batch = Vec::with_capacity(HEADER_BYTES + payload.len());
    batch.put_i64(0);
    batch.put_i32((HEADER_BYTES + payload.len() - PREFIX_BYTES) as i32);
    batch.put_i32(-1);
    batch.put_i8(MAGIC);
    batch.put_u32(0);
    batch.put_i16(codec as i16 | if stamp.transactional { TRANSACTIONAL } else { 0 });
    batch.put_i32(contents.count as i32 - 1);
    batch.put_i64(contents.base_timestamp);
    batch.put_i64(contents.max_timestamp);
    batch.put_i64(stamp.id);
    batch.put_i16(stamp.epoch);
    batch.put_i32(stamp.sequence);
    batch.put_i32(contents.count as i32);
    batch.put_slice(payload);
    write_checksum(&mut batch);
    batch
}

pub fn write_checksum(batch: &mut [u8]) {
    let checksum = crc_fast::crc32_iscsi(&batch[CHECKED_FROM..]);
    batch[CRC_AT..CHECKED_FROM].copy_from_slice(&checksum.to_be_bytes());
}
