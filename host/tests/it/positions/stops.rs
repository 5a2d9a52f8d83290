//! A bounded run delivers exactly its range, and always ends.

use jiff::Timestamp;
use serde_json::json;

use crate::harness::*;

#[test]
fn an_empty_topic_ends_the_run_with_discovery_off() {
    let input = Kafka::shared().topic(2);
    let pipeline = Pipeline::reading(&input).set("source.discovery-interval", "0");
    assert_eq!(pipeline.drain().succeeded().stdout, "");
    assert_eq!(input.commits(&pipeline.name), [Some(0), Some(0)]);
}

#[test]
fn it_ends_on_a_commit_marker_and_on_an_aborted_tail_with_no_lag() {
    let input = Kafka::shared().topic(1);
    let producer = input.kafka.transaction();
    let check = |end: i64| {
        wait_until("the marker", || input.ends() == [end]);
        let pipeline = Pipeline::reading(&input);
        assert_eq!(pipeline.drain().succeeded().values(), ["0-0"]);
        assert_eq!(input.commits(&pipeline.name), [Some(end)]);
        assert_eq!(pipeline.call("plan", &["--json"]).succeeded().column("lag"), json!([0]));
    };
    producer.write(&input, numbered(0, 0..1));
    producer.commit();
    check(2);
    producer.write(&input, numbered(0, 1..4));
    producer.abort();
    check(6);
}

#[test]
fn it_ends_where_compaction_removed_the_last_offsets() {
    let compact_soon = [
        ("cleanup.policy", "compact,delete"),
        ("segment.ms", "100"),
        ("delete.retention.ms", "0"),
        ("min.cleanable.dirty.ratio", "0"),
        ("max.compaction.lag.ms", "100"),
    ];
    let input = Kafka::shared().topic_with(1, &compact_soon);
    let tombstone = Record::default().keyed("b");
    input.write([Record::new("kept").keyed("a"), Record::new("old").keyed("b"), tombstone]);
    // The cleaner leaves the active segment alone, so something has to follow: a marker is no record.
    let producer = input.kafka.transaction();
    wait_until("compaction", || {
        producer.write(&input, [Record::new("aborted").keyed("c")]);
        producer.abort();
        input.texts() == ["kept"]
    });

    assert_eq!(Pipeline::reading(&input).drain().succeeded().values(), ["kept"]);
    let in_the_gap = Pipeline::reading(&input).set("source.stop", format!("{input}:0:2"));
    assert_eq!(in_the_gap.call("run", &[]).succeeded().values(), ["kept"]);
    assert_eq!(input.commits(&in_the_gap.name), [Some(2)]);
}

#[test]
fn an_open_transaction_is_waited_for_and_named_as_the_reason() {
    let kafka = Kafka::shared();
    let (input, output) = (kafka.filled(1, 5), kafka.topic(1));
    let open = kafka.transaction();
    open.write(&input, [Record::new("undecided")]);
    input.fill(6..10);
    let mut running = Pipeline::between(&input, &output).spawn("run", &["--stop", "latest"]);
    assert!(running.wait_for_log("transaction").contains(&input.name));
    assert_eq!(texts(&running.wait_for_records(&output, 5)), labels([(0, 0..5)]));
    open.abort();
    running.wait().succeeded();
    assert_eq!(output.texts(), labels([(0, 0..5), (0, 6..10)]));
}

#[test]
fn neighbouring_ranges_meet_even_when_timestamps_are_out_of_order() {
    let input = Kafka::shared().topic(1);
    let records = numbered(0, 0..9).into_iter().zip([0, 1, 4, 2, 3, 7, 1, 6, 8]);
    input.write(records.map(|(record, time)| record.at(minute(time))));
    let cuts = ["earliest", &minute(3).to_string(), &minute(6).to_string(), "latest"];
    for (range, offsets) in cuts.windows(2).zip([0..2, 2..5, 5..9]) {
        let ended =
            Pipeline::reading(&input).call("run", &["--start", range[0], "--stop", range[1]]);
        assert_eq!(ended.succeeded().values(), labels([(0, offsets)]));
    }
}

