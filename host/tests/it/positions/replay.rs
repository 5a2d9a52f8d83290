//! `replay` reprocesses a range beside the live pipeline, once.

use crate::harness::{
    checker::compare,
    proxy::{Action, ApiKey, Proxy},
    *,
};

const EVERYTHING: [&str; 2] = ["--start", "earliest"];

#[test]
fn reprocesses_a_time_range_and_leaves_the_live_pipeline_alone() {
    let kafka = Kafka::shared();
    let (input, output) = (kafka.topic(2), kafka.topic(2));
    input.write([timed(0, 0..90), timed(1, 0..90)].concat());
    let pipeline = Pipeline::between(&input, &output).set("source.start", "latest");
    let live = pipeline.start_reading(2);

    let range = ["--start", "2026-07-12T02:40:00Z", "--stop", "2026-07-12T03:43:00Z"];
    pipeline.call("replay", &range).succeeded().said(&["126"]);
    assert_eq!(output.texts(), labels([(0, 10..73), (1, 10..73)]));
    assert_eq!(input.commits(&pipeline.name), [Some(90), Some(90)]);
    assert_eq!(live.partitions(), Some(2));
    live.stop();
}

#[test]
fn repairs_one_partition() {
    let kafka = Kafka::shared();
    let (input, output) = (kafka.filled(3, 9), kafka.topic(3));
    let pipeline = Pipeline::between(&input, &output);
    let range = ["--start", &format!("{input}:1:2"), "--stop", &format!("{input}:1:5")];
    pipeline.call("replay", &range).succeeded();
    pipeline.call("replay", &["--start", &format!("{input}:2:7")]).succeeded();
    assert_eq!(output.texts(), labels([(1, 2..5), (2, 7..9)]));
    assert_eq!(input.commits(&pipeline.name), [None; 3]);
}

#[test]
fn can_stop_where_the_live_pipeline_has_got_to() {
    let input = Kafka::shared().filled(1, 4);
    let pipeline = Pipeline::reading(&input);
    pipeline.drain().succeeded();
    input.fill(4..8);
    let ended = pipeline.call("replay", &["--start", "earliest", "--stop", "group-offsets"]);
    assert_eq!(ended.succeeded().values(), labels([(0, 0..4)]));
}

#[test]
fn a_dry_run_prints_and_neither_writes_nor_counts_as_done() {
    let kafka = Kafka::shared();
    let (input, output, dead) = (kafka.filled(1, 9), kafka.topic(1), kafka.topic(1));
    let pipeline =
        Pipeline::between(&input, &output).dead_letters(&dead).probe(&[("reject", "0-8")]);
    let dry_run = |limit: &[&str]| {
        pipeline.call("replay", &[&EVERYTHING, &["--dry-run"][..], limit].concat()).succeeded()
    };
    assert_eq!(dry_run(&["--limit", "3"]).values(), labels([(0, 0..3)]));
    assert_eq!(dry_run(&[]).values(), labels([(0, 0..8)]));
    assert_eq!((output.ends(), dead.ends()), (vec![0], vec![0]));
    pipeline.call("replay", &EVERYTHING).succeeded();
    assert_eq!((output.ends(), dead.ends()), (vec![8], vec![1]));
}

#[test]
fn a_finished_replay_writes_nothing_unless_asked_again_or_changed() {
    let kafka = Kafka::shared();
    let (input, output) = (kafka.filled(1, 3), kafka.topic(1));
    let with_suffix = |pipeline: &Pipeline, suffix| pipeline.clone().probe(&[("append", suffix)]);
    let pipeline = Pipeline::between(&input, &output);
    let first = with_suffix(&pipeline, "a");
    first.call("replay", &EVERYTHING).succeeded();
    input.fill(3..4);
    first.call("replay", &EVERYTHING).succeeded().said(&["--again"]);
    assert_eq!(output.ends(), [3]);

    first.call("replay", &["--start", "earliest", "--again"]).succeeded();
    assert_eq!(output.ends(), [7]);
    with_suffix(&pipeline, "b").call("replay", &EVERYTHING).succeeded();
    assert_eq!(output.ends(), [11]);
    first.set("name", unique_name()).call("replay", &EVERYTHING).succeeded();
    assert_eq!(output.ends(), [15]);
}

