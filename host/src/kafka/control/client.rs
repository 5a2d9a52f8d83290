//! What every librdkafka client of ours is set up with.

use std::{fmt::Display, sync::Arc};

use rdkafka::{
    ClientConfig, ClientContext,
    client::Client,
    config::RDKafkaLogLevel,
    error::{KafkaError, RDKafkaErrorCode},
};
use secrecy::ExposeSecret;
use wasmill_core::config::{AddressFamily, Sasl};

use super::native;
use crate::kafka::{Error, wire::Dialer};

pub fn settings(dialer: &Dialer) -> ClientConfig {
    // Left to librdkafka, OpenSSL would free itself at exit, under threads that are still ending.
    openssl::init();
    let connection = &dialer.settings;
    let millis = |duration: std::time::Duration| duration.as_millis().to_string();
    let size = |bytes: Option<u32>| bytes.unwrap_or(0).to_string();
    let family = match connection.socket.family {
        AddressFamily::Any => "any",
        AddressFamily::V4 => "v4",
        AddressFamily::V6 => "v6",
    };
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
        .set("reconnect.backoff.ms", millis(connection.retry_backoff))
        .set("reconnect.backoff.max.ms", millis(connection.retry_backoff_max))
        .set("socket.keepalive.enable", "true")
        .set("socket.send.buffer.bytes", size(connection.socket.send_buffer_bytes))
        .set("socket.receive.buffer.bytes", size(connection.socket.receive_buffer_bytes))
        .set("broker.address.family", family);
    secure(&mut config, dialer);
    config
}

fn secure(config: &mut ClientConfig, dialer: &Dialer) {
    let security = &dialer.settings.security;
    config.set("security.protocol", security.protocol());
    if let Some(tls) = &security.tls {
        let algorithm = if tls.verify_host_name { "https" } else { "none" };
        config
            .set("enable.ssl.certificate.verification", tls.verify_certificate.to_string())
            .set("ssl.endpoint.identification.algorithm", algorithm);
    }
    for (name, pem) in &dialer.pem_properties {
        config.set(*name, pem.expose_secret());
    }
    if let Some(sasl) = &security.sasl {
        config.set("sasl.mechanism", sasl.mechanism());
    }
    if let Some(Sasl::Password { username, password, .. }) = &security.sasl {
        config.set("sasl.username", username).set("sasl.password", password.expose_secret());
    }
}

/// Under OAuth, gives `owner`'s client each of the wire plane's tokens for as long as it lives.
/// librdkafka's own way of asking needs a polled client, and has no place for extensions.
pub fn supply_tokens<T: Send + Sync + 'static, C: ClientContext + 'static>(
    dialer: &Dialer,
    owner: &Arc<T>,
    client: fn(&T) -> &Client<C>,
) {
    let (Some(tokens), Some(Sasl::OAuth(oauth))) = (&dialer.tokens, &dialer.settings.security.sasl)
    else {
        return;
    };
    let (owner, oauth) = (Arc::downgrade(owner), oauth.clone());
    tokens.supply(move |token| {
        let Some(owner) = owner.upgrade() else { return false };
        if let Err(code) = native::set_token(client(&owner), token, &oauth) {
            tracing::debug!("librdkafka did not take the OAuth token: {code}");
        }
        true
    });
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
        (Some(code), _) => from_code(code, doing),
        // Its own text would show the value, which may be a secret.
        (_, KafkaError::ClientConfig(_, _, key, _)) => {
            Error::permanent(format!("{doing}: librdkafka does not accept the value of {key}"))
        }
        (_, error) => Error::permanent(format!("{doing}: {error}")),
    }
}
