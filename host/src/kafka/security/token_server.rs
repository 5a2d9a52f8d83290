//! Asks an OAuth server for a token, with client credentials.

use std::time::{Duration, SystemTime};

use reqwest::{Certificate, StatusCode, redirect::Policy};
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;
use wasmill_core::config::OAuthClient;

use super::certificates::certificates;
use crate::kafka::{Error, Result};

const MAX_REPLY_BYTES: usize = 1 << 20;
/// For a token that comes with no word of when it expires.
const ASSUMED_LIFETIME: Duration = Duration::from_mins(5);
const MAX_LIFETIME: Duration = Duration::from_hours(24);

#[derive(Clone)]
pub struct Token {
    pub value: SecretString,
    pub expires: SystemTime,
}

impl Token {
    /// `None` once it has expired.
    pub fn remaining(&self) -> Option<Duration> {
        self.expires.duration_since(SystemTime::now()).ok()
    }
}

pub(super) struct TokenServer {
    http: reqwest::Client,
    client: OAuthClient,
    /// For messages. The query is left out, as it may hold a key.
    name: String,
}

impl TokenServer {
    pub fn new(client: &OAuthClient, timeout: Duration) -> Result<Self> {
        let address = client.token_url.split('?').next().unwrap_or_default();
        let name = format!("the token server {address}");
        let build = |authorities: Option<Vec<openssl::x509::X509>>| {
            let mut http = reqwest::Client::builder().timeout(timeout).redirect(Policy::none());
            if let Some(authorities) = authorities {
                let convert = |it: &openssl::x509::X509| Ok(Certificate::from_der(&it.to_der()?)?);
                let trusted: anyhow::Result<Vec<_>> = authorities.iter().map(convert).collect();
                http = http.tls_certs_only(trusted?);
            }
            anyhow::Ok(http.build()?)
        };
        let http =
            build(client.authorities.as_ref().map(certificates).transpose()?).map_err(|error| {
                Error::permanent(format!("cannot set up a client of {name}: {error}"))
            })?;
        Ok(Self { http, client: client.clone(), name })
    }

    pub async fn token(&self) -> Result<Token> {
        let (name, asked) = (&self.name, SystemTime::now());
        let (status, reply) = self.ask().await.map_err(|error| {
            let cause = format!("{:#}", anyhow::Error::from(error.without_url()));
            if cause.contains("certificate verify failed") {
                Error::permanent(format!(
                    "the certificate of {name} is not trusted; \
                     set https.ca.location to its authority ({cause})"
                ))
            } else {
                Error::transient(format!("cannot reach {name}: {cause}"))
            }
        })?;
        if !status.is_success() {
            return Err(self.refusal(status, &reply));
        }
        let printable =
            |text: &&str| !text.is_empty() && text.bytes().all(|b| b.is_ascii_graphic());
        let value = reply["access_token"].as_str().filter(printable).ok_or_else(|| {
            Error::permanent(format!(
                "the reply of {name} has no access_token; check sasl.oauthbearer.token.endpoint.url"
            ))
        })?;
        let token = Token { value: value.into(), expires: asked + lifetime(&reply, value, asked) };
        match token.remaining() {
            Some(_) => Ok(token),
            None => {
                Err(Error::transient(format!("{name} gave an expired token; check the clocks")))
            }
        }
    }

    /// A reply that is not JSON, or is too long, is null.
    async fn ask(&self) -> reqwest::Result<(StatusCode, Value)> {
        let OAuthClient { token_url, client_id, client_secret, scope, .. } = &self.client;
        let mut form = vec![("grant_type", "client_credentials")];
        form.extend(scope.as_deref().map(|scope| ("scope", scope)));
        let request = self.http.post(token_url).header("accept", "application/json").form(&form);
        let request = request.basic_auth(client_id, Some(client_secret.expose_secret()));
        let mut response = request.send().await?;
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await? {
            if body.len() + chunk.len() > MAX_REPLY_BYTES {
                return Ok((response.status(), Value::Null));
            }
            body.extend(chunk);
        }
        Ok((response.status(), serde_json::from_slice(&body).unwrap_or_default()))
    }

    fn refusal(&self, status: StatusCode, reply: &Value) -> Error {
        // Only RFC 6749's own words are repeated: free text might quote the request.
        const CODES: [&str; 6] = [
            "invalid_request",
            "invalid_client",
            "invalid_grant",
            "unauthorized_client",
            "unsupported_grant_type",
            "invalid_scope",
        ];
        let code = CODES.iter().find(|code| reply["error"] == **code);
        let code = code.map(|code| format!(" ({code})")).unwrap_or_default();
        let answered = format!("{} answered {status}{code}", self.name);
        let id = &self.client.client_id;
        match status.as_u16() {
            408 | 429 | 500.. => Error::transient(answered),
            400 | 401 | 403 => Error::permanent(format!(
                "{answered} to client {id:?}; check the client id, the client secret and the scope"
            )),
            _ => Error::permanent(format!("{answered}; check sasl.oauthbearer.token.endpoint.url")),
        }
    }
}

/// What the reply says, which needs no agreement of clocks; else what the token itself says.
fn lifetime(reply: &Value, token: &str, now: SystemTime) -> Duration {
    let seconds = |value: &Value| {
        let seconds = value.as_f64().or_else(|| value.as_str()?.parse().ok())?;
        Duration::try_from_secs_f64(seconds).ok()
    };
    let claimed = || {
        let claims = token.split('.').nth(1)?;
        let claims =
            base64::Engine::decode(&base64::prelude::BASE64_URL_SAFE_NO_PAD, claims).ok()?;
        let expiry = seconds(&serde_json::from_slice::<Value>(&claims).ok()?["exp"])?;
        Some(expiry.saturating_sub(now.duration_since(SystemTime::UNIX_EPOCH).ok()?))
    };
    seconds(&reply["expires_in"]).or_else(claimed).unwrap_or(ASSUMED_LIFETIME).min(MAX_LIFETIME)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_lifetime_comes_from_the_reply_then_the_token() {
        let now = SystemTime::UNIX_EPOCH + Duration::from_secs(1000);
        let expiring_at_1090 = "e30.eyJleHAiOjEwOTB9.";
        for (reply, token, seconds) in [
            (json!({ "expires_in": 60 }), expiring_at_1090, 60),
            (json!({ "expires_in": "3599" }), "opaque", 3599),
            (json!({}), expiring_at_1090, 90),
            (json!({ "expires_in": -1 }), "opaque", 300),
            (json!({ "expires_in": 1e18 }), "opaque", 86_400),
        ] {
            assert_eq!(lifetime(&reply, token, now).as_secs(), seconds, "{reply}");
        }
    }
}
