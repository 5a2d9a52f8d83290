//! `--listen`: probes and metrics over HTTP.

use std::{
    net::{SocketAddr, ToSocketAddrs},
    sync::Arc,
};

use anyhow::anyhow;
use axum::{
    Router,
    extract::State,
    http::{StatusCode, header::CONTENT_TYPE},
    routing::get,
};
use tokio::net::TcpListener;

use super::exit::Exit;
use crate::pipeline::{Metrics, OPEN_METRICS};

pub fn address(text: &str) -> Result<SocketAddr, String> {
    let found = text.to_socket_addrs().ok().and_then(|mut addresses| addresses.next());
    found.ok_or_else(|| "give a host and a port, such as 127.0.0.1:9464 or 0.0.0.0:9464".into())
}

pub fn cannot(address: SocketAddr, error: &std::io::Error) -> Exit {
    Exit::usage(anyhow!("cannot listen on {address}: {error}. Choose another --listen"))
}

/// Serves until the process ends.
pub async fn serve(address: SocketAddr, metrics: Arc<Metrics>) -> Result<(), Exit> {
    let cannot = |error| cannot(address, &error);
    let listener = TcpListener::bind(address).await.map_err(cannot)?;
    tracing::info!("listening on http://{}", listener.local_addr().map_err(cannot)?);
    let ready = async |State(metrics): State<Arc<Metrics>>| match metrics.unready() {
        None => (StatusCode::OK, "ready\n".to_owned()),
        Some(why) => (StatusCode::SERVICE_UNAVAILABLE, why + "\n"),
    };
    let render = async |State(metrics): State<Arc<Metrics>>| {
        ([(CONTENT_TYPE, OPEN_METRICS)], metrics.render())
    };
    let routes = Router::new()
        .route("/healthz", get(async || "ok\n"))
        .route("/readyz", get(ready))
        .route("/metrics", get(render));
    tokio::spawn(axum::serve(listener, routes.with_state(metrics)).into_future());
    Ok(())
}
