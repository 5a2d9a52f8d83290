//! A start applies once.

use std::thread;

use jiff::Timestamp;

use crate::harness::{
    proxy::{Action, ApiKey, Proxy},
    *,
};

#[test]
fn latest_is_fixed_for_idle_partitions_too_and_survives_a_crash() {
    let kafka = Kafka::shared();
    let (input, output) = (kafka.filled(2, 2), kafka.topic(2));
    let pipeline = Pipeline::between(&input, &output).set("source.start", "latest").short_session();
    let mut running = pipeline.start_reading(2);
    input.write(numbered(0, 2..3));
    running.wait_for_records(&output, 1);
    running.kill();
    input.write(numbered(1, 2..3));

    pipeline.drain().succeeded();
    let mut values = output.texts();
    values.dedup();
    assert_eq!(values, ["0-2", "1-2"]);
}

#[test]
fn the_same_pipeline_resumes_whatever_its_start() {
    let input = Kafka::shared().topic(1);
    input.write(timed(0, 0..3));
    let starts = ["earliest", "latest", "1s ago", &minute(1).to_string(), &format!("{input}:0:1")];
    let pipelines = starts.map(|start| Pipeline::reading(&input).set("source.start", start));
    for pipeline in &pipelines {
        pipeline.drain().succeeded();
    }
    // Older than any time that a relative start would resolve to now.
    input.write([Record::new("later").at(Timestamp::now().as_millisecond() - 60_000)]);
    for pipeline in &pipelines {
        assert_eq!(pipeline.drain().succeeded().values(), ["later"]);
    }
}

#[test]
fn other_modules_settings_or_spellings_keep_the_progress() {
    let input = Kafka::shared().topic(1);
    input.write(timed(0, 0..3));
    let pipeline = Pipeline::reading(&input).set("source.start", minute(1));
    pipeline.drain().succeeded();
    input.fill(3..4);
    let changed = pipeline.set("source.start", "2026-07-12T02:31:00Z").probe(&[("append", "!")]);
    assert_eq!(changed.drain().succeeded().values(), ["0-3!"]);
}

#[test]
fn progress_from_another_start_is_neither_ignored_nor_jumped_over() {
    let input = Kafka::shared().filled(1, 5);
    let ways_on = ["reset", "replay", "group-offsets"];
    let ours = Pipeline::reading(&input).set("source.start", "earliest");
    ours.drain().succeeded();
    let foreign = Pipeline::reading(&input);
    input.commit(&foreign.name, &[(0, 5)]);
    input.fill(5..6);

    for pipeline in [ours, foreign] {
        for start in ["latest", &format!("{input}:0:1")] {
            let ended = pipeline.call("run", &["--start", start]).failed(2, &ways_on);
            assert_eq!(ended.stdout, "");
            assert_eq!(input.commits(&pipeline.name), [Some(5)]);
        }
        let ended = pipeline.set("source.start", "group-offsets").drain();
        assert_eq!(ended.succeeded().values(), ["0-5"]);
    }
}

#[test]
fn a_commit_that_an_operator_moved_is_adopted() {
    let input = Kafka::shared().filled(2, 5);
    let pipeline = Pipeline::reading(&input).set("source.start", "earliest");
    pipeline.drain().succeeded();
    for partition in [0, 1] {
        input.commit(&pipeline.name, &[(partition, 3)]);
        assert_eq!(pipeline.drain().succeeded().values(), labels([(partition, 3..5)]));
    }
}

#[test]
fn a_group_that_kafka_forgot_is_new_again_unless_told_to_fail() {
    let input = Kafka::shared().filled(1, 3);
    let pipeline = Pipeline::reading(&input);
    pipeline.drain().succeeded();
    input.kafka.forget_group(&pipeline.name);
    pipeline.call("run", &["--if-no-offset", "fail"]).failed(2, &["if-no-offset"]);
    assert_eq!(pipeline.drain().succeeded().values(), labels([(0, 0..3)]));
}

#[test]
fn nothing_is_read_before_the_start_is_stored_and_a_crash_meanwhile_is_harmless() {
    for stored in [0, 1] {
        let kafka = Kafka::shared();
        let (input, proxy) = (kafka.filled(3, 5), Proxy::before(&kafka));
        let start = format!("{input}:0:1,{input}:1:2,{input}:2:3");
        let pipeline = Pipeline::reading(&input).set("source.start", start).short_session();
        let (held, was_held) = std::sync::mpsc::channel();
        let mut commits = 0;
        proxy.rule(move |request| {
            commits += i32::from(request.api == ApiKey::OffsetCommit);
            if request.api != ApiKey::OffsetCommit || commits <= stored {
                return Action::Forward;
            }
            _ = held.send(());
            Action::Hold
        });
        let mut running = pipeline.clone().through(&proxy).start();
        running.wait_until("a commit", || was_held.try_recv().is_ok());
        assert_eq!(running.stdout(), "");
        running.kill();
        drop(proxy);

        let values = pipeline.drain().succeeded().values();
        assert_eq!(values, labels([(0, 1..5), (1, 2..5), (2, 3..5)]));
    }
}

#[test]
fn instances_launched_together_agree_on_one_start() {
    let kafka = Kafka::shared();
    let (input, output) = (kafka.topic(6), kafka.topic(6));
    let pipeline = Pipeline::between(&input, &output).set("source.start", "latest");
    let instances = thread::scope(|scope| {
        let load = Load::start(scope, &input);
        wait_until("records to flow", || input.ends()[0] > 0);
        let mut instances = [(); 3].map(|()| pipeline.start());
        instances.iter_mut().for_each(|instance| instance.wait_for_partitions(2));
        instances[0].wait_for_records(&output, output.read().len() + 100);
        load.stop();
        instances[0].wait_for_commits(&input, &pipeline.name);
        instances
    });
    for instance in instances {
        instance.stop();
    }

    let (written, copied) = (input.read(), output.read());
    let seen: std::collections::HashSet<_> = copied.iter().map(|it| &it.value).collect();
    let from_the_start = written.chunk_by(|one, other| one.partition == other.partition);
    let from_the_start = from_the_start.flat_map(|partition| {
        &partition[partition.iter().position(|it| seen.contains(&it.value)).unwrap()..]
    });
    let expected: Vec<_> = from_the_start.cloned().collect();
    assert!(expected.len() < written.len());
    checker::check(&expected, &copied).assert_at_least_once();
}

#[test]
fn idle_partitions_are_committed_anew_under_kip_848_where_commits_expire_by_age() {
    let kafka = Kafka::shared();
    let (input, proxy) = (kafka.filled(1, 3), Proxy::before(&kafka));
    let pipeline = Pipeline::reading(&input).kip_848();
    pipeline.drain().succeeded();
    let mut running = pipeline.clone().through(&proxy).start();
    running.wait_until("a commit", || !proxy.answered(ApiKey::OffsetCommit).is_empty());
    assert_eq!(input.commits(&pipeline.name), [Some(3)]);
}
