//! One request and its reply.

use std::{path::Path, time::Duration};

use anyhow::Context;
use axum::{
    body::{Body, to_bytes},
    http::{Request, StatusCode},
};
use bytes::Bytes;
use hyper_util::{
    client::legacy::{Client, connect::HttpConnector},
    rt::TokioExecutor,
};
use reqwest::{Certificate, redirect};

const CONNECT_PATIENCE: Duration = Duration::from_secs(10);
/// A deploy is answered once its modules are compiled.
const REPLY_PATIENCE: Duration = Duration::from_mins(10);
const REPLY_BYTES: usize = 256 << 20;

/// A client that can speak TLS first reads the machine's authorities, which takes ten times as long as
/// a request does.
pub enum Transport {
    Plain(Box<Client<HttpConnector, Body>>),
    Tls(reqwest::Client),
}

impl Transport {
    pub fn plain() -> Self {
        let mut connector = HttpConnector::new();
        connector.set_connect_timeout(Some(CONNECT_PATIENCE));
        connector.set_nodelay(true);
        Self::Plain(Box::new(Client::builder(TokioExecutor::new()).build(connector)))
    }

    pub fn tls(ca_file: Option<&Path>, is_local: bool) -> anyhow::Result<Self> {
        let mut http = reqwest::Client::builder()
            .redirect(redirect::Policy::none())
            .connect_timeout(CONNECT_PATIENCE);
        if let Some(path) = ca_file {
            let read = || anyhow::Ok(Certificate::from_pem_bundle(&std::fs::read(path)?)?);
            let named = || format!("cannot use --ca-file {}", path.display());
            http = http.tls_certs_only(read().with_context(named)?);
        }
        Ok(Self::Tls(if is_local { http.no_proxy() } else { http }.build()?))
    }

    pub async fn send(&self, request: Request<Bytes>) -> anyhow::Result<(StatusCode, Bytes)> {
        let asking = async {
            anyhow::Ok(match self {
                Self::Plain(http) => {
                    let (head, body) = http.request(request.map(Body::from)).await?.into_parts();
                    (head.status, to_bytes(Body::new(body), REPLY_BYTES).await?)
                }
                Self::Tls(http) => {
                    let response = http.execute(request.try_into()?).await?;
                    (response.status(), response.bytes().await?)
                }
            })
        };
        tokio::time::timeout(REPLY_PATIENCE, asking).await?
    }
}
