//! Accepts connections, within limits that keep idle and slow ones from crowding others out.

use std::{
    collections::VecDeque,
    net::SocketAddr,
    path::Path,
    pin::{Pin, pin},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use anyhow::Context;
use axum::Router;
use hyper::{
    server::conn::http1,
    service::{Service, service_fn},
};
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use openssl::ssl::{Ssl, SslAcceptor, SslFiletype, SslMethod};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::{TcpListener, TcpStream},
    sync::Semaphore,
    time::timeout,
};
use tokio_openssl::SslStream;
use tokio_util::sync::CancellationToken;

/// Past this many, each new connection ends the oldest as soon as that has no request under way.
/// Behind a load balancer all clients have one address, so there is no limit by address.
const KEPT_CONNECTIONS: usize = 1024;
const MAX_CONNECTIONS: usize = 4096;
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

impl Listener {
    pub async fn bind(address: SocketAddr, tls: Option<Tls>) -> std::io::Result<Self> {
        let socket = TcpListener::bind(address).await?;
        let url =
            format!("{}://{}", if tls.is_some() { "https" } else { "http" }, socket.local_addr()?);
        Ok(Self { socket, tls, url })
    }

    pub async fn serve(self, router: Router) -> std::convert::Infallible {
        let (room, mut kept) = (Arc::new(Semaphore::new(MAX_CONNECTIONS)), VecDeque::new());
        loop {
            let Ok((socket, _)) = self.socket.accept().await else {
                tokio::time::sleep(ACCEPT_RETRY).await;
                continue;
            };
            let Ok(place) = room.clone().try_acquire_owned() else { continue };
            kept.retain(|end: &CancellationToken| !end.is_cancelled());
            if kept.len() >= KEPT_CONNECTIONS {
                kept.pop_front().inspect(|oldest| oldest.cancel());
            }
            let end = kept.push_back_mut(CancellationToken::new()).clone();
            let (router, tls, _) = (router.clone(), self.tls.clone(), socket.set_nodelay(true));
            tokio::spawn(async move {
                let _held = (place, end.clone().drop_guard());
                match tls {
                    None => converse(socket, router, &end).await,
                    Some(tls) => {
                        if let Some(Some(stream)) =
                            end.run_until_cancelled(tls.accept(socket)).await
                        {
                            converse(stream, router, &end).await;
                        }
                    }
                }
            });
        }
    }
}

async fn converse(
    stream: impl AsyncRead + AsyncWrite + Unpin,
    router: Router,
    end: &CancellationToken,
) {
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(HEAD_PATIENCE).max_buf_size(HEAD_BYTES);
    let (router, has_asked) = (TowerToHyperService::new(router), Arc::new(AtomicBool::new(false)));
    let asked = has_asked.clone();
    let service = service_fn(move |request| {
        asked.store(true, Relaxed);
        router.call(request)
    });
    let mut connection = pin!(http.serve_connection(TokioIo::new(stream), service));
    let served = timeout(LIFETIME, end.run_until_cancelled(connection.as_mut())).await;
    // A graceful shutdown would wait for a first request that has only begun to arrive.
    if !matches!(served, Ok(Some(_))) && has_asked.load(Relaxed) {
        connection.as_mut().graceful_shutdown();
        let _ = timeout(LIFETIME, connection).await;
    }
}
