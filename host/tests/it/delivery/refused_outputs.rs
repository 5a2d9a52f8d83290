//! Outputs that the output topic does not take.

use crate::harness::*;

const SMALL_LIMIT: [(&str, &str); 1] = [("max.message.bytes", "2000")];
const GROW_LARGE: [(&str, &str); 3] = [("split", "true"), ("grow", "large"), ("grow_by", "5000")];

#[test]
fn only_the_record_over_the_topics_limit_is_a_dead_letter() {
    let kafka = Kafka::shared();
    let (input, output, dead) = (kafka.topic(1), kafka.topic_with(1, &SMALL_LIMIT), kafka.topic(1));
    // Together, the small ones are over the limit too.
    let small: Vec<_> = (400..410).map(noise).collect();
    let large = [noise(5_000)];
    input.write([&small[..4], &large, &small[4..]].concat().into_iter().map(Record::new));
    Pipeline::between(&input, &output).dead_letters(&dead).drain().succeeded();
    assert_eq!(output.texts(), small);
    assert_eq!(dead.texts(), large);
    assert!(dead.read()[0].header("__connect.errors.exception.message").contains("2000"));
}

#[test]
fn no_output_of_a_record_is_written_if_one_is_too_large() {
    let kafka = Kafka::shared();
    let (input, output, dead) = (kafka.topic(1), kafka.topic_with(1, &SMALL_LIMIT), kafka.topic(1));
    input.write(["a", "b,large,c", "d"].map(Record::new));
    Pipeline::between(&input, &output).dead_letters(&dead).probe(&GROW_LARGE).drain().succeeded();
    assert_eq!(output.texts(), ["a", "d"]);
    assert_eq!(dead.texts(), ["b,large,c"]);
}

#[test]
fn a_compacted_topic_takes_no_null_key_and_a_strict_one_no_old_timestamp() {
    let kafka = Kafka::shared();
    let strict = [("cleanup.policy", "compact"), ("message.timestamp.before.max.ms", "3600000")];
    let (input, output, dead) = (kafka.topic(1), kafka.topic_with(1, &strict), kafka.topic(1));
    let keyed = |value: &str| Record::new(value).keyed(value);
    input.write([
        keyed("a"),
        Record::new("no key"),
        keyed("b"),
        keyed("old").at(1_000),
        keyed("c"),
    ]);
    Pipeline::between(&input, &output).dead_letters(&dead).drain().succeeded();
    assert_eq!(output.texts(), ["a", "b", "c"]);
    assert_eq!(dead.texts(), ["no key", "old"]);
}

/// Starts a pipeline, and lowers its output's limit once it has written with the old one.
fn start_and_lower_the_limit(pipeline: &Pipeline, input: &Topic, output: &Topic) -> Process {
    input.write([Record::new("first")]);
    let mut running = pipeline.start();
    running.wait_for_records(output, 1);
    output.configure(&SMALL_LIMIT);
    running
}

#[test]
fn no_commit_passes_an_output_that_the_broker_refused() {
    let kafka = Kafka::shared();
    let (input, output) = (kafka.topic(1), kafka.topic(1));
    let pipeline = Pipeline::between(&input, &output);
    let running = start_and_lower_the_limit(&pipeline, &input, &output);
    input.write(["a", &noise(5_000), "b"].map(Record::new));
    running.wait().failed(1, &[&input.name, &output.name, "2"]);
    assert_eq!(output.texts(), ["first", "a"]);
    assert_eq!(input.commits(&pipeline.name), [Some(2)]);

    output.configure(&[("max.message.bytes", "100000")]);
    pipeline.drain().succeeded();
    assert_eq!(output.texts(), input.texts());
}

fn check_a_lowered_limit(delivery: &str) -> checker::Findings {
    let kafka = Kafka::shared();
    let (input, output, dead) = (kafka.topic(1), kafka.topic(1), kafka.topic(1));
    let pipeline = Pipeline::between(&input, &output).dead_letters(&dead);
    let pipeline = pipeline.set("sink.delivery", delivery).property("batch.size", "20000");
    let mut running = start_and_lower_the_limit(&pipeline, &input, &output);
    let size = |number: usize| if number % 40 == 7 { 5_000 + number } else { 200 + number };
    input.write((0..200).map(|number| Record::new(noise(size(number)))));
    running.wait_for_commits(&input, &pipeline.name);
    running.stop();

    let is_large = |record: &Record| record.text().len() > 2_000;
    let (large, small): (Vec<_>, Vec<_>) = input.read().into_iter().partition(is_large);
    let mut letters = dead.read();
    if delivery == "at-least-once" {
        // Once the new limit is known, a later record can be set aside before the broker's refusals.
        letters.sort_by_key(|it| it.header("__connect.errors.offset").parse::<i64>().unwrap());
    }
    assert_eq!(texts(&letters), texts(&large));
    checker::check(&small, &output.read_when_settled())
}

#[test]
fn a_limit_lowered_under_a_running_pipeline_costs_only_the_large_records() {
    check_a_lowered_limit("at-least-once").assert_at_least_once();
}

#[test]
fn a_limit_lowered_under_exactly_once_repeats_nothing() {
    check_a_lowered_limit("exactly-once").assert_exactly_once();
}
