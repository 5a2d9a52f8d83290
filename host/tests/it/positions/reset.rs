//! `reset` moves a stopped pipeline's progress.

use serde_json::json;

use crate::harness::*;

#[test]
fn goes_back_to_the_files_start_and_prints_before_and_after() {
    let input = Kafka::shared().topic(2);
    input.write([timed(0, 0..47), timed(1, 0..3)].concat());
    let pipeline = Pipeline::reading(&input).set("source.start", minute(44));
    pipeline.drain().succeeded();

    let reset = pipeline.call("reset", &["--json"]).succeeded();
    assert_eq!(reset.column("partition"), json!([0, 1]));
    assert_eq!((reset.column("before"), reset.column("after")), (json!([47, 3]), json!([44, 3])));
    assert_eq!(pipeline.drain().succeeded().values(), labels([(0, 44..47)]));
    let table = pipeline.call("reset", &[]).succeeded().stdout;
    assert!(table.lines().any(|row| row.contains("47") && row.contains("44")), "{table}");
}

#[test]
fn run_carries_on_from_another_start_with_the_file_unchanged() {
    let input = Kafka::shared().filled(2, 5);
    let pipeline = Pipeline::reading(&input).set("source.start", "latest");
    pipeline.drain().succeeded();
    pipeline.call("reset", &["--start", "earliest"]).succeeded();
    assert_eq!(pipeline.drain().succeeded().values(), input.texts());
    pipeline.call("reset", &["--start", &format!("{input}:1:3")]).succeeded();
    assert_eq!(pipeline.drain().succeeded().values(), labels([(1, 3..5)]));
}

#[test]
fn is_the_way_on_from_a_changed_start() {
    let input = Kafka::shared().filled(1, 5);
    let pipeline = Pipeline::reading(&input).set("source.start", "latest");
    pipeline.drain().succeeded();
    let changed = pipeline.set("source.start", format!("{input}:0:2"));
    changed.drain().failed(2, &["reset"]);
    changed.call("reset", &[]).succeeded();
    assert_eq!(changed.drain().succeeded().values(), labels([(0, 2..5)]));
}

#[test]
fn is_the_way_on_from_lost_records() {
    let input = Kafka::shared().filled(1, 2);
    let pipeline = Pipeline::reading(&input);
    pipeline.drain().succeeded();
    input.fill(2..8);
    input.delete_records_before(0, 6);
    pipeline.call("reset", &["--start", "earliest"]).succeeded();
    assert_eq!(pipeline.drain().succeeded().values(), labels([(0, 6..8)]));
}

#[test]
fn works_before_the_first_run() {
    let input = Kafka::shared().filled(1, 5);
    let pipeline = Pipeline::reading(&input);
    let reset = pipeline.call("reset", &["--json", "--start", &format!("{input}:0:3")]).succeeded();
    assert_eq!((reset.column("before"), reset.column("after")), (json!([null]), json!([3])));
    assert_eq!(pipeline.drain().succeeded().values(), labels([(0, 3..5)]));
}

fn check_refusal_while_running(group: fn(Pipeline) -> Pipeline) {
    let input = Kafka::shared().filled(1, 5);
    let pipeline = group(Pipeline::reading(&input));
    let mut running = pipeline.start();
    running.wait_for_commits(&input, &pipeline.name);
    pipeline.call("reset", &["--start", "earliest"]).failed(2, &[&pipeline.name, "stop"]);
    running.stop();
    assert_eq!(input.commits(&pipeline.name), [Some(5)]);
}

#[test]
fn is_refused_while_the_pipeline_runs() {
    check_refusal_while_running(|classic| classic);
}

#[test]
fn is_refused_while_the_pipeline_runs_under_kip_848() {
    check_refusal_while_running(Pipeline::kip_848);
}

#[test]
fn is_refused_for_a_wrong_start_and_with_no_group() {
    let input = Kafka::shared().filled(1, 5);
    let pipeline = Pipeline::reading(&input);
    pipeline.drain().succeeded();
    pipeline.call("reset", &["--start", &format!("{input}:0:99")]).failed(2, &["99", "5"]);
    assert_eq!(input.commits(&pipeline.name), [Some(5)]);
    pipeline.unset("name").call("reset", &["--start", "earliest"]).failed(2, &["name"]);
}
