//! The listener: TLS, and requests that are too large, too slow or too many.

use std::{
    fs,
    io::{Read, Write},
    net::TcpStream,
};

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use super::*;
use crate::sandbox::registry::server::self_signed;

const DEPLOY: &str = "/api/v1/pipelines";

#[test]
fn bad_requests_are_refused_while_records_flow() {
    let (_fleet, mut node, tenant) = Fleet::with_tenant();
    let (input, output) = (tenant.topic("in", 1), tenant.topic("out", 1));
    let (rude, pipeline) = (node.add_tenant(&[]), hosted(&input, &output));
    tenant.deploy(&pipeline, &[]).succeeded();

    // None of these bodies is ever sent.
    let huge = "Content-Length: 1000000000";
    assert_eq!(reply(rude.begin("POST", DEPLOY, huge)).0, 413);
    assert_eq!(reply(rude.with_token("wrong").begin("POST", DEPLOY, huge)).0, 401);
    assert_eq!(reply(rude.begin("PUT", "/api/v1/secrets/s", "Content-Length: 2000000")).0, 413);
    let mut unsized_body = rude.begin("PUT", "/api/v1/secrets/s", "Transfer-Encoding: chunked");
    write!(unsized_body, "100001\r\n{}", "x".repeat(0x10_0001)).unwrap();
    assert_eq!(reply(unsized_body).0, 413);
    for body in
        ["{", "[]", r#"{"pipeline":"name = "}"#, r#"{"pipeline":"name='a'","files":{"a":"!"}}"#]
    {
        assert_eq!(rude.request("POST", DEPLOY, body).0, 400, "{body}");
    }
    assert_eq!(rude.request("GET", "/api/v1/pipelines/%ff%0d%0a", "").0, 404);
    assert_eq!(rude.request("GET", "/api/v1/audit?limit=many", "").0, 400);

    let slow = [(); 2].map(|()| rude.begin("POST", DEPLOY, "Content-Length: 1000000"));
    let mut silent = Vec::from_iter((0..100).map(|_| TcpStream::connect(&node.address).unwrap()));
    for flooder in [rude.clone(), rude.with_token("wrong")] {
        wait_until("the flood to be refused", || {
            let send = |_| flooder.begin("GET", "/api/v1/whoami", "Accept: */*");
            let flood = Vec::from_iter((0..300).map(send));
            assert_eq!(tenant.request("GET", "/api/v1/whoami", "").0, 200);
            flood.into_iter().map(reply).filter(|(status, _)| *status == 429).count() > 0
        });
    }
    input.fill(0..5);
    tenant.deploy(&pipeline, &[]).succeeded();
    node.process.wait_for_records(&output, 5);
    assert_eq!(slow.map(|stream| reply(stream).0), [408, 408]);
    silent[0].set_read_timeout(Some(PATIENCE)).unwrap();
    assert_eq!(silent[0].read(&mut [0]).unwrap(), 0);
    assert_eq!(rude.get("whoami")["role"], "tenant");
}

#[test]
fn idle_connections_make_room_for_a_request() {
    let (_fleet, node, tenant) = Fleet::with_tenant();
    let limit = getrlimit(Resource::Nofile).maximum;
    setrlimit(Resource::Nofile, Rlimit { current: limit, maximum: limit }).unwrap();
    let idle = |_| {
        let mut stream = TcpStream::connect(&node.address).unwrap();
        stream.write_all(b"GET /healthz HTTP/1.1\r\n").unwrap();
        stream
    };
    let _idle = Vec::from_iter((0..4200).map(idle));
    assert_eq!(tenant.get("whoami")["role"], "tenant");
}

#[test]
fn tls_is_served_and_the_client_checks_it() {
    let (fleet, folder) = (Fleet::new(), tempfile::TempDir::new().unwrap());
    let [certificate, key] = ["cert", "key"].map(|it| folder.path().join(it).display().to_string());
    let identity = self_signed();
    fs::write(&certificate, identity.0.to_pem().unwrap()).unwrap();
    fs::write(&key, identity.1.private_key_to_pem_pkcs8().unwrap()).unwrap();
    let serve =
        |key| fleet.command(&fleet.kafka.brokers, &["--tls-cert", &certificate, "--tls-key", key]);
    Process::spawn(&mut serve(&certificate)).wait().failed(2, &["--tls-key"]);
    Process::spawn(serve(&key).env("WASMILL_ADMIN_TOKEN", " "))
        .wait()
        .failed(2, &["WASMILL_ADMIN_TOKEN"]);

    let mut process = Process::spawn(&mut serve(&key));
    let line = process.wait_for_log("listening on https://");
    let address = line.split_whitespace().last().unwrap().to_owned();
    let operator = User { name: String::new(), token: ADMIN_TOKEN.into(), address };
    operator.call(&["tenant", "add", "acme"]).failed(1, &["certificate", "--ca-file"]);
    operator.call(&["tenant", "add", "acme", "--ca-file", &certificate]).succeeded();
    let plain = User { address: operator.address.replace("https", "http"), ..operator };
    plain.call(&["list"]).failed(1, &["--server"]);
}
