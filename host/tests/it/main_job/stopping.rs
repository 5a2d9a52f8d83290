//! Signals and crashes.

use std::thread;

use crate::harness::{
    checker::compare,
    proxy::{Action, ApiKey, Proxy},
    *,
};

/// Signals a busy run, and checks that all it wrote is committed and that the rest follows.
fn interrupt(signal: Signal, flags: &[&str], status: i32) {
    let kafka = Kafka::shared();
    let (input, output) = (kafka.topic(1), kafka.topic(1));
    input.fill_in_batches(0..20_000, 20);
    let pipeline = Pipeline::between(&input, &output).set("sink.commit-interval", "1h");
    let mut running = pipeline.clone().slow(5).spawn("run", flags);
    running.wait_for_records(&output, 1);
    running.signal(signal);
    assert_eq!(running.wait().status, status);
    assert_eq!(input.commits(&pipeline.name), [Some(output.ends()[0])]);

    pipeline.drain().succeeded();
    compare(&input, &output).assert_exactly_once();
}

#[test]
fn sigterm_delivers_and_commits_what_is_in_flight() {
    interrupt(Signal::TERM, &[], 0);
}

#[test]
fn sigint_delivers_and_commits_what_is_in_flight() {
    interrupt(Signal::INT, &[], 0);
}

#[test]
fn an_interrupted_bounded_run_exits_with_128_and_the_signal() {
    interrupt(Signal::INT, &["--stop", "latest"], 130);
    interrupt(Signal::TERM, &["--stop", "latest"], 143);
}

#[test]
fn a_stop_that_cannot_deliver_fails_at_the_shutdown_timeout() {
    let kafka = Kafka::shared();
    let (input, output, proxy) = (kafka.filled(1, 3), kafka.topic(1), Proxy::before(&kafka));
    let held = proxy.on(ApiKey::Produce, Action::Hold);
    let pipeline = Pipeline::between(&input, &output).through(&proxy);
    let mut running = pipeline.spawn("run", &["--shutdown-timeout", "1s"]);
    running.wait_until("a produce request", held);
    running.signal(Signal::TERM);
    running.wait().failed(1, &["shutdown-timeout"]);
    assert_eq!(input.commits(&pipeline.name), [Some(0)]);
}

#[test]
fn a_signal_ends_a_launch_that_is_waiting_for_the_broker() {
    let kafka = Kafka::shared();
    let (input, proxy) = (kafka.topic(1), Proxy::before(&kafka));
    let held = proxy.on(ApiKey::Metadata, Action::Hold);
    let mut running = Pipeline::reading(&input).through(&proxy).spawn("run", &["--stop", "latest"]);
    running.wait_until("a metadata request", held);
    running.signal(Signal::INT);
    assert_eq!(running.wait().status, 130);
}

fn crash_under_load(delivery: &str) -> checker::Findings {
    let kafka = Kafka::shared();
    let (input, output) = (kafka.topic(4), kafka.topic(3));
    let pipeline = Pipeline::between(&input, &output)
        .probe(&[])
        .set("sink.delivery", delivery)
        .set("sink.commit-interval", "100ms")
        .property("transaction.timeout.ms", "3000")
        .short_session();
    thread::scope(|scope| {
        let load = Load::start(scope, &input);
        for _ in 0..2 {
            let (mut running, before) = (pipeline.start(), output.read().len());
            running.wait_for_records(&output, before + 200);
            running.kill();
        }
        load.stop();
    });
    pipeline.drain().succeeded();
    compare(&input, &output)
}

#[test]
fn sigkill_under_load_loses_and_reorders_nothing() {
    crash_under_load("at-least-once").assert_at_least_once();
}

#[test]
fn sigkill_under_load_repeats_nothing_under_exactly_once() {
    crash_under_load("exactly-once").assert_exactly_once();
}
