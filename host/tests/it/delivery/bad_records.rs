//! A record that a module cannot handle affects only itself.

use crate::harness::*;

/// 30 records, of which offset 17 of partition 1 has the value `1-17`.
fn topics() -> [Topic; 3] {
    let kafka = Kafka::shared();
    let topics = [kafka.topic(2), kafka.topic(1), kafka.topic(1)];
    topics[0].write(numbered(1, 0..30));
    topics
}

#[test]
fn by_default_it_fails_after_delivering_and_committing_everything_before() {
    for delivery in ["at-least-once", "exactly-once"] {
        let [input, output, _] = topics();
        let pipeline = Pipeline::between(&input, &output).set("sink.delivery", delivery);
        let broken = pipeline.clone().probe(&[("reject", "1-17")]);
        for _ in 0..2 {
            let facts = ["probe", &input.name, "17", "told to reject", "dead-letter"];
            broken.call("run", &[]).failed(1, &facts);
            assert_eq!(output.texts(), labels([(1, 0..17)]));
            assert_eq!(input.commits(&pipeline.name), [Some(0), Some(17)]);
        }
        pipeline.drain().succeeded();
        assert_eq!(output.texts(), labels([(1, 0..30)]));
    }
}

#[test]
fn skip_passes_over_it_and_says_so() {
    let [input, output, _] = topics();
    let pipeline = Pipeline::between(&input, &output).probe(&[("reject", "1-17")]);
    pipeline.call("run", &["--on-error", "skip", "--stop", "latest"]).succeeded().said(&["17"]);
    assert_eq!(output.texts(), labels([(1, 0..17), (1, 18..30)]));
    assert_eq!(input.commits(&pipeline.name), [Some(0), Some(30)]);
}

#[test]
fn a_dead_letter_is_the_original_record_with_connects_headers() {
    let [input, output, dead] = topics();
    let bad = Record::new(*b"{\"name\":\"\xff\xfe\"}").on(1).keyed(*b"\x80").at(HALF_PAST);
    let bad = bad.with_header("a", Some("1")).with_header("b", None);
    input.write([Record::new("1").on(1), bad.clone(), Record::new("2").on(1)]);
    let pipeline = Pipeline::between(&input, &output)
        .set("source.start", format!("{input}:1:30"))
        .probe(&[("append", " "), ("header", "a"), ("rekey", "true")])
        .probe(&[("json", "true")]);
    pipeline.call("run", &["--dead-letter", &dead.name, "--stop", "latest"]).succeeded();
    assert_eq!(output.texts(), ["1 ", "2 "]);

    let [letter] = <[Record; 1]>::try_from(dead.read()).unwrap();
    let original = Record { partition: 1, headers: letter.headers[..2].to_vec(), ..letter.clone() };
    assert_eq!(original, bad);
    let header = |name: &str| letter.header(&format!("__connect.errors.{name}"));
    assert_eq!(["topic", "partition", "offset"].map(header), [&input.name, "1", "31"]);
    assert_eq!(header("connector.name"), pipeline.name);
    assert_eq!(header("stage"), "TRANSFORMATION");
    assert!(header("class.name").contains("probe"));
    assert!(header("exception.message").contains("unicode"));
}

#[test]
fn a_deserializers_rejection_is_a_converter_error_to_connect() {
    let [input, output, dead] = topics();
    input.write([Record::new(*b"id\n\xff")]);
    let pipeline = Pipeline::between(&input, &output).dead_letters(&dead);
    pipeline.set("deserializer.module", module("examples/csv")).drain().succeeded();
    assert_eq!(dead.read()[0].header("__connect.errors.stage"), "VALUE_CONVERTER");
}

