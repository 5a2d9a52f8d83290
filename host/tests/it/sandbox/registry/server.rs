//! A registry on loopback that answers as Confluent's API reference says.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpListener,
    sync::{Arc, Mutex, MutexGuard},
    thread,
};

use openssl::{
    asn1::Asn1Time,
    ec::{EcGroup, EcKey},
    hash::MessageDigest,
    nid::Nid,
    pkey::{PKey, Private},
    ssl::{SslAcceptor, SslMethod},
    x509::{X509, X509Name, extension::SubjectAlternativeName},
};
use serde_json::json;

#[derive(Clone)]
pub struct Server {
    pub url: String,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
pub struct State {
    /// The path of each request so far.
    pub requests: Vec<String>,
    /// The `Authorization` that a request must carry.
    pub authorization: Option<&'static str>,
    /// The answer to everything. Status 0 hangs up instead.
    pub trouble: Option<(u16, &'static str)>,
}

impl Server {
    pub fn start() -> Self {
        Self::listen(None)
    }

    /// Also returns its self-signed certificate, as PEM.
    pub fn start_with_tls() -> (Self, Vec<u8>) {
        let (certificate, key) = self_signed();
        let mut tls = SslAcceptor::mozilla_intermediate_v5(SslMethod::tls()).unwrap();
        tls.set_private_key(&key).and(tls.set_certificate(&certificate)).unwrap();
        (Self::listen(Some(tls.build())), certificate.to_pem().unwrap())
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    fn listen(tls: Option<SslAcceptor>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let scheme = if tls.is_some() { "https" } else { "http" };
        let url = format!("{scheme}://{}/api", listener.local_addr().unwrap());
        let server = Self { url, state: Arc::default() };
        let serving = server.clone();
        thread::spawn(move || {
            for socket in listener.incoming().flatten() {
                match &tls {
                    Some(tls) => tls.accept(socket).into_iter().for_each(|it| serving.serve(it)),
                    None => serving.serve(socket),
                }
            }
        });
        server
    }

    fn serve(&self, mut stream: impl Read + Write) {
        let lines = BufReader::new(&mut stream).lines().map_while(Result::ok);
        let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
        let Some(path) = head.first().and_then(|line| line.split(' ').nth(1)) else { return };
        let mut state = self.state();
        state.requests.push(path.into());
        let is_refused = (state.authorization)
            .is_some_and(|wanted| !head.contains(&format!("authorization: {wanted}")));
        let (status, body) = match state.trouble {
            Some((0, _)) => return,
            Some((status, body)) => (status, body.into()),
            None if is_refused => (401, json!({"error_code": 401}).to_string()),
            None => answer(path),
        };
        let length = body.len();
        _ = write!(
            stream,
            "HTTP/1.1 {status} -\r\nconnection: close\r\ncontent-length: {length}\r\n\r\n{body}"
        );
    }
}

/// For 127.0.0.1.
pub fn self_signed() -> (X509, PKey<Private>) {
    let curve = EcGroup::from_curve_name(Nid::X9_62_PRIME256V1).unwrap();
    let key = PKey::from_ec_key(EcKey::generate(&curve).unwrap()).unwrap();
    let mut name = X509Name::builder().unwrap();
    name.append_entry_by_text("CN", "registry").unwrap();
    let name = name.build();
    let mut draft = X509::builder().unwrap();
    draft.set_version(2).unwrap();
    draft.set_subject_name(&name).and(draft.set_issuer_name(&name)).unwrap();
    draft.set_not_before(&Asn1Time::from_unix(0).unwrap()).unwrap();
    draft.set_not_after(&Asn1Time::days_from_now(1).unwrap()).unwrap();
    draft.set_pubkey(&key).unwrap();
    let address =
        SubjectAlternativeName::new().ip("127.0.0.1").build(&draft.x509v3_context(None, None));
    draft.append_extension(address.unwrap()).unwrap();
    draft.sign(&key, MessageDigest::sha256()).unwrap();
    (draft.build(), key)
}

fn answer(path: &str) -> (u16, String) {
    let reference = json!({"name": "money.proto", "subject": "shop/money type", "version": 3});
    let (status, body) = match path.strip_prefix("/api/").unwrap_or("outside") {
        "schemas/ids/1" => (200, json!({"schema": "\"string\""})),
        "schemas/ids/1/subjects" => (200, json!(["payments-key", "orders-key"])),
        "schemas/ids/2/subjects" => (200, json!(["payments-value"])),
        "schemas/ids/2" => {
            (200, json!({"schema": "order", "schemaType": "PROTOBUF", "references": [reference]}))
        }
        "subjects/shop%2Fmoney%20type/versions/3" => {
            (200, json!({"id": 7, "version": 3, "schema": "money", "schemaType": "PROTOBUF"}))
        }
        "subjects/orders-value/versions/latest" => {
            (200, json!({"id": 9, "version": 5, "schema": "new"}))
        }
        path if path.starts_with("schemas/ids/") => (404, json!({"error_code": 40403})),
        path if path.starts_with("subjects/orders-value/") => (404, json!({"error_code": 40402})),
        path if path.starts_with("subjects/") => (404, json!({"error_code": 40401})),
        _ => (404, json!({"error_code": 404, "message": "HTTP 404 Not Found"})),
    };
    (status, body.to_string())
}
