//! Client properties after validation: the one value that both Kafka planes read.

use std::time::Duration;

use super::Security;

/// How to reach the cluster.
#[derive(Clone, Debug)]
pub struct Connection {
    /// Each is `host:port`.
    pub brokers: Vec<String>,
    pub client_id: String,
    /// How long a reply may take, beyond any wait that the request asks for.
    pub request_timeout: Duration,
    /// How long connecting and signing in may take.
    pub connect_timeout: Duration,
    /// The first wait before trying again; it doubles up to `retry_backoff_max`.
    pub retry_backoff: Duration,
    pub retry_backoff_max: Duration,
    pub socket: SocketOptions,
    pub security: Security,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SocketOptions {
    /// `None` leaves the size to the operating system.
    pub send_buffer_bytes: Option<u32>,
    pub receive_buffer_bytes: Option<u32>,
    pub family: AddressFamily,
}

/// Which of a broker's addresses are tried.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum AddressFamily {
    #[default]
    Any,
    V4,
    V6,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FetchTuning {
    pub min_bytes: i32,
    pub max_bytes: i32,
    pub partition_max_bytes: i32,
    pub max_wait: Duration,
}

impl Default for FetchTuning {
    fn default() -> Self {
        Self {
            min_bytes: 1,
            max_bytes: 2 << 20,
            partition_max_bytes: 1 << 20,
            max_wait: Duration::from_millis(500),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Codec {
    None,
    Gzip,
    Snappy,
    Lz4,
    Zstd,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ProduceTuning {
    pub codec: Codec,
    /// How long a batch that is not full may wait for more records.
    pub linger: Duration,
    /// The most that a batch of several records holds before compression.
    pub batch_bytes: usize,
    /// A limit on one output, beside the topic's own.
    pub message_max_bytes: Option<usize>,
    pub transaction_timeout: Duration,
}

impl Default for ProduceTuning {
    fn default() -> Self {
        Self {
            codec: Codec::Lz4,
            linger: Duration::ZERO,
            batch_bytes: 1_000_000,
            message_max_bytes: None,
            transaction_timeout: Duration::from_secs(10),
        }
    }
}
