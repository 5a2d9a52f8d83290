//! Schemas, from a registry and from a folder.

mod apicurio;
pub mod server;

use std::fs;

use tempfile::TempDir;

use self::server::Server;
use super::*;

fn asking(url: &str, flags: &[&str]) -> Command {
    let mut command = trying(&[&rogue(), "--schema-registry", url]);
    command.args(flags).env("NO_PROXY", "*");
    command
}

#[track_caller]
fn assert_answers(command: &mut Command, cases: &[(&str, &str)]) {
    let (orders, answers): (Vec<_>, Vec<_>) = cases.iter().copied().unzip();
    let ended = Process::feed(command, orders.join("\n").as_bytes()).succeeded();
    assert_eq!(ended.stdout.lines().collect::<Vec<_>>(), answers);
}

fn folder_of(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    folder
}

#[test]
fn schemas_come_by_id_and_by_subject_and_are_fetched_once() {
    let server = Server::start();
    let known = [
        ("has-registry", "true"),
        ("id 1", "1 AVRO \"string\""),
        ("id 2", "2 PROTOBUF order money.proto=shop/money type@3"),
        ("version 3 shop/money type", "7 PROTOBUF money"),
        ("latest orders-value", "9 AVRO new"),
    ];
    assert_answers(&mut asking(&format!("{}/", server.url), &[]), &known.repeat(50));
    assert_eq!(server.state().requests.len(), 4);
}

#[test]
fn what_the_registry_lacks_or_could_not_hold_is_unknown() {
    let server = Server::start();
    let long = format!("latest {}", "x".repeat(100_000));
    let asked = ["id 404", "version 4 orders-value", "latest other", "latest ../../config?x#y"];
    let unasked =
        ["id 4294967295", "version 0 orders-value", "latest ..", "latest .\t.", "latest", &long];
    let cases: Vec<_> = asked.iter().chain(&unasked).map(|&order| (order, "unknown")).collect();
    assert_answers(&mut asking(&server.url, &[]), &cases);
    assert_eq!(
        server.state().requests[3..],
        ["/api/subjects/..%2F..%2Fconfig%3Fx%23y/versions/latest"]
    );
}

#[test]
fn an_outage_is_waited_out_and_costs_no_time() {
    let server = Server::start();
    server.state().trouble = Some((503, "starting"));
    let input = folder_of(&[("values", "count\nid 1\ncount\n")]);
    let stdin = fs::File::open(input.path().join("values")).unwrap();
    let mut process = Process::spawn(asking(&server.url, &["--timeout", "300ms"]).stdin(stdin));
    // The waits between these four requests and the fifth come to more than twice the timeout.
    for (requests, next) in [(1, Some((0, ""))), (2, Some((429, ""))), (4, None)] {
        process.wait_until("a retry", || server.state().requests.len() >= requests);
        server.state().trouble = next;
    }
    let ended = process.wait().succeeded().said(&["waiting for the schema registry", "503"]);
    assert_eq!(ended.stdout, "0\n1 AVRO \"string\"\n1\n");
}

#[test]
fn a_refusal_or_a_wrong_address_stops_everything_and_blames_no_record() {
    let server = Server::start();
    server.state().authorization = Some("Basic YW5uOnBAc3M=");
    let signed = |password| server.url.replace("://", &format!("://ann:{password}@"));
    assert_answers(&mut asking(&signed("p%40ss"), &[]), &[("id 1", "1 AVRO \"string\"")]);

    let assert_stops = |url: &str, cause| {
        let ended = Process::feed(&mut asking(url, &[]), b"id 1\n");
        assert!(blamed(&ended).is_empty() && !ended.stderr.contains("hunter"));
        ended.failed(1, &[&server.url, cause]);
    };
    assert_stops(&signed("hunter"), "refused the sign-in");
    assert_stops(&server.url, "refused the sign-in");
    assert_stops(&format!("{}/typo", signed("p%40ss")), "Check its URL");
    for status in [200, 404] {
        server.state().trouble = Some((status, "<html>"));
        assert_stops(&server.url, "Check its URL");
    }
}

#[test]
fn tls_trusts_the_ca_file_and_no_stranger() {
    let (server, certificate) = Server::start_with_tls();
    let ended = Process::feed(&mut asking(&server.url, &[]), b"id 1\n");
    ended.failed(1, &["not trusted", "ca-file"]);
    assert!(server.state().requests.is_empty());

    let settings = "[schema-registry]\nca-file = \"ca.pem\"";
    let folder = folder_of(&[
        ("pipeline.toml", settings),
        ("ca.pem", str::from_utf8(&certificate).unwrap()),
    ]);
    assert_answers(asking(&server.url, &[]).arg(folder.path()), &[("id 1", "1 AVRO \"string\"")]);
    fs::write(folder.path().join("ca.pem"), "words").unwrap();
    Process::feed(asking(&server.url, &[]).arg(folder.path()), b"")
        .failed(2, &["ca.pem", "no PEM certificate"]);
}

#[test]
fn a_module_cannot_hide_in_endless_lookups() {
    let server = Server::start();
    let ended = Process::feed(&mut asking(&server.url, &["--timeout", "1m"]), b"ids\n").succeeded();
    ended.said(&["offset 0", "more than 1000 schemas"]);
    assert_eq!(server.state().requests.len(), 1000);
}

#[test]
fn a_folder_stands_in_for_the_registry() {
    let folder = folder_of(&[
        ("1.avsc", "\u{FEFF}one"),
        ("2.PROTO", "two"),
        ("2.references.json", r#"[{"name":"a.proto","subject":"com.shop","version":1}]"#),
        ("10.com.shop.proto", "ten"),
        ("9.com.shop.proto", "nine"),
        ("README.md", ""),
        ("._1.avsc", ""),
    ]);
    let cases = [
        ("id 1", "1 AVRO one"),
        ("id 2", "2 PROTOBUF two a.proto=com.shop@1"),
        ("version 1 com.shop", "9 PROTOBUF nine"),
        ("latest com.shop", "10 PROTOBUF ten"),
        ("version 3 com.shop", "unknown"),
        ("id 3", "unknown"),
    ];
    assert_answers(trying(&[&rogue(), "--schemas"]).arg(folder.path()), &cases);
    assert_answers(&mut trying(&[&rogue()]), &[("has-registry", "false"), ("id 1", "unknown")]);
}

#[test]
fn the_pipelines_own_registry_is_asked_unless_a_folder_stands_in() {
    let server = Server::start();
    let folder =
        folder_of(&[("pipeline.toml", &format!("schema-registry.url = {:?}", server.url))]);
    let mut command = trying(&[&rogue()]);
    command.arg(folder.path()).env("NO_PROXY", "*");
    assert_answers(&mut command, &[("id 1", "1 AVRO \"string\"")]);
    fs::create_dir(folder.path().join("schemas")).unwrap();
    fs::write(folder.path().join("schemas/1.avsc"), "one").unwrap();
    assert_answers(&mut command, &[("id 1", "1 AVRO one")]);
}

#[test]
fn a_wrong_folder_of_schemas_is_refused() {
    let cases: [(&[_], _); _] = [
        (&[], "holds no schemas"),
        (&[("order.avsc", "")], "must begin with its id"),
        (&[("1.avsc", "a"), ("1.proto", "b")], "has the id 1 too"),
        (&[("1.avsc", "a"), ("1.references.json", "[")], "1.references.json"),
    ];
    for (files, cause) in cases {
        let folder = folder_of(files);
        Process::feed(trying(&[&rogue(), "--schemas"]).arg(folder.path()), b"").failed(2, &[cause]);
    }
}
