//! Modules in a running pipeline, and the topics that their outputs go to.

use serde_json::{Value, json};

use crate::harness::*;

#[test]
fn transforms_apply_in_order_to_split_filter_and_map() {
    let input = Kafka::shared().topic(1);
    input.write([Record::new("a,x,b"), Record::new("x"), Record::new("c")]);
    let pipeline = Pipeline::reading(&input)
        .probe(&[("split", "true"), ("append", "1")])
        .probe(&[("drop", "x1")])
        .probe(&[("append", "2")]);
    let ended = pipeline.drain().succeeded();
    assert_eq!(ended.values(), ["a12", "b12", "c12"]);
    let offsets: Vec<_> = ended.json_lines().iter().map(|it| it["offset"].clone()).collect();
    assert_eq!(offsets, [0, 0, 2]);
}

#[test]
fn flags_name_modules_and_their_settings() {
    let input = Kafka::shared().filled(1, 2);
    let probe = module("host/tests/modules/probe");
    let flags = ["--stop", "latest", "--transform", &probe, "--set", "append==!"];
    let ended = Pipeline::reading(&input).call("run", &flags).succeeded();
    assert_eq!(ended.values(), ["0-0=!", "0-1=!"]);
}

#[test]
fn a_deserializer_feeds_the_transforms() {
    let input = Kafka::shared().topic(1);
    input.write([Record::new("id,region\n1,eu\n2,us\n3,eu")]);
    let pipeline = Pipeline::reading(&input)
        .set("deserializer.module", module("examples/csv"))
        .transform(&module("examples/filter"), &[]);
    let values = pipeline.drain().succeeded().values();
    let values: Vec<Value> = values.iter().map(|it| serde_json::from_str(it).unwrap()).collect();
    assert_eq!(values, [json!({"id": "1", "region": "eu"}), json!({"id": "3", "region": "eu"})]);
}

#[test]
fn a_module_is_told_where_each_record_came_from() {
    let input = Kafka::shared().topic(2);
    input.write(numbered(1, 0..2));
    let ended = Pipeline::reading(&input).probe(&[("locate", "true")]).drain().succeeded();
    assert_eq!(ended.values(), [format!("{input}:1:0"), format!("{input}:1:1")]);
}

#[test]
fn a_new_key_picks_the_partition_and_headers_and_time_can_be_set() {
    let kafka = Kafka::shared();
    let (input, output) = (kafka.topic(1), kafka.topic(32));
    let value = "fd7af248-ce5c-46a5-93d7-1c0c9005b99d";
    let source = Record::new(value).keyed("old").with_header("kept", None);
    input.write([source.clone()]);
    let settings = [("rekey", "true"), ("header", "added"), ("timestamp", "1234")];
    Pipeline::between(&input, &output).probe(&settings).drain().succeeded();
    let expected = source.keyed(value).on(26).at(1234).with_header("added", Some(value));
    assert_eq!(output.read(), [expected]);
}

#[test]
fn a_module_may_pick_a_partition_but_not_one_that_does_not_exist() {
    let kafka = Kafka::shared();
    let (input, output) = (kafka.filled(1, 1), kafka.topic(3));
    let pick = |it| Pipeline::between(&input, &output).probe(&[("partition", it)]).drain();
    pick("2").succeeded();
    pick("73").failed(1, &[&output.name, "73"]);
    assert_eq!(output.ends(), [0, 0, 1]);
}

#[test]
fn dropped_records_are_committed_too() {
    let kafka = Kafka::shared();
    let (input, output) = (kafka.filled(2, 50), kafka.topic(1));
    let pipeline = Pipeline::between(&input, &output).probe(&[("drop", "")]);
    pipeline.start().wait_for_commits(&input, &pipeline.name);
    assert_eq!(output.ends(), [0]);
}

#[test]
fn a_module_reaches_other_topics_only_by_route_name() {
    let kafka = Kafka::shared();
    let (input, output, eu) = (kafka.topic(1), kafka.topic(1), kafka.topic(1));
    input.write(["eu:1", "plain", "eu:2", &format!("{eu}:3")].map(Record::new));
    let pipeline = Pipeline::between(&input, &output).set("sink.routes.eu", &*eu.name);
    pipeline.probe(&[("route", "true")]).probe(&[]).drain().failed(1, &["route", "3"]);
    assert_eq!(eu.texts(), ["eu:1", "eu:2"]);
    assert_eq!(output.texts(), ["plain"]);
}

#[test]
fn outputs_are_created_on_request_and_named_after_their_source() {
    let kafka = Kafka::shared();
    let inputs = [kafka.filled(2, 3), kafka.filled(3, 4)];
    let created =
        |prefix| inputs.each_ref().map(|it| kafka.absent_topic(&format!("{prefix}.{it}")));
    let (outputs, routed, dead) = (created("clean"), created("eu"), created("dead"));
    let pipeline = Pipeline::reading(&inputs[0])
        .set("source.topics", vec![&*inputs[0].name, &*inputs[1].name])
        .set("sink.topic", "clean.{topic}")
        .set("sink.routes.eu", "eu.{topic}")
        .set("errors.topic", "dead.{topic}");

    pipeline.drain().failed(2, &["--create-topics"]);
    assert_eq!(outputs[0].partitions(), 0);
    pipeline.call("run", &["--stop", "latest", "--create-topics"]).succeeded();
    for topics in [&outputs, &routed, &dead] {
        assert_eq!(topics.each_ref().map(Topic::partitions), [2, 3]);
    }
    assert_eq!(outputs.each_ref().map(Topic::read), inputs.each_ref().map(Topic::read));
}

#[test]
fn a_stuck_partition_does_not_hold_up_the_others() {
    let kafka = Kafka::shared();
    let (input, output) = (kafka.topic(2), kafka.topic(2));
    let pipeline = Pipeline::between(&input, &output).set("limits.timeout", "10m");
    input.write([Record::new("stuck")]);
    let mut running = pipeline.probe(&[("slow", "stuck"), ("delay_ms", "300000")]).start_reading(2);
    for count in 1..4 {
        input.write(numbered(1, count - 1..count));
        let records = running.wait_for_records(&output, count as usize);
        assert_eq!(texts(&records), labels([(1, 0..count)]));
    }
}
