//! An OAuth server for one client, which hands out the unsigned tokens that the test broker takes.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpListener,
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
    },
    thread,
    time::UNIX_EPOCH,
};

use base64::prelude::*;
use openssl::ssl::{SslAcceptor, SslFiletype, SslMethod};
use serde_json::json;

/// What every token begins with: `{"alg":"none"}`.
pub const TOKEN_START: &str = "eyJhbGciOiJub25lIn0";

pub struct TokenServer {
    pub url: String,
    state: Arc<State>,
}

#[derive(Default)]
struct State {
    down: AtomicBool,
    issued: AtomicUsize,
}

impl TokenServer {
    /// It has the broker's certificate. A token's subject is the scope that was asked for,
    /// and for `nobody` it expired long ago.
    pub fn start(certificates: &Path, lifetime_seconds: u64) -> Self {
        let mut tls = SslAcceptor::mozilla_intermediate_v5(SslMethod::tls_server()).unwrap();
        tls.set_certificate_chain_file(certificates.join("broker.pem")).unwrap();
        tls.set_private_key_file(certificates.join("broker.key"), SslFiletype::PEM).unwrap();
        let (tls, listener) = (tls.build(), TcpListener::bind("127.0.0.1:0").unwrap());
        let url = format!("https://localhost:{}/token", listener.local_addr().unwrap().port());
        let state = Arc::new(State::default());
        let served = state.clone();
        thread::spawn(move || {
            for stream in listener.incoming().flatten().flat_map(|socket| tls.accept(socket)) {
                _ = served.serve(BufReader::new(stream), lifetime_seconds);
            }
        });
        Self { url, state }
    }

    pub fn issued(&self) -> usize {
        self.state.issued.load(SeqCst)
    }

    pub fn set_down(&self, down: bool) {
        self.state.down.store(down, SeqCst);
    }
}

impl State {
    fn serve(
        &self,
        mut stream: BufReader<impl Read + Write>,
        lifetime: u64,
    ) -> std::io::Result<()> {
        let head = (&mut stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
        let head = Vec::from_iter(head);
        let header = |name| head.iter().find_map(|line| line.strip_prefix(name)).unwrap_or("0");
        let mut form = String::new();
        (&mut stream)
            .take(header("content-length: ").parse().unwrap())
            .read_to_string(&mut form)?;
        let known = header("authorization: Basic ") == BASE64_STANDARD.encode("app:app-secret");
        let (status, reply) = match form.strip_prefix("grant_type=client_credentials&scope=") {
            _ if self.down.load(SeqCst) => (503, json!({})),
            Some(subject) if known => {
                self.issued.fetch_add(1, SeqCst);
                let expiry = UNIX_EPOCH.elapsed().unwrap().as_secs() + 1 + lifetime;
                let expiry = if subject == "nobody" { 1 } else { expiry };
                let claims = json!({ "sub": subject, "exp": expiry }).to_string();
                let token = format!("{TOKEN_START}.{}.", BASE64_URL_SAFE_NO_PAD.encode(claims));
                (200, json!({ "access_token": token, "expires_in": lifetime }))
            }
            _ => (401, json!({ "error": "invalid_client", "error_description": "wrong-secret" })),
        };
        let (length, close) = (reply.to_string().len(), "connection: close");
        let reply =
            format!("HTTP/1.1 {status} \r\ncontent-length: {length}\r\n{close}\r\n\r\n{reply}");
        stream.get_mut().write_all(reply.as_bytes())
    }
}
