//! The commands that talk to a server.

pub mod deploy;
pub mod lifecycle;
pub mod logs;
pub mod ranges;
pub mod secret;
pub mod status;
pub mod tenant;
mod transport;

use std::{path::PathBuf, time::Duration};

use anyhow::{Context, anyhow};
use axum::http::{
    Method, Request, StatusCode,
    header::{AUTHORIZATION, CONTENT_TYPE},
};
use reqwest::Url;
use serde::{Serialize, de::DeserializeOwned};

use self::transport::Transport;
use super::{
    exit::{Exit, Outcome},
    table,
};
use crate::server::api::{ErrorReply, PREFIX};

const DEFAULT_SERVER: &str = "http://127.0.0.1:8640";
/// A server that says "too many" has done nothing, so it is asked again this often.
const TRIES: u32 = 10;
const RETRY_WAIT: Duration = Duration::from_millis(500);

#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Server")]
pub struct Args {
    /// The address of any node of `wasmill serve`
    #[arg(long, global = true, value_name = "URL", env = "WASMILL_SERVER")]
    server: Option<String>,
    /// Your token. The variable is safer, since others can see a command line
    #[arg(long, global = true, env = "WASMILL_TOKEN", hide_env_values = true)]
    token: Option<String>,
    /// With the operator's token: whose pipelines or secrets are meant
    #[arg(long, global = true, value_name = "NAME", env = "WASMILL_TENANT")]
    tenant: Option<String>,
    /// Trust only these PEM certificates to have signed the server's
    #[arg(long, global = true, value_name = "FILE", env = "WASMILL_CA_FILE")]
    ca_file: Option<PathBuf>,
}

pub struct Client {
    http: Transport,
    server: Url,
    token: String,
    tenant: Option<String>,
}

impl Args {
    fn server(&self) -> Option<&str> {
        self.server.as_deref().map(str::trim).filter(|server| !server.is_empty())
    }

    pub fn connect(&self) -> Result<Client, Exit> {
        self.try_connect().map_err(Exit::usage)
    }

    fn try_connect(&self) -> anyhow::Result<Client> {
        let server = self.server().unwrap_or(DEFAULT_SERVER);
        let scheme = if server.contains("://") { "" } else { "http://" };
        let url = Url::parse(&format!("{scheme}{server}")).ok();
        let url =
            url.filter(|url| matches!(url.scheme(), "http" | "https") && url.username().is_empty());
        let server =
            url.with_context(|| format!("--server must be an address like {DEFAULT_SERVER}"))?;
        let token = self.token.as_deref().map(str::trim).filter(|token| !token.is_empty());
        let token =
            token.context("give your token: set WASMILL_TOKEN, or pass --token")?.to_owned();
        anyhow::ensure!(!token.contains(char::is_control), "the token must be one line");
        let is_local = matches!(server.host_str(), Some("localhost" | "127.0.0.1" | "[::1]"));
        let http = match server.scheme() {
            "http" => Transport::plain(),
            _ => Transport::tls(self.ca_file.as_deref(), is_local)?,
        };
        let tenant = self.tenant.clone().filter(|tenant| !tenant.is_empty());
        Ok(Client { http, server, token, tenant })
    }
}

impl Client {
    pub async fn get<T: DeserializeOwned>(&self, path: &[&str]) -> Result<T, Exit> {
        self.send(Method::GET, self.url(path)?, Vec::new()).await
    }

    pub async fn get_with<T: DeserializeOwned>(
        &self,
        path: &[&str],
        query: &[(&str, i64)],
    ) -> Result<T, Exit> {
        let mut url = self.url(path)?;
        url.query_pairs_mut()
            .extend_pairs(query.iter().map(|(key, value)| (key, value.to_string())));
        self.send(Method::GET, url, Vec::new()).await
    }

    pub async fn post<T: DeserializeOwned>(
        &self,
        path: &[&str],
        body: &impl Serialize,
    ) -> Result<T, Exit> {
        self.call(Method::POST, path, body).await
    }

    pub async fn call<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &[&str],
        body: &impl Serialize,
    ) -> Result<T, Exit> {
        self.send(method, self.url(path)?, serde_json::to_vec(body).map_err(Exit::failed)?).await
    }

    fn url(&self, path: &[&str]) -> Result<Url, Exit> {
        // These would name another route.
        if let Some(name) = path.iter().find(|part| matches!(**part, "" | "." | "..")) {
            return Err(Exit::usage(anyhow!("{name:?} is not a name")));
        }
        let mut url = self.server.clone();
        url.path_segments_mut()
            .expect("an http address has a path")
            .pop_if_empty()
            .extend(PREFIX[1..].split('/'))
            .extend(path);
        if let Some(tenant) = &self.tenant {
            url.query_pairs_mut().append_pair("tenant", tenant);
        }
        Ok(url)
    }

    async fn send<T: DeserializeOwned>(
        &self,
        method: Method,
        url: Url,
        body: Vec<u8>,
    ) -> Result<T, Exit> {
        let (body, server) = (bytes::Bytes::from(body), &self.server);
        let ask = async || {
            let request = Request::builder()
                .method(method.clone())
                .uri(url.as_str())
                .header(AUTHORIZATION, format!("Bearer {}", self.token))
                .header(CONTENT_TYPE, "application/json");
            self.http.send(request.body(body.clone())?).await
        };
        let mut answer = ask().await;
        for _ in 1..TRIES {
            if let Ok((StatusCode::TOO_MANY_REQUESTS, _)) = answer {
                tokio::time::sleep(RETRY_WAIT).await;
                answer = ask().await;
            }
        }
        let (status, reply) = answer.map_err(|error| {
            let cause = error.root_cause().to_string();
            Exit::failed(anyhow!(
                "no answer from {server}: {cause}. Check --server, and for HTTPS --ca-file"
            ))
        })?;
        let stranger = |_| {
            Exit::failed(anyhow!(
                "{server} answered {status}, but not as wasmill does. Check --server"
            ))
        };
        if status.is_success() {
            return serde_json::from_slice(&reply).map_err(stranger);
        }
        let ErrorReply { error } = serde_json::from_slice(&reply).map_err(stranger)?;
        let error = anyhow!("{error} ({status})");
        Err(match status.as_u16() {
            400 | 401 | 403 | 404 | 409 | 413 => Exit::Usage(error),
            _ => Exit::Failed(error),
        })
    }
}

/// Prints the reply as it came, or else as `text` makes it.
fn show<T: Serialize>(reply: &T, json: bool, text: impl FnOnce(&T) -> String) -> Outcome {
    table::print(if json {
        serde_json::to_string(reply).map_err(Exit::failed)?
    } else {
        text(reply)
    })
}

/// A value's name in the API.
fn word(value: &impl Serialize) -> String {
    serde_json::json!(value).as_str().unwrap_or_default().into()
}

/// Labelled lines.
fn fields(rows: &[(&str, String)]) -> String {
    Vec::from_iter(rows.iter().map(|(label, value)| format!("{label:<12}{value}"))).join("\n")
}
