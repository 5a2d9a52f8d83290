//! What a record keeps on its way, and where it lands.

use crate::harness::{checker::compare, *};

#[test]
fn flags_alone_copy_a_topic() {
    let kafka = Kafka::shared();
    let (input, output) = (kafka.filled(3, 2_000), kafka.topic(3));
    let flags = ["-b", &kafka.brokers, "-t", &input.name, "--to", &output.name, "--stop", "latest"];
    let ended = Process::spawn(wasmill(["run"]).args(flags)).wait().succeeded();
    assert_eq!(ended.stdout, "");
    compare(&input, &output).assert_exactly_once();
}

#[test]
fn the_commit_is_the_next_offset_and_a_restart_repeats_nothing() {
    let kafka = Kafka::shared();
    let (input, output) = (kafka.filled(1, 3), kafka.topic(1));
    let pipeline = Pipeline::between(&input, &output);
    let mut running = pipeline.start();
    running.wait_for_records(&output, 3);
    running.stop();
    assert_eq!(input.commits(&pipeline.name), [Some(3)]);

    input.fill(3..5);
    pipeline.drain().succeeded();
    assert_eq!(output.texts(), labels([(0, 0..5)]));
}

#[test]
fn the_group_defaults_to_the_name_and_a_flag_beats_the_file() {
    let input = Kafka::shared().filled(1, 3);
    let (in_file, in_flag) = (unique_name(), unique_name());
    let pipeline = Pipeline::reading(&input).set("source.group", &*in_file);
    pipeline.call("run", &["--stop", "latest", "--group", &in_flag]).succeeded();
    assert_eq!(input.commits(&in_flag), [Some(3)]);
    assert_eq!(input.commits(&in_file), [None]);
    assert_eq!(input.commits(&pipeline.name), [None]);
}

#[test]
fn nulls_empties_headers_and_timestamps_are_unchanged() {
    let kafka = Kafka::shared();
    let input = kafka.topic(1);
    let bytes = [None, Some(Vec::new()), Some(b"\xff\0x".to_vec())];
    let pairs = bytes.iter().flat_map(|key| bytes.iter().map(|value| (key.clone(), value.clone())));
    input.write(pairs.zip([5, 3, 8, 1, 9, 2, 7, 4, 6]).map(|((key, value), time)| {
        let record = Record { key, value, ..Record::default() }.at(minute(time));
        let record = record.with_header("a", Some("1")).with_header("b", None);
        record.with_header("a", Some("2")).with_header("c", Some(""))
    }));
    input.write([Record::new("dropped"), Record::new("no headers")]);
    let all = input.read();

    let copy = |modules: fn(Pipeline) -> Pipeline| {
        let output = kafka.topic(1);
        modules(Pipeline::between(&input, &output)).drain().succeeded();
        output.read()
    };
    assert_eq!(copy(|it| it), all);
    assert_eq!(copy(|it| it.transform(&module("examples/identity"), &[])), all);
    // With a record missing, the batch has to be written anew.
    let rest = [&all[..9], &[Record { offset: 9, ..all[10].clone() }]].concat();
    assert_eq!(copy(|it| it.probe(&[("drop", "dropped")])), rest);
}

#[test]
fn records_stamped_by_the_broker_keep_the_brokers_time() {
    let kafka = Kafka::shared();
    let input = kafka.topic_with(1, &[("message.timestamp.type", "LogAppendTime")]);
    let output = kafka.topic(1);
    input.write(timed(0, 0..5));
    Pipeline::between(&input, &output).drain().succeeded();
    assert_ne!(input.read()[0].timestamp, Some(minute(0)));
    assert_eq!(output.read(), input.read());
}

#[test]
fn keyed_records_land_where_javas_client_puts_them() {
    let kafka = Kafka::shared();
    let (input, by_java, output) = (kafka.topic(1), kafka.topic(32), kafka.topic(32));
    let known = "fd7af248-ce5c-46a5-93d7-1c0c9005b99d";
    let keys = [known.to_owned(), "é€😀".to_owned()].into_iter().chain((0..60).map(noise));
    let records: Vec<_> = keys.map(|key| Record::new(format!("<{key}>")).keyed(key)).collect();
    input.write(records.clone());
    by_java.write_with_java(records.into_iter().map(|record| ("none", record.on(-1))));

    Pipeline::between(&input, &output).drain().succeeded();
    let places = |topic: &Topic| -> Vec<_> {
        topic.read().iter().map(|record| (record.text(), record.partition)).collect()
    };
    assert_eq!(places(&output), places(&by_java));
    assert!(places(&output).contains(&(format!("<{known}>"), 26)));
}

#[test]
fn unkeyed_records_go_to_their_partition_modulo_the_count() {
    let kafka = Kafka::shared();
    let (input, output) = (kafka.filled(5, 10), kafka.topic(3));
    Pipeline::between(&input, &output).drain().succeeded();
    compare(&input, &output).assert_exactly_once();
    for record in output.read() {
        assert_eq!(record.partition, record.text()[..1].parse::<i32>().unwrap() % 3);
    }
}

#[test]
fn only_committed_transactions_are_read() {
    let kafka = Kafka::shared();
    let (input, output) = (kafka.topic(1), kafka.topic(1));
    let (one, other) = (kafka.transaction(), kafka.transaction());
    one.write(&input, numbered(0, 0..2));
    other.write(&input, [Record::new("aborted")]);
    input.fill(2..4);
    other.write(&input, [Record::new("aborted too")]);
    one.commit();
    other.abort();
    other.write(&input, numbered(0, 4..6));
    other.commit();

    Pipeline::between(&input, &output).drain().succeeded();
    assert_eq!(output.texts(), labels([(0, 0..6)]));
}

#[test]
fn provenance_names_the_source_record_and_the_modules() {
    let kafka = Kafka::shared();
    let (input, output) = (kafka.topic(2), kafka.topic(1));
    input.write([Record::new("a").on(1), Record::new("b,c").on(1).with_header("own", Some("1"))]);
    let pipeline = || Pipeline::between(&input, &output).set("sink.provenance", true);
    pipeline().probe(&[("split", "true")]).drain().succeeded();
    pipeline().transform(&module("examples/identity"), &[]).drain().succeeded();

    let records = output.read();
    let header = |name| records.iter().map(|it| it.header(name)).collect::<Vec<_>>();
    assert_eq!(header("wasmill.source.offset"), ["0", "1", "1", "0", "1"]);
    assert_eq!(header("wasmill.source.partition"), ["1"; 5]);
    assert_eq!(header("wasmill.source.topic"), [&*input.name; 5]);
    assert_eq!(records[2].header("own"), "1");
    let hashes = header("wasmill.modules");
    assert!(hashes[0] == hashes[2] && hashes[2] != hashes[3], "{hashes:?}");
}
