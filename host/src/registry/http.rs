//! Confluent's REST API: the requests that read a schema.

use std::{error::Error, fs, time::Duration};

use anyhow::{Context, ensure};
use reqwest::{Certificate, Response, StatusCode, Url, header::ACCEPT};
use secrecy::ExposeSecret;
use serde::Deserialize;
use wasmill_core::config::SchemaRegistry;

use super::{Lookup, Reference, Refused, Schema};

const REQUEST_TIMEOUT: Duration = Duration::from_secs(15);
const FIRST_RETRY: Duration = Duration::from_millis(100);
const LAST_RETRY: Duration = Duration::from_secs(10);
const MAX_REPLY_BYTES: usize = 16 << 20;
/// No such subject, version or schema; then the same for one that was deleted.
const NOT_FOUND_CODES: [u32; 5] = [40401, 40402, 40403, 40404, 40406];

#[derive(Clone)]
pub struct Client {
    http: reqwest::Client,
    base: Url,
    settings: SchemaRegistry,
}

enum Trouble {
    /// Worth another try.
    Outage(String),
    Refusal(String),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SchemaReply {
    /// Left out when the request named it.
    id: Option<u32>,
    /// Left out for Avro.
    schema_type: Option<String>,
    schema: String,
    references: Option<Vec<Reference>>,
}

#[derive(Deserialize)]
struct ErrorReply {
    error_code: u32,
}

impl Client {
    pub fn new(settings: &SchemaRegistry) -> anyhow::Result<Self> {
        let base =
            Url::parse(&settings.url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let base = base.context("the schema registry's URL must begin with http:// or https://")?;
        let mut http = reqwest::Client::builder()
            .timeout(REQUEST_TIMEOUT)
            .user_agent(concat!("wasmill/", env!("CARGO_PKG_VERSION")));
        if let Some(path) = &settings.ca_file {
            let read = || {
                let certificates = Certificate::from_pem_bundle(&fs::read(path)?)?;
                ensure!(!certificates.is_empty(), "it holds no PEM certificate");
                Ok(certificates)
            };
            let named = || format!("cannot use the schema registry's ca-file {}", path.display());
            http = http.tls_certs_only(read().with_context(named)?);
        }
        Ok(Self { http: http.build()?, base, settings: settings.clone() })
    }

    pub async fn get(&self, lookup: &Lookup) -> Result<Option<Schema>, Refused> {
        let schema = |reply: SchemaReply| {
            Some(Schema {
                id: if let Lookup::Id(id) = lookup { *id } else { reply.id? },
                format: reply.schema_type.unwrap_or_else(|| "AVRO".into()),
                text: reply.schema,
                references: reply.references.unwrap_or_default(),
            })
        };
        self.ask(self.url(lookup), |body| schema(serde_json::from_slice(body).ok()?)).await
    }

    /// The subjects that hold the schema with this id.
    pub async fn subjects(&self, id: u32) -> Result<Vec<String>, Refused> {
        let mut url = self.url(&Lookup::Id(id));
        url.iter_mut().flat_map(Url::path_segments_mut).for_each(|mut it| _ = it.push("subjects"));
        Ok(self.ask(url, |body| serde_json::from_slice(body).ok()).await?.unwrap_or_default())
    }

    /// Retries an outage for ever.
    async fn ask<T>(
        &self,
        address: Option<Url>,
        read: impl Fn(&[u8]) -> Option<T>,
    ) -> Result<Option<T>, Refused> {
        let Some(address) = address else { return Ok(None) };
        let url = &self.settings.url;
        let mut wait = FIRST_RETRY;
        loop {
            match self.request(address.clone(), &read).await {
                Ok(answer) => return Ok(answer),
                Err(Trouble::Refusal(problem)) => {
                    return Err(Refused { url: url.clone(), problem });
                }
                Err(Trouble::Outage(cause)) => {
                    tracing::warn!("waiting for the schema registry at {url}: {cause}");
                }
            }
            tokio::time::sleep(wait.mul_f64(0.5 + fastrand::f64() / 2.0)).await;
            wait = (wait * 2).min(LAST_RETRY);
        }
    }

    async fn request<T>(
        &self,
        url: Url,
        read: impl Fn(&[u8]) -> Option<T>,
    ) -> Result<Option<T>, Trouble> {
        let mut request = (self.http.get(url))
            .header(ACCEPT, "application/vnd.schemaregistry.v1+json, application/json");
        if let Some(username) = &self.settings.username {
            let password = self.settings.password.as_ref().map(ExposeSecret::expose_secret);
            request = request.basic_auth(username, password);
        }
        let response = request.send().await?;
        let status = response.status();
        let body = read_body(response).await?;
        let not_a_registry = || {
            Trouble::Refusal(format!(
                "answered {status}, but not as a registry does. Check its URL"
            ))
        };
        let code = || serde_json::from_slice(&body).ok().map(|reply: ErrorReply| reply.error_code);
        match status {
            StatusCode::OK => read(&body).map(Some).ok_or_else(not_a_registry),
            // A wrong URL gives a 404 too, and must not make every record a bad one.
            StatusCode::NOT_FOUND if code().is_some_and(|code| NOT_FOUND_CODES.contains(&code)) => {
                Ok(None)
            }
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => Err(Trouble::Refusal(format!(
                "refused the sign-in ({status}). Check username and password under [schema-registry]"
            ))),
            StatusCode::REQUEST_TIMEOUT | StatusCode::TOO_MANY_REQUESTS => Err(status.into()),
            _ if status.is_server_error() => Err(status.into()),
            _ => Err(not_a_registry()),
        }
    }

    /// None for what no registry can hold: its numbers are Java's positive `int`s, and such a
    /// subject would name another path.
    fn url(&self, lookup: &Lookup) -> Option<Url> {
        let number = |number: u32| Some(i32::try_from(number).ok()?.to_string());
        let mut url = self.base.clone();
        let mut path = url.path_segments_mut().ok()?;
        path.pop_if_empty();
        match lookup {
            Lookup::Id(id) => path.extend(["schemas", "ids", &number(*id)?]),
            Lookup::Subject { subject, version } => {
                let is_odd =
                    matches!(&**subject, "" | "." | "..") || subject.contains(char::is_control);
                if is_odd || *version == Some(0) {
                    return None;
                }
                let version = version.map_or(Some("latest".into()), number)?;
                path.extend(["subjects", subject, "versions", &version])
            }
        };
        drop(path);
        Some(url)
    }
}

async fn read_body(mut response: Response) -> Result<Vec<u8>, Trouble> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        body.extend_from_slice(&chunk);
        if body.len() > MAX_REPLY_BYTES {
            return Err(Trouble::Refusal(format!("sent more than {} MiB", MAX_REPLY_BYTES >> 20)));
        }
    }
    Ok(body)
}

impl From<StatusCode> for Trouble {
    fn from(status: StatusCode) -> Self {
        Self::Outage(format!("it answered {status}"))
    }
}

impl From<reqwest::Error> for Trouble {
    fn from(error: reqwest::Error) -> Self {
        let causes = std::iter::successors(Some(&error as &dyn Error), |&error| error.source());
        let causes: Vec<String> = causes.skip(1).map(ToString::to_string).collect();
        match causes.iter().find(|cause| cause.contains("certificate verify failed")) {
            Some(cause) => Self::Refusal(format!(
                "has a certificate that is not trusted ({cause}). Set ca-file under [schema-registry]"
            )),
            None => Self::Outage(
                causes.last().cloned().unwrap_or_else(|| error.without_url().to_string()),
            ),
        }
    }
}
