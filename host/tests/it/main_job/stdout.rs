//! Stdout as the sink, and what a terminal shows.

use std::{
    io::{self, BufRead, BufReader},
    process::Command,
};

use serde_json::json;

use crate::harness::*;

#[test]
fn prints_one_json_object_a_record() {
    let input = Kafka::shared().topic(2);
    let binary = Record::new(*b"\xff\xfe").keyed(*b"\x80");
    let text = Record::new("line\n\"é\"").keyed("k").with_header("h", None);
    input.write([text, Record::default(), binary].map(|record| record.on(1).at(HALF_PAST)));

    let lines = Pipeline::reading(&input).drain().succeeded().json_lines();
    let first = json!({
        "topic": input.name, "partition": 1, "offset": 0, "timestamp": HALF_PAST,
        "key": "k", "value": "line\n\"é\"", "headers": [{"key": "h", "value": null}],
    });
    assert_eq!(lines.len(), 3);
    assert_eq!(lines[0], first);
    assert_eq!([lines[1].get("key"), lines[1].get("value")], [Some(&json!(null)); 2]);
    assert_eq!([&lines[2]["key_base64"], &lines[2]["value_base64"]], ["gA==", "//4="]);
}

#[test]
fn prints_values_alone_on_request() {
    let input = Kafka::shared().filled(1, 2);
    let ended = Pipeline::reading(&input).call("run", &["--stop", "latest", "--format", "value"]);
    assert_eq!(ended.succeeded().stdout, "0-0\n0-1\n");
}

#[test]
fn a_record_is_printed_as_soon_as_it_arrives() {
    let input = Kafka::shared().topic(1);
    let mut running = Pipeline::reading(&input).start_reading(1);
    input.fill(0..1);
    running.wait_for("the record", |it| it.stdout().ends_with('\n').then_some(()));
    assert_eq!(running.stop().values(), ["0-0"]);
}

#[test]
fn with_no_name_it_joins_no_group_and_starts_afresh() {
    let kafka = Kafka::shared();
    let (input, proxy) = (kafka.filled(1, 3), proxy::Proxy::before(&kafka));
    let pipeline = Pipeline::reading(&input).through(&proxy).unset("name");
    for _ in 0..2 {
        assert_eq!(pipeline.drain().succeeded().values(), labels([(0, 0..3)]));
    }
    for api in [proxy::ApiKey::JoinGroup, proxy::ApiKey::OffsetCommit] {
        assert!(proxy.answered(api).is_empty(), "it sent {api:?}");
    }
}

#[test]
fn a_closed_stdout_ends_the_run_quietly_and_commits_only_what_was_written() {
    let input = Kafka::shared().topic(1);
    input.write(vec![Record::new(noise(10_000)); 300]);
    let pipeline = Pipeline::reading(&input);
    let (head, stdout) = io::pipe().unwrap();
    let running = Process::spawn_with_own_stdout(pipeline.command("run", &[]).stdout(stdout));
    assert!(BufReader::new(head).lines().next().unwrap().unwrap().contains("\"offset\":0"));

    let ended = running.wait().succeeded();
    assert!(!ended.stderr.contains("ERROR") && !ended.stderr.contains("panicked"));
    // What was read, and the 64 KiB that a pipe holds.
    assert!(input.commits(&pipeline.name)[0] <= Some(8));
}

#[test]
fn only_a_terminal_gets_a_progress_bar() {
    let kafka = Kafka::shared();
    let (input, output) = (kafka.topic(1), kafka.topic(1));
    input.fill_in_batches(0..137, 5);
    let pipeline = || Pipeline::between(&input, &output).slow(10);
    assert!(!pipeline().drain().succeeded().stderr.contains(['\r', '\x1b']));

    let pipeline = pipeline();
    let run = pipeline.command("run", &["--stop", "latest"]);
    let mut terminal = Command::new("script");
    terminal.envs(run.get_envs().filter_map(|(name, value)| Some((name, value?))));
    terminal.env("TERM", "xterm").env("PROGRAM", run.get_program());
    terminal.env("FILE", run.get_args().nth(1).unwrap());
    terminal.args(["-qec", r#""$PROGRAM" run "$FILE" --stop latest"#, "/dev/null"]);
    let screen = Process::feed(&mut terminal, b"").succeeded().stdout;
    assert!(screen.contains("\r\x1b[2K") && screen.contains("/s"), "{screen:?}");
}

#[test]
fn the_demo_prints_the_masked_orders_with_no_broker() {
    let folder = repository("examples/orders");
    let mut demo = wasmill(["demo", &module("examples/orders")]);
    let printed = Process::spawn(demo.arg(folder.join("input.jsonl"))).wait().succeeded().stdout;
    let expected = std::fs::read_to_string(folder.join("expected.jsonl")).unwrap();
    assert_eq!(printed.lines().count(), expected.lines().count());
    assert!(printed.contains("***@") && printed.contains(r#""total":"#), "{printed}");
}