#[test]
fn a_finished_relative_range_is_refused_because_it_means_other_records_now() {
    let input = Kafka::shared().filled(1, 3);
    let pipeline = Pipeline::reading(&input);
    assert_eq!(pipeline.call("replay", &["--start", "2h ago"]).succeeded().values().len(), 3);
    assert_eq!(pipeline.call("replay", &["--start", "2h ago"]).failed(2, &["--again"]).stdout, "");
    let again = pipeline.call("replay", &["--start", "2h ago", "--again"]);
    assert_eq!(again.succeeded().values().len(), 3);
}

fn kill_halfway(delivery: &str) -> checker::Findings {
    let kafka = Kafka::shared();
    let (input, output, proxy) = (kafka.topic(2), kafka.topic(2), Proxy::before(&kafka));
    input.fill_in_batches(0..400, 10);
    let pipeline = Pipeline::between(&input, &output)
        .through(&proxy)
        .set("sink.delivery", delivery)
        .property("max.partition.fetch.bytes", "1")
        .property("transaction.timeout.ms", "3000")
        .short_session();
    let mut fetches = 0;
    proxy.rule(move |request| {
        fetches += i32::from(request.api == ApiKey::Fetch);
        if request.api == ApiKey::Fetch && fetches > 10 { Action::Hold } else { Action::Forward }
    });
    let mut running = pipeline.spawn("replay", &EVERYTHING);
    running.wait_for_records(&output, 50);
    running.kill();
    let range = input.read();
    input.fill(400..500);
    proxy.forward_all();
    pipeline.call("replay", &EVERYTHING).succeeded();
    checker::check(&range, &output.read_when_settled())
}

#[test]
fn a_killed_replay_resumes_with_its_first_stop() {
    kill_halfway("at-least-once").assert_at_least_once();
}

#[test]
fn a_killed_replay_repeats_nothing_under_exactly_once() {
    kill_halfway("exactly-once").assert_exactly_once();
}

#[test]
fn two_replays_of_one_range_share_the_work() {
    let kafka = Kafka::shared();
    let (input, output, proxy) = (kafka.filled(4, 50), kafka.topic(4), Proxy::before(&kafka));
    let pipeline = Pipeline::between(&input, &output).through(&proxy);
    _ = proxy.on(ApiKey::Fetch, Action::Hold);
    let mut replays = [(); 2].map(|()| pipeline.spawn("replay", &EVERYTHING));
    replays.iter_mut().for_each(|replay| replay.wait_for_partitions(2));
    proxy.forward_all();
    for replay in replays {
        replay.wait().succeeded();
    }
    compare(&input, &output).assert_exactly_once();
}

#[test]
fn a_compacted_sink_needs_allow_stale() {
    let kafka = Kafka::shared();
    let (input, output) = (kafka.topic(1), kafka.topic_with(1, &[("cleanup.policy", "compact")]));
    let elsewhere = kafka.topic_with(1, &[("cleanup.policy", "compact")]);
    input.write([Record::new("old").keyed("k")]);
    let pipeline = Pipeline::between(&input, &output);
    pipeline.call("replay", &EVERYTHING).failed(2, &[&output.name, "--allow-stale"]);
    assert_eq!(output.ends(), [0]);
    pipeline.call("replay", &["--start", "earliest", "--allow-stale"]).succeeded();
    pipeline.call("replay", &["--start", "earliest", "--to", &elsewhere.name]).succeeded();
    assert_eq!([output.texts(), elsewhere.texts()], [["old"]; 2]);
}

#[test]
fn needs_a_start() {
    let input = Kafka::shared().filled(1, 1);
    Pipeline::reading(&input)
        .set("source.start", "earliest")
        .call("replay", &[])
        .failed(2, &["--start"]);
}
