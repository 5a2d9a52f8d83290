//! `replay --dead-letters` sends dead letters through the mended modules.

use crate::harness::*;

const DEAD_LETTERS: [&str; 1] = ["--dead-letters"];

/// A pipeline with no modules yet, whose broken past has rejected `1-1` and `1-10` to `1-12`.
fn after_a_broken_run() -> (Pipeline, [Topic; 3]) {
    let kafka = Kafka::shared();
    let (input, dead) = (kafka.topic(2), kafka.topic(1));
    let output = kafka.absent_topic(&format!("clean.{input}"));
    output.create(2, &[]);
    input.write(timed(1, 0..13).into_iter().map(|record| record.with_header("own", Some("1"))));
    let pipeline = Pipeline::reading(&input).set("sink.topic", "clean.{topic}").dead_letters(&dead);
    pipeline.clone().probe(&[("reject", "1-1")]).drain().succeeded();
    assert_eq!(dead.ends(), [4]);
    (pipeline, [input, output, dead])
}

#[test]
fn each_goes_through_once_as_the_source_record_that_it_was() {
    for delivery in ["at-least-once", "exactly-once"] {
        let (pipeline, [input, output, _dead]) = after_a_broken_run();
        let mended = pipeline.set("sink.delivery", delivery).probe(&[("locate", "true")]);
        for _ in 0..2 {
            mended.call("replay", &DEAD_LETTERS).succeeded();
        }
        let expected = [1, 10, 11, 12].map(|offset| {
            let record = Record::new(format!("{input}:1:{offset}")).on(1).at(minute(offset));
            record.with_header("own", Some("1"))
        });
        let replayed =
            output.read_when_settled().into_iter().skip(9).map(|it| Record { offset: 0, ..it });
        assert_eq!(replayed.collect::<Vec<_>>(), expected);
        assert_eq!(input.commits(&mended.name), [Some(0), Some(13)]);
    }
}

#[test]
fn one_that_fails_again_waits_for_the_next_mending_and_none_is_repeated() {
    let (pipeline, [input, output, dead]) = after_a_broken_run();
    pipeline.clone().probe(&[("reject", "1-11")]).call("replay", &DEAD_LETTERS).succeeded();
    assert_eq!(output.texts()[9..], ["1-1", "1-10", "1-12"]);
    let again = &dead.read()[4..];
    assert_eq!(texts(again), ["1-11"]);
    assert_eq!(again[0].header("__connect.errors.topic"), input.name);
    assert_eq!(again[0].header("__connect.errors.offset"), "11");
    assert_eq!(again[0].headers.len(), dead.read()[2].headers.len());

    pipeline.probe(&[]).call("replay", &DEAD_LETTERS).succeeded();
    assert_eq!(output.texts()[9..], ["1-1", "1-10", "1-12", "1-11"]);
}

#[test]
fn another_pipelines_letters_in_the_same_topic_are_left_alone() {
    let (pipeline, [input, output, dead]) = after_a_broken_run();
    let other = Pipeline::reading(&input).dead_letters(&dead).probe(&[("reject", "1-5")]);
    other.drain().succeeded();
    pipeline.call("replay", &DEAD_LETTERS).succeeded();
    assert_eq!(output.texts()[9..], ["1-1", "1-10", "1-11", "1-12"]);
}

#[test]
fn a_dry_run_shows_them_and_leaves_them_waiting() {
    let (pipeline, [_input, output, _dead]) = after_a_broken_run();
    let ended = pipeline.call("replay", &["--dead-letters", "--dry-run"]).succeeded();
    assert_eq!(ended.values(), ["1-1", "1-10", "1-11", "1-12"]);
    assert_eq!(output.ends(), [0, 9]);
    pipeline.call("replay", &DEAD_LETTERS).succeeded();
    assert_eq!(output.ends(), [0, 13]);
}

#[test]
fn needs_a_dead_letter_topic() {
    let input = Kafka::shared().topic(1);
    Pipeline::reading(&input).call("replay", &DEAD_LETTERS).failed(2, &["topic"]);
}
