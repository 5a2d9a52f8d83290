//! Accepts connections, within limits that keep idle and slow ones from crowding others out.

use std::{
    collections::HashMap,
    net::{IpAddr, SocketAddr},
    path::Path,
    pin::{Pin, pin},
    sync::{Arc, Mutex},
    time::Duration,
};

use anyhow::Context;
use axum::Router;
use hyper::server::conn::http1;
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use openssl::ssl::{Ssl, SslAcceptor, SslFiletype, SslMethod};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::{TcpListener, TcpStream},
    time::timeout,
};
use tokio_openssl::SslStream;

use crate::server::lock;

const MAX_CONNECTIONS: usize = 4096;
const MAX_CONNECTIONS_FROM_ONE_ADDRESS: usize = 512;
/// For a TLS handshake, and for each request's head. It also ends a connection that is idle.
const HEAD_PATIENCE: Duration = Duration::from_secs(10);
const HEAD_BYTES: usize = 64 << 10;
/// A connection takes no new request after this long, and is cut after as long again, which ends one
/// whose client reads no reply.
const LIFETIME: Duration = Duration::from_mins(15);
const ACCEPT_RETRY: Duration = Duration::from_millis(100);

#[derive(Clone)]
pub struct Tls(SslAcceptor);

impl Tls {
    pub fn load(certificates: &Path, key: &Path) -> anyhow::Result<Self> {
        let mut tls = SslAcceptor::mozilla_intermediate_v5(SslMethod::tls_server())?;
        tls.set_certificate_chain_file(certificates).with_context(|| {
            format!("--tls-cert: {} is not a PEM certificate", certificates.display())
        })?;
        let is_read =
            tls.set_private_key_file(key, SslFiletype::PEM).and_then(|()| tls.check_private_key());
        is_read.with_context(|| {
            format!("--tls-key: {} is not that certificate's PEM key", key.display())
        })?;
        Ok(Self(tls.build()))
    }

    async fn accept(&self, socket: TcpStream) -> Option<SslStream<TcpStream>> {
        let mut stream = SslStream::new(Ssl::new(self.0.context()).ok()?, socket).ok()?;
        timeout(HEAD_PATIENCE, Pin::new(&mut stream).accept()).await.ok()?.ok()?;
        Some(stream)
    }
}

pub struct Listener {
    socket: TcpListener,
    tls: Option<Tls>,
    pub url: String,
}

/// Open connections, by where they come from.
type Open = Arc<Mutex<HashMap<IpAddr, usize>>>;

struct Admitted(Open, IpAddr);

impl Admitted {
    fn new(open: &Open, from: IpAddr) -> Option<Self> {
        let mut counts = lock(open);
        if counts.values().sum::<usize>() >= MAX_CONNECTIONS
            || counts.get(&from) >= Some(&MAX_CONNECTIONS_FROM_ONE_ADDRESS)
        {
            return None;
        }
        *counts.entry(from).or_default() += 1;
        Some(Self(open.clone(), from))
    }
}

impl Drop for Admitted {
    fn drop(&mut self) {
        let mut counts = lock(&self.0);
        if let Some(count @ 2..) = counts.remove(&self.1) {
            counts.insert(self.1, count - 1);
        }
    }
}

impl Listener {
    pub async fn bind(address: SocketAddr, tls: Option<Tls>) -> std::io::Result<Self> {
        let socket = TcpListener::bind(address).await?;
        let url =
            format!("{}://{}", if tls.is_some() { "https" } else { "http" }, socket.local_addr()?);
        Ok(Self { socket, tls, url })
    }

    pub async fn serve(self, router: Router) -> std::convert::Infallible {
        let open = Open::default();
        loop {
            let Ok((socket, from)) = self.socket.accept().await else {
                tokio::time::sleep(ACCEPT_RETRY).await;
                continue;
            };
            let Some(admitted) = Admitted::new(&open, from.ip()) else { continue };
            let (router, tls, _) = (router.clone(), self.tls.clone(), socket.set_nodelay(true));
            tokio::spawn(async move {
                let _admitted = admitted;
                match tls {
                    None => converse(socket, router).await,
                    Some(tls) => {
                        if let Some(stream) = tls.accept(socket).await {
                            converse(stream, router).await;
                        }
                    }
                }
            });
        }
    }
}

async fn converse(stream: impl AsyncRead + AsyncWrite + Unpin, router: Router) {
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(HEAD_PATIENCE).max_buf_size(HEAD_BYTES);
    let mut connection =
        pin!(http.serve_connection(TokioIo::new(stream), TowerToHyperService::new(router)));
    if timeout(LIFETIME, connection.as_mut()).await.is_err() {
        connection.as_mut().graceful_shutdown();
        let _ = timeout(LIFETIME, connection).await;
    }
}