#[test]
fn specific_offsets_and_another_groups_commits_are_exclusive_stops() {
    let (input, other) = (Kafka::shared().filled(2, 9), unique_name());
    input.commit(&other, &[(0, 4), (1, 0)]);
    for stop in [format!("{input}:0:4,{input}:1:0"), format!("group:{other}")] {
        let pipeline = Pipeline::reading(&input).set("source.stop", stop);
        assert_eq!(pipeline.call("run", &[]).succeeded().values(), labels([(0, 0..4)]));
        assert_eq!(input.commits(&pipeline.name), [Some(4), Some(0)]);
    }
}

#[test]
fn a_stop_in_the_future_is_waited_for() {
    let input = Kafka::shared().filled(2, 1);
    let stop = Timestamp::now().as_millisecond() + 5_000;
    let running = Pipeline::reading(&input).set("source.stop", stop).start();
    input.write([Record::new("in time").at(stop - 1), Record::new("too late").at(stop)]);
    let in_time = Timestamp::now().as_millisecond() < stop;
    let values = running.wait().succeeded().values();
    assert!(Timestamp::now().as_millisecond() >= stop);
    // On a machine that stalled, the write may have missed the stop.
    assert!(values == ["0-0", "in time", "1-0"] || !in_time, "{values:?}");
}

#[test]
fn each_launch_resolves_its_stop_and_never_lowers_a_commit() {
    let input = Kafka::shared().filled(1, 3);
    let pipeline = Pipeline::reading(&input);
    assert_eq!(pipeline.drain().succeeded().values(), labels([(0, 0..3)]));
    input.fill(3..6);
    assert_eq!(pipeline.drain().succeeded().values(), labels([(0, 3..6)]));
    assert_eq!(pipeline.call("run", &["--stop", &format!("{input}:0:2")]).succeeded().stdout, "");
    assert_eq!(input.commits(&pipeline.name), [Some(6)]);
}

#[test]
fn a_bounded_run_keeps_the_stop_and_the_partitions_that_it_began_with() {
    let kafka = Kafka::shared();
    let (input, output, proxy) = (kafka.filled(1, 3), kafka.topic(1), proxy::Proxy::before(&kafka));
    let held = proxy.on(proxy::ApiKey::Fetch, proxy::Action::Hold);
    let pipeline = Pipeline::between(&input, &output).set("source.discovery-interval", "100ms");
    let mut running = pipeline.clone().through(&proxy).spawn("run", &["--stop", "latest"]);
    running.wait_until("a fetch", held);
    input.grow_to(2);
    input.fill(3..5);
    proxy.forward_all();
    running.wait().succeeded();
    assert_eq!(output.texts(), labels([(0, 0..3)]));

    pipeline.drain().succeeded();
    checker::compare(&input, &output).assert_exactly_once();
}

#[test]
fn the_survivor_of_two_instances_finishes_the_whole_range() {
    let kafka = Kafka::shared();
    let (input, output, proxy) =
        (kafka.filled(4, 100), kafka.topic(4), proxy::Proxy::before(&kafka));
    let pipeline = Pipeline::between(&input, &output).set("source.stop", "latest").short_session();
    _ = proxy.on(proxy::ApiKey::Fetch, proxy::Action::Hold);
    let mut doomed = pipeline.clone().through(&proxy).start_reading(4);
    let mut survivor = pipeline.start();
    doomed.wait_for_partitions(2);
    survivor.wait_until("its own share to be committed", || {
        input.commits(&pipeline.name).iter().filter(|&&it| it == Some(100)).count() >= 2
    });
    doomed.kill();
    survivor.wait().succeeded();
    checker::compare(&input, &output).assert_exactly_once();
}
