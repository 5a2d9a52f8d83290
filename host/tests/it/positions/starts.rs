//! Every start, in every spelling.

use std::{fs, thread};

use jiff::Timestamp;

use crate::harness::*;

#[track_caller]
fn read_from(input: &Topic, start: &str) -> Vec<String> {
    let pipeline = Pipeline::reading(input).set("source.timezone", "Asia/Shanghai");
    pipeline.set("source.start", start).drain().succeeded().values()
}

#[test]
fn earliest_is_the_log_start() {
    let input = Kafka::shared().filled(1, 5);
    input.delete_records_before(0, 2);
    for start in ["earliest", "EARLIEST_OFFSET"] {
        assert_eq!(read_from(&input, start), labels([(0, 2..5)]));
    }
}

#[test]
fn latest_passes_over_what_is_there_and_says_how_much() {
    let kafka = Kafka::shared();
    let (input, output) = (kafka.filled(2, 163), kafka.topic(2));
    let pipeline = Pipeline::between(&input, &output).set("source.start", "Latest-Offset");
    let mut running = pipeline.start_reading(2);
    input.fill(163..165);
    running.wait_for_records(&output, 4);
    running.stop().said(&["326"]);
    assert_eq!(output.texts(), labels([(0, 163..165), (1, 163..165)]));
}

#[test]
fn group_offsets_takes_anyones_commit_and_else_what_if_no_offset_says() {
    let input = Kafka::shared().filled(2, 5);
    let half_committed = |start: &str| {
        let pipeline = Pipeline::reading(&input).set("source.start", start);
        input.commit(&pipeline.name, &[(0, 3)]);
        pipeline
    };
    let ended = half_committed("group-offsets").drain();
    assert_eq!(ended.succeeded().values(), labels([(0, 3..5), (1, 0..5)]));
    let ended = half_committed("committed").set("source.if-no-offset", "latest").drain();
    assert_eq!(ended.succeeded().values(), labels([(0, 3..5)]));

    let strict = half_committed("group_offsets").set("source.if-no-offset", "fail");
    assert_eq!(strict.drain().failed(2, &[&input.name, "if-no-offset"]).stdout, "");
    assert_eq!(input.commits(&strict.name), [Some(3), None]);
}

#[test]
fn every_spelling_of_a_time_is_the_same_moment() {
    let input = Kafka::shared().topic(1);
    input.write([Record::new("just before").at(HALF_PAST - 1)]);
    input.write(timed(0, 0..2));
    let spellings = [
        "2026-07-12_10:30:00.000",
        "2026-07-12 10:30",
        "2026/7/12 10:30:00",
        "2026-07-12T02:30:00Z",
        "2026-07-11T22:30:00-04:00",
        "1783823400000",
    ];
    for start in spellings {
        assert_eq!(read_from(&input, start), labels([(0, 0..2)]), "from {start}");
    }
}

#[test]
fn a_time_before_all_records_reads_them_all() {
    let input = Kafka::shared().topic(1);
    input.write(timed(0, 0..3));
    assert_eq!(read_from(&input, "2026-07-12"), labels([(0, 0..3)]));
}

#[test]
fn a_time_is_in_the_machines_zone_and_is_echoed_with_it_and_in_utc() {
    let input = Kafka::shared().topic(1);
    input.write(timed(0, 0..3));
    let pipeline = Pipeline::reading(&input);
    let mut run = pipeline.command("run", &["--start", "2026-07-12 04:31", "--stop", "latest"]);
    let ended = Process::spawn(run.env("TZ", "Europe/Berlin")).wait().succeeded();
    assert_eq!(ended.said(&["04:31", "Europe/Berlin", "02:31"]).values(), labels([(0, 1..3)]));
}

#[test]
fn a_relative_time_counts_back_from_now() {
    let input = Kafka::shared().topic(1);
    let hours_ago = |hours: i64| Timestamp::now().as_millisecond() - hours * 3_600_000;
    input.write([Record::new("old").at(hours_ago(3)), Record::new("new").at(hours_ago(1))]);
    assert_eq!(read_from(&input, "2h ago"), ["new"]);
}