#[test]
fn a_panic_a_hang_and_a_memory_hog_each_cost_one_record() {
    let [input, output, dead] = topics();
    let pipeline = Pipeline::between(&input, &output)
        .dead_letters(&dead)
        .set("limits.timeout", "200ms")
        .set("limits.memory", "32MiB")
        .probe(&[("panic", "1-11"), ("hang", "1-12"), ("hog", "1-29")]);
    pipeline.drain().succeeded();
    assert_eq!(output.texts(), labels([(1, 0..11), (1, 13..29)]));
    let letters = dead.read();
    assert_eq!(texts(&letters), ["1-11", "1-12", "1-29"]);
    for (letter, cause) in letters.iter().zip(["told to panic", "time", "memory"]) {
        let message = letter.header("__connect.errors.exception.message");
        assert!(message.contains(cause), "{message}");
    }
    assert_ne!(letters[0].header("__connect.errors.exception.stacktrace"), "");
}

#[test]
fn no_output_of_a_record_is_written_if_a_later_module_rejects_one() {
    let kafka = Kafka::shared();
    let (input, output, dead) = (kafka.topic(1), kafka.topic(1), kafka.topic(1));
    input.write(["a,b", "c,bad,d,bad", "e"].map(Record::new));
    let pipeline = Pipeline::between(&input, &output).dead_letters(&dead);
    pipeline.probe(&[("split", "true")]).probe(&[("reject", "bad")]).drain().succeeded();
    assert_eq!(output.texts(), ["a", "b", "e"]);
    assert_eq!(dead.texts(), ["c,bad,d,bad"]);
}

#[test]
fn the_error_headers_are_cut_to_fit_and_the_record_never_is() {
    let kafka = Kafka::shared();
    let (input, dead) = (kafka.topic(1), kafka.topic_with(1, &[("max.message.bytes", "3000")]));
    // The probe repeats the value in its message.
    input.write([Record::new(noise(2_200)), Record::new(noise(5_000))]);
    let pipeline = Pipeline::reading(&input).dead_letters(&dead).probe(&[("reject", "")]);
    pipeline.drain().failed(1, &[&dead.name, &input.name, "max.message.bytes"]);
    assert_eq!(dead.texts(), [noise(2_200)]);
    assert!(dead.read()[0].header("__connect.errors.exception.message").contains("told to reject"));
    assert_eq!(input.commits(&pipeline.name), [Some(1)]);
}

#[test]
fn too_many_bad_records_in_a_row_fail_the_pipeline() {
    let input = Kafka::shared().topic(1);
    let values = "bad bad bad good bad bad bad good bad bad bad bad good".split(' ');
    input.kafka.producer(&[("batch.num.messages", "2")]).write(&input, values.map(Record::new));
    for on_error in ["skip", "dead-letter"] {
        let dead = input.kafka.topic(1);
        let mut pipeline = Pipeline::reading(&input).property("max.partition.fetch.bytes", "1");
        if on_error == "dead-letter" {
            pipeline = pipeline.dead_letters(&dead);
        }
        let pipeline = pipeline.set("errors.on-error", on_error).probe(&[("reject", "bad")]);
        let ended = pipeline.clone().set("errors.max-consecutive", 3).drain();
        assert_eq!(ended.failed(1, &["max-consecutive", "11"]).values(), ["good"; 2]);
        assert_eq!(input.commits(&pipeline.name), [Some(11)]);
        assert_eq!(
            pipeline.set("errors.max-consecutive", 0).drain().succeeded().values(),
            ["good"]
        );
        assert_eq!(dead.ends(), [if on_error == "skip" { 0 } else { 10 }]);
    }
}

#[test]
fn a_module_that_rejects_everything_is_stopped_after_a_thousand() {
    let kafka = Kafka::shared();
    let (input, dead) = (kafka.filled(1, 1_500), kafka.topic(1));
    let pipeline = Pipeline::reading(&input).dead_letters(&dead).probe(&[("reject", "")]);
    pipeline.drain().failed(1, &["max-consecutive"]);
    assert_eq!(dead.ends(), [1_000]);
}
