//! Signing in on the wire plane.

use std::time::Duration;

use kafka_protocol::{
    ResponseError,
    messages::{SaslAuthenticateRequest, SaslHandshakeRequest},
};
use rsasl::prelude::{Mechname, SASLClient, SASLConfig};
use secrecy::ExposeSecret;
use tokio::time::Instant;
use wasmill_core::config::OAuthClient;

use super::{
    calls::{check, text},
    connection::Connection,
};
use crate::kafka::{Error, Result, security::Token};

/// Whether the listener takes a mechanism.
pub enum Offer {
    Taken,
    Others(String),
    NoSasl,
}

pub async fn offer(connection: &mut Connection, mechanism: &str) -> Result<Offer> {
    let request = SaslHandshakeRequest::default().with_mechanism(text(mechanism));
    let reply = connection.call(&request).await?;
    let others = || reply.mechanisms.iter().map(|name| name.escape_debug().to_string());
    match ResponseError::try_from_code(reply.error_code) {
        Some(ResponseError::IllegalSaslState) => Ok(Offer::NoSasl),
        Some(ResponseError::UnsupportedSaslMechanism) => {
            Ok(Offer::Others(others().collect::<Vec<_>>().join(", ")))
        }
        _ => check(reply.error_code, "choosing how to sign in").map(|()| Offer::Taken),
    }
}

/// PLAIN or SCRAM.
pub async fn with_password(
    connection: &mut Connection,
    mechanism: &str,
    username: &str,
    password: &str,
) -> Result<()> {
    let address = connection.framer.address.clone();
    let failed = |cause: &dyn std::fmt::Display| {
        Error::permanent(format!(
            "{mechanism} authentication with broker {address} failed: {cause}"
        ))
    };
    let name = Mechname::parse(mechanism.as_bytes()).map_err(|error| failed(&error))?;
    let mut session = SASLConfig::with_credentials(None, username.into(), password.into())
        .and_then(|config| SASLClient::new(config).start_suggested(&[name]))
        .map_err(|error| failed(&error))?;
    let mut challenge = None;
    loop {
        let mut message = Vec::new();
        let state = session.step(challenge.as_deref(), &mut message).map_err(|e| failed(&e))?;
        if state.has_sent_message() {
            challenge = Some(exchange(connection, message, password).await?.map_err(|said| {
                failed(&format_args!("check the password of user {username:?} ({said})"))
            })?);
        }
        if state.is_finished() {
            return Ok(());
        }
    }
}

/// OAUTHBEARER, as in RFC 7628.
pub async fn with_token(
    connection: &mut Connection,
    client: &OAuthClient,
    token: &Token,
) -> Result<()> {
    let secret = token.value.expose_secret();
    let extensions = client.extensions.iter().map(|(name, value)| format!("{name}={value}\x01"));
    let message = format!("n,,\x01auth=Bearer {secret}\x01{}\x01", String::from_iter(extensions));
    let said = match exchange(connection, message.into_bytes(), secret).await? {
        Ok(challenge) if challenge.is_empty() => return Ok(()),
        Ok(challenge) => harmless(&String::from_utf8_lossy(&challenge), secret),
        Err(said) => said,
    };
    let refused = format!(
        "OAUTHBEARER authentication with broker {} failed: it refused the token of client {:?} ({said})",
        connection.framer.address, client.client_id
    );
    // The broker rounds expiry to seconds, and its clock is not ours.
    Err(match token.remaining() {
        Some(left) if left > Duration::from_secs(30) => Error::permanent(format!(
            "{refused}; check the token's issuer, audience and scope, and the extensions"
        )),
        _ => Error::transient(refused),
    })
}

/// One message and the broker's next challenge, or else its words of refusal.
async fn exchange(
    connection: &mut Connection,
    message: Vec<u8>,
    secret: &str,
) -> Result<std::result::Result<bytes::Bytes, String>> {
    let request = SaslAuthenticateRequest::default().with_auth_bytes(message.into());
    let reply = connection.call(&request).await?;
    if reply.error_code == ResponseError::SaslAuthenticationFailed.code() {
        return Ok(Err(harmless(&reply.error_message.unwrap_or_default(), secret)));
    }
    check(reply.error_code, format_args!("signing in to broker {}", connection.framer.address))?;
    if let Ok(millis @ 1..) = u64::try_from(reply.session_lifetime_ms) {
        // The last quarter is for requests that are on their way, or wait behind a slow one.
        connection.expires = Instant::now().checked_add(Duration::from_millis(millis) * 3 / 4);
    }
    Ok(Ok(reply.auth_bytes))
}

/// A broker's words on one line. A plug-in of the broker's might quote what it was sent.
fn harmless(words: &str, secret: &str) -> String {
    let words = words.replace(secret, "[hidden]");
    words.chars().filter(|c| !c.is_control()).take(300).collect()
}
