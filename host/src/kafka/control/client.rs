//! What every librdkafka client of ours is set up with.

use std::fmt::Display;

use rdkafka::{
    ClientConfig,
    config::RDKafkaLogLevel,
    error::{KafkaError, RDKafkaErrorCode},
};

use crate::kafka::{Error, wire::Dialer};

pub fn settings(dialer: &Dialer) -> ClientConfig {
    // Left to librdkafka, OpenSSL would free itself at exit, under threads that are still ending.
    openssl::init();
    let connection = &dialer.settings;
    let millis = |duration: std::time::Duration| duration.as_millis().to_string();
    let mut config = ClientConfig::new();
    config
        .set("bootstrap.servers", connection.brokers.join(","))
        .set("client.id", &connection.client_id)
        .set("allow.auto.create.topics", "false")
        .set("enable.metrics.push", "false")
        .set("socket.timeout.ms", millis(connection.request_timeout))
        .set("socket.connection.setup.timeout.ms", millis(connection.connect_timeout))
        .set("retry.backoff.ms", millis(connection.retry_backoff))
        .set("retry.backoff.max.ms", millis(connection.retry_backoff_max))
        .set("reconnect.backoff.max.ms", "1000");
    config
}

/// librdkafka retries by itself, and a pipeline that stalls says why, so its log is only detail.
pub fn log(_level: RDKafkaLogLevel, facility: &str, message: &str) {
    tracing::debug!("librdkafka {facility}: {message}");
}

pub fn from_code(code: RDKafkaErrorCode, doing: impl Display) -> Error {
    Error::from_code(code as i32, code, doing)
}

pub fn from_error(error: KafkaError, doing: impl Display) -> Error {
    match (error.rdkafka_error_code(), error) {
        (Some(code), _) | (_, KafkaError::AdminOp(code)) => from_code(code, doing),
        // Its own text would show the value, which may be a secret.
        (_, KafkaError::ClientConfig(_, _, key, _)) => {
            Error::permanent(format!("{doing}: librdkafka does not accept the value of {key}"))
        }
        (_, error) => Error::permanent(format!("{doing}: {error}")),
    }
}
