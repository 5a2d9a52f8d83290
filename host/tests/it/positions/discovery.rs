//! What appears after the first start is read from its beginning.

use crate::harness::{
    proxy::{ApiKey, Proxy},
    *,
};

fn by_pattern(pipeline: Pipeline, pattern: String) -> Pipeline {
    let pipeline = pipeline.unset("source.topics").set("source.topic-pattern", pattern);
    pipeline.set("source.discovery-interval", "300ms")
}

fn created(kafka: &Kafka, name: &str, value: &str) -> Topic {
    let topic = kafka.absent_topic(name);
    topic.create(1, &[]);
    topic.write([Record::new(value).at(minute(0))]);
    topic
}

fn check_a_new_partition(group: fn(Pipeline) -> Pipeline) {
    let kafka = Kafka::shared();
    let (input, output) = (kafka.filled(1, 3), kafka.topic(1));
    let pipeline = Pipeline::between(&input, &output).set("source.start", "latest");
    let mut running = group(pipeline).set("source.discovery-interval", "300ms").start_reading(1);
    running.signal(Signal::STOP);
    input.grow_to(2);
    input.write(numbered(1, 0..5));
    running.signal(Signal::CONT);
    assert_eq!(texts(&running.wait_for_records(&output, 5)), labels([(1, 0..5)]));
}

#[test]
fn a_partition_added_under_latest_is_read_whole() {
    check_a_new_partition(|classic| classic);
}

#[test]
fn a_partition_added_under_latest_is_read_whole_under_kip_848() {
    check_a_new_partition(Pipeline::kip_848);
}

#[test]
fn a_partition_added_under_latest_is_read_whole_with_no_group() {
    check_a_new_partition(|pipeline| pipeline.unset("name"));
}

#[test]
fn what_appeared_while_it_was_down_is_read_whole_in_every_mode() {
    let (input, other) = (Kafka::shared().filled(1, 3), unique_name());
    input.commit(&other, &[(0, 3)]);
    let starts =
        ["latest", "group-offsets", "1h ago", &format!("{input}:0:3"), &format!("group:{other}")];
    let pipelines = starts.map(|start| {
        let pipeline = by_pattern(Pipeline::reading(&input), format!("{input}.*"));
        pipeline.set("source.start", start).set("source.if-no-offset", "latest")
    });
    for pipeline in &pipelines {
        pipeline.drain().succeeded();
    }
    input.grow_to(2);
    input.write(timed(1, 0..2));
    let _new = created(&input.kafka, &format!("{input}.new"), "new topic");
    for pipeline in &pipelines {
        assert_eq!(pipeline.drain().succeeded().values(), ["new topic", "1-0", "1-1"]);
    }
}

#[test]
fn a_topic_added_to_the_file_is_read_whole() {
    let kafka = Kafka::shared();
    let first = kafka.filled(1, 3);
    let pipeline = Pipeline::reading(&first).set("source.start", "latest");
    pipeline.drain().succeeded();
    // One sorts before the topic that the pipeline began with, and the other replaces both.
    let added = created(&kafka, &format!("a{first}"), "added");
    let both = pipeline.clone().set("source.topics", vec![&*added.name, &*first.name]);
    assert_eq!(both.drain().succeeded().values(), ["added"]);
    let other = created(&kafka, &unique_name(), "other");
    let replaced = pipeline.set("source.topics", vec![&*other.name]);
    assert_eq!(replaced.drain().succeeded().values(), ["other"]);
}

fn check_new_topics(group: fn(Pipeline) -> Pipeline) {
    let kafka = Kafka::shared();
    let (base, output) = (unique_name(), kafka.topic(1));
    let first = created(&kafka, &format!("{base}.1"), "passed over");
    let pipeline = by_pattern(group(Pipeline::between(&first, &output)), format!(r"{base}\.\d+"));
    let mut running = pipeline.set("source.start", "latest").start_reading(1);
    let near_misses = [format!("{base}.2x"), format!("x{base}.2")];
    let _near_misses = near_misses.map(|name| created(&kafka, &name, "no match"));
    let _second = created(&kafka, &format!("{base}.2"), "new");
    running.wait_for_records(&output, 1);
    running.wait_for_partitions(2);
    running.stop();
    assert_eq!(output.texts(), ["new"]);
}

#[test]
fn a_pattern_finds_new_topics_by_their_whole_name() {
    check_new_topics(|classic| classic);
}

#[test]
fn a_pattern_finds_new_topics_under_kip_848() {
    check_new_topics(Pipeline::kip_848);
}

#[test]
fn a_pattern_that_matches_nothing_is_refused_if_bounded_and_else_waited_for() {
    let kafka = Kafka::shared();
    let input = kafka.absent_topic(&unique_name());
    let output = kafka.absent_topic(&format!("out.{input}"));
    let pipeline = by_pattern(Pipeline::reading(&input), format!("{input}.*"))
        .set("source.start", "latest")
        .set("sink.topic", "out.{topic}");
    pipeline.drain().failed(2, &[&input.name]);

    let mut running = pipeline.spawn("run", &["--create-topics"]);
    running.wait_for_log("no topic");
    running.signal(Signal::STOP);
    input.create(2, &[]);
    input.fill(0..2);
    running.signal(Signal::CONT);
    running.wait_until("its output to be created", || output.partitions() == 2);
    assert_eq!(running.wait_for_records(&output, 4), input.read());
}

#[test]
fn discovery_does_not_look_the_time_up_again() {
    let kafka = Kafka::shared();
    let (input, proxy) = (kafka.filled(2, 3), Proxy::before(&kafka));
    let pipeline = Pipeline::reading(&input).through(&proxy).set("source.start", HALF_PAST);
    let mut running = pipeline.set("source.discovery-interval", "100ms").start_reading(2);
    let lookups = || {
        let of_the_time = |body: &[u8]| body.windows(8).any(|it| it == HALF_PAST.to_be_bytes());
        proxy.answered(ApiKey::ListOffsets).iter().filter(|it| of_the_time(&it.body)).count()
    };
    let (at_first, ticks) = (lookups(), proxy.answered(ApiKey::Metadata).len());
    assert!(at_first > 0);
    running.wait_until("ten ticks", || proxy.answered(ApiKey::Metadata).len() >= ticks + 30);
    assert_eq!(lookups(), at_first);
}
