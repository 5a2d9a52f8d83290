//! Misbehaving modules and an unwell registry under `wasmill run`, on real Kafka.

use std::{io::Read, net::TcpStream};

use super::{registry::server::Server, *};

/// A pipeline through the rogue module, with its output and dead-letter topics.
fn pipeline_over(values: &[&str]) -> (Pipeline, [Topic; 3]) {
    let topics = [(); 3].map(|()| Kafka::shared().topic(1));
    let [input, output, dead] = &topics;
    input.write(values.iter().map(|&value| Record::new(value)));
    let pipeline = Pipeline::between(input, output).set("errors.topic", &*dead.name);
    (pipeline.transform(&rogue(), &[]), topics)
}

#[test]
fn each_fault_makes_one_dead_letter_and_the_rest_arrive() {
    let bad = ["panic", "spin", "sleep 3600000", "hog", "exit", "copies 1100000", "stray-source"];
    let good: Vec<String> = (0..bad.len()).map(|number| format!("good-{number}")).collect();
    let values: Vec<&str> = bad.iter().zip(&good).flat_map(|(bad, good)| [*bad, good]).collect();
    let (pipeline, [_input, output, dead]) = pipeline_over(&values);
    let mut process = pipeline.spawn("run", &["--timeout", "200ms"]);
    assert_eq!(texts(&process.wait_for_records(&output, good.len())), good);
    let letters = process.wait_for_records(&dead, bad.len());
    assert!(process.peak_rss_mib() < 400);
    assert!(process.stop().stderr.len() < 32 << 10);
    assert_eq!(texts(&letters), bad);
    assert!(letters[0].header("__connect.errors.exception.message").contains("told to panic"));
    assert!(letters[0].header("__connect.errors.exception.stacktrace").contains("panic_here"));
}

#[test]
fn a_spinning_module_holds_up_neither_probes_nor_shutdown() {
    let (pipeline, [input, _output, dead]) = pipeline_over(&["log 1", "spin"]);
    let flags = ["--timeout", "1h", "--shutdown-timeout", "100ms", "--listen", "127.0.0.1:0"];
    let mut process = pipeline.spawn("run", &flags);
    process.wait_for_log("module=rogue.wasm");
    let (mut probe, mut reply) = (TcpStream::connect(process.address()).unwrap(), String::new());
    probe.write_all(b"GET /healthz HTTP/1.1\r\nhost: test\r\nconnection: close\r\n\r\n").unwrap();
    probe.read_to_string(&mut reply).unwrap();
    assert!(reply.starts_with("HTTP/1.1 200"), "{reply}");
    process.signal(Signal::TERM);
    assert!(process.wait().status >= 0);
    assert!(input.commits(&pipeline.name)[0] < Some(2) && dead.read().is_empty());
}

#[test]
fn a_registry_that_refuses_or_is_down_makes_no_dead_letter() {
    let server = Server::start();
    let (pipeline, [_input, output, dead]) = pipeline_over(&["id 1"]);
    let pipeline = pipeline.set("schema-registry.url", &*server.url);
    let start = || Process::spawn(pipeline.command("run", &[]).env("NO_PROXY", "*"));
    server.state().trouble = Some((403, ""));
    start().wait().failed(1, &["rogue.wasm", "refused the sign-in"]);

    server.state().trouble = Some((500, ""));
    let mut process = start();
    process.wait_for_log("waiting for the schema registry");
    server.state().trouble = None;
    assert_eq!(texts(&process.wait_for_records(&output, 1)), ["1 AVRO \"string\""]);
    process.stop();
    assert!(dead.read().is_empty());
}
