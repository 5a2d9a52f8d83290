//! How records are fetched and produced.

use super::Properties;
use crate::config::{Codec, FetchTuning, ProduceTuning, error::Result};

/// The most that librdkafka allows, and past any reply that is worth holding in memory.
const MAX_BYTES: i32 = 1_000_000_000;

impl Properties {
    pub fn fetch_tuning(&self) -> Result<FetchTuning> {
        let default = FetchTuning::default();
        let min_bytes = self.number("fetch.min.bytes", 0..=MAX_BYTES)?.unwrap_or(default.min_bytes);
        let partition_max_bytes = self.number("max.partition.fetch.bytes", 1..=MAX_BYTES)?;
        let partition_max_bytes = partition_max_bytes.unwrap_or(default.partition_max_bytes);
        // The default must not undo a larger size that was asked for.
        let roomy = default.max_bytes.max(partition_max_bytes).max(min_bytes);
        Ok(FetchTuning {
            min_bytes,
            partition_max_bytes,
            max_bytes: self.number("fetch.max.bytes", 1..=MAX_BYTES)?.unwrap_or(roomy),
            max_wait: self.millis("fetch.wait.max.ms", 0..=300_000)?.unwrap_or(default.max_wait),
        })
    }

    pub fn produce_tuning(&self) -> Result<ProduceTuning> {
        let default = ProduceTuning::default();
        let codec = self.get("compression.type").map_or(Ok(default.codec), |codec| {
            codec.word(&[
                ("none", Codec::None),
                ("gzip", Codec::Gzip),
                ("snappy", Codec::Snappy),
                ("lz4", Codec::Lz4),
                ("zstd", Codec::Zstd),
            ])
        })?;
        let size = |name, least| {
            Result::Ok(self.number(name, least..=MAX_BYTES)?.map(|size| size.max(1) as usize))
        };
        let transaction_timeout = self.millis("transaction.timeout.ms", 1000..=86_400_000)?;
        Ok(ProduceTuning {
            codec,
            linger: self.millis("linger.ms", 0..=900_000)?.unwrap_or(default.linger),
            batch_bytes: size("batch.size", 0)?.unwrap_or(default.batch_bytes),
            message_max_bytes: size("message.max.bytes", 1000)?,
            transaction_timeout: transaction_timeout.unwrap_or(default.transaction_timeout),
        })
    }
}
