//! `plan` shows what `run` would do, and changes nothing.

use serde_json::json;

use crate::harness::{
    proxy::{ApiKey, Proxy},
    *,
};

#[test]
fn shows_each_partitions_range_and_the_backlog_and_changes_nothing() {
    let kafka = Kafka::shared();
    let (input, output, proxy) = (kafka.topic(3), kafka.topic(1), Proxy::before(&kafka));
    input.write([timed(0, 0..137), timed(1, 0..5)].concat());
    let pipeline =
        Pipeline::between(&input, &output).through(&proxy).set("source.start", minute(20));

    let plan = pipeline.call("plan", &["--json"]).succeeded();
    assert_eq!(plan.column("topic"), json!([input.name, input.name, input.name]));
    assert_eq!(plan.column("partition"), json!([0, 1, 2]));
    assert_eq!(plan.column("start"), json!([20, 5, 0]));
    assert_eq!(plan.column("stop"), json!([null, null, null]));
    assert_eq!(plan.column("end"), json!([137, 5, 0]));
    assert_eq!(plan.column("lag"), json!([117, 0, 0]));
    assert_ne!(plan.column("why")[0], plan.column("why")[1]);
    assert_eq!(plan.json()["backlog_records"], 117);

    let bounded = pipeline.call("plan", &["--json", "--stop", &minute(30).to_string()]).succeeded();
    assert_eq!(bounded.column("stop"), json!([30, 5, 0]));
    assert_eq!(bounded.json()["backlog_records"], 10);

    let table = pipeline.call("plan", &[]).succeeded().stdout;
    let row = table.lines().find(|line| line.contains("137")).unwrap();
    assert!([&input.name, "20", "117"].iter().all(|cell| row.contains(cell)), "{table}");
    for api in [ApiKey::OffsetCommit, ApiKey::JoinGroup, ApiKey::Produce, ApiKey::CreateTopics] {
        assert!(proxy.answered(api).is_empty(), "it sent {api:?}");
    }
}

#[test]
fn estimates_the_backlog_in_bytes() {
    let input = Kafka::shared().topic(1);
    input.write(vec![Record::new(noise(1_000)); 200]);
    let plan = Pipeline::reading(&input).set("source.start", format!("{input}:0:100"));
    let bytes = plan.call("plan", &["--json"]).succeeded().json()["backlog_bytes"].as_u64();
    assert!((80_000..130_000).contains(&bytes.unwrap()), "{bytes:?}");
}

#[test]
fn shows_stored_progress_while_the_pipeline_runs() {
    let input = Kafka::shared().filled(1, 7);
    let pipeline = Pipeline::reading(&input).set("source.start", "earliest");
    let before = pipeline.call("plan", &["--json"]).succeeded();
    let mut running = pipeline.start();
    running.wait_for_commits(&input, &pipeline.name);
    let after = pipeline.call("plan", &["--json"]).succeeded();
    assert_eq!((before.column("start"), after.column("start")), (json!([0]), json!([7])));
    assert_ne!(before.column("why"), after.column("why"));
    pipeline.call("plan", &["--start", "latest"]).failed(2, &["reset", "replay", "group-offsets"]);
    running.stop();
}

#[test]
fn explains_a_pipeline_that_would_read_nothing() {
    let input = Kafka::shared().filled(1, 7);
    let pipeline = Pipeline::reading(&input).set("source.start", "latest");
    let plan = pipeline.call("plan", &["--json"]).succeeded().json();
    assert_eq!(plan["backlog_records"], 0);
    assert!(plan["notes"].to_string().contains("latest"), "{plan}");
}

#[test]
fn checks_modules_and_topics() {
    let kafka = Kafka::shared();
    let (input, absent) = (kafka.topic(1), kafka.absent_topic(&unique_name()));
    Pipeline::between(&input, &absent).call("plan", &[]).failed(2, &[&absent.name]);
    Pipeline::reading(&absent).call("plan", &[]).failed(2, &[&absent.name]);
    let misset = Pipeline::reading(&input).probe(&[("delay_ms", "long")]);
    misset.call("plan", &[]).failed(2, &["delay_ms"]);
    assert_eq!(absent.partitions(), 0);
}

#[test]
fn lookups_are_batched_over_partitions() {
    let kafka = Kafka::shared();
    let (input, proxy) = (kafka.filled(40, 1), Proxy::before(&kafka));
    let pipeline = Pipeline::reading(&input).through(&proxy).set("source.start", HALF_PAST);
    assert_eq!(pipeline.call("plan", &["--json"]).succeeded().json()["backlog_records"], 40);
    for api in [ApiKey::ListOffsets, ApiKey::OffsetFetch, ApiKey::Fetch] {
        assert!(proxy.answered(api).len() < 10, "it sent many {api:?}");
    }
}