#[test]
fn a_time_aligns_several_topics() {
    let kafka = Kafka::shared();
    let (one, other) = (kafka.topic(1), kafka.topic(2));
    one.write(timed(0, 0..8));
    other.write(timed(1, 4..7));
    let pipeline = Pipeline::reading(&one).set("source.topics", vec![&*one.name, &*other.name]);
    let ended = pipeline.set("source.start", minute(5)).drain().succeeded();
    assert_eq!(ended.values(), labels([(0, 5..8), (1, 5..7)]));
}

#[test]
fn partitions_with_nothing_after_the_time_start_at_their_end() {
    let kafka = Kafka::shared();
    let (input, output) = (kafka.topic(2), kafka.topic(2));
    input.write(timed(1, 0..3));
    let pipeline = Pipeline::between(&input, &output).set("source.start", minute(10));
    let mut running = pipeline.start_reading(2);
    assert_eq!(input.commits(&pipeline.name), [Some(0), Some(3)]);
    input.fill(3..4);
    assert_eq!(texts(&running.wait_for_records(&output, 2)), ["0-3", "1-3"]);
}

#[test]
fn specific_offsets_are_inclusive_in_both_spellings() {
    let input = Kafka::shared().filled(2, 5);
    let flink = "partition:0,offset:2;partition:1,offset:5";
    for start in [&format!("{input}:0:2,{input}:1:5"), flink] {
        assert_eq!(read_from(&input, start), labels([(0, 2..5)]));
    }
}

#[test]
fn partitions_that_specific_offsets_leave_out_take_their_commit_or_else_earliest() {
    let input = Kafka::shared().filled(3, 5);
    let pipeline = Pipeline::reading(&input).set("source.start", format!("{input}:0:4"));
    input.commit(&pipeline.name, &[(1, 3)]);
    assert_eq!(pipeline.drain().succeeded().values(), labels([(0, 4..5), (1, 3..5), (2, 0..5)]));
}

#[test]
fn a_file_as_people_type_and_save_it_works() {
    let input = Kafka::shared().topic(2);
    input.write([timed(0, 0..4), timed(1, 0..4)].concat());
    let starts = [
        format!("\"\"\"\r\n  {input} : 0 : 2 ,\r\n  {input}:1:2,\r\n\"\"\""),
        "2026-07-12T10:32:00".into(),
        "2026-07-12 02:32:00Z".into(),
        minute(2).to_string(),
    ];
    for start in starts {
        let text = format!(
            "\u{feff}[kafka]\r\nbrokers = \"{}\"\r\n\r\n[source]\r\ntopics = [\"{input}\"]\r\n\
             timezone = \"Asia/Shanghai\"\r\nstop = \"LATEST\"\r\nstart = {start}\r\n",
            input.kafka.brokers
        );
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, text).unwrap();
        let ended = Process::spawn(wasmill(["run"]).arg(file.path())).wait().succeeded();
        assert_eq!(ended.values(), labels([(0, 2..4), (1, 2..4)]), "from {start}");
    }
}

#[test]
fn another_groups_commits_are_copied_once_and_left_alone() {
    let (input, flink) = (Kafka::shared().filled(2, 5), unique_name());
    let pipeline = Pipeline::reading(&input).set("source.start", format!("group:{flink}"));
    pipeline.drain().failed(2, &[&flink]);
    input.commit(&flink, &[(0, 2)]);
    pipeline.drain().failed(2, &[&flink, &input.name]);
    assert_eq!(input.commits(&pipeline.name), [None, None]);

    input.commit(&flink, &[(1, 4)]);
    assert_eq!(pipeline.drain().succeeded().values(), labels([(0, 2..5), (1, 4..5)]));
    assert_eq!(input.commits(&flink), [Some(2), Some(4)]);
    input.kafka.forget_group(&flink);
    assert_eq!(pipeline.drain().succeeded().stdout, "");
}

#[test]
fn a_group_that_is_still_moving_is_not_taken_over() {
    let kafka = Kafka::shared();
    let (input, output) = (kafka.topic(1), kafka.topic(1));
    let other = Pipeline::between(&input, &output).set("sink.commit-interval", "50ms");
    let pipeline = Pipeline::reading(&input).set("source.start", format!("group:{}", other.name));
    thread::scope(|scope| {
        let _load = Load::start(scope, &input);
        let mut running = other.start();
        running.wait_for_records(&output, 1);
        pipeline.drain().failed(2, &[&other.name]);
    });
    assert_eq!(input.commits(&pipeline.name), [None]);
}
