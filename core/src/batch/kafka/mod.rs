//! Kafka's record-batch format (magic 2), read and written a whole batch at a time.
//!
//! Reading: [`Segment::scan`] checks a fetch reply, and a [`Decoder`] turns it into columns.
//! Writing: an [`OpenBatch`] gathers records, and becomes a [`SealedBatch`].

mod compression;
mod decode;
mod encode;
mod header;
mod lz4;
mod record;
mod segment;
#[cfg(test)]
mod tests;
mod varint;

pub use compression::MAX_BATCH_BYTES;
pub use decode::{Chunk, Decoder, WholeBatch};
pub use encode::{OpenBatch, SealedBatch};
pub use header::{HEADER_BYTES, ProducerStamp};
pub use record::Record;
pub use segment::{AbortedTransaction, Segment};

/// What is wrong with a batch.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Corruption {
    #[error("its checksum does not match its bytes")]
    Checksum,
    #[error("it has message format {0}, and only format 2 (Kafka 0.11 and later) can be read")]
    Format(i8),
    #[error("it names the unknown compression codec {0}")]
    Codec(i16),
    #[error("it does not decompress: {0}")]
    Compression(String),
    #[error("it decompresses to more than the limit of {} MiB", MAX_BATCH_BYTES >> 20)]
    TooLarge,
    #[error("its header is inconsistent")]
    Header,
    #[error("a record in it is malformed")]
    Record,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the batch at offset {offset} cannot be read: {cause}")]
pub struct CorruptBatch {
    pub offset: i64,
    pub cause: Corruption,
}
