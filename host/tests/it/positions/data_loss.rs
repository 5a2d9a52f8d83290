//! Records that vanish unread are never passed over in silence. Truncation needs three brokers,
//! so it is with the broker failures.

use crate::harness::{
    proxy::{Action, ApiKey, Proxy},
    *,
};

#[test]
fn records_deleted_while_it_was_down_fail_it_or_are_counted() {
    let input = Kafka::shared().filled(1, 10);
    let pipeline = Pipeline::reading(&input);
    pipeline.drain().succeeded();
    input.fill(10..53);
    input.delete_records_before(0, 50);

    for _ in 0..2 {
        let ended = pipeline.drain().failed(1, &[&input.name, "10", "49", "on-data-loss"]);
        assert_eq!((&*ended.stdout, input.commits(&pipeline.name)), ("", vec![Some(10)]));
    }
    let ended = pipeline.set("source.on-data-loss", "continue").drain().succeeded();
    assert_eq!(ended.said(&["40"]).values(), labels([(0, 50..53)]));
}

/// A running pipeline has read ten records, and offsets 10 to 49 go before it can fetch them.
fn overtaken(on_data_loss: &str) -> (Process, [Topic; 2], Proxy) {
    let kafka = Kafka::shared();
    let (input, output, proxy) = (kafka.filled(1, 10), kafka.topic(1), Proxy::before(&kafka));
    let pipeline = Pipeline::between(&input, &output).through(&proxy);
    let mut running = pipeline.set("source.on-data-loss", on_data_loss).start();
    running.wait_for_records(&output, 10);
    running.wait_until("a fetch", proxy.on(ApiKey::Fetch, Action::Hold));
    input.fill(10..53);
    input.delete_records_before(0, 50);
    proxy.forward_all();
    (running, [input, output], proxy)
}

#[test]
fn records_deleted_under_a_running_pipeline_fail_it() {
    let (running, [input, output], _proxy) = overtaken("fail");
    running.wait().failed(1, &[&input.name, "10", "49"]);
    assert_eq!(output.ends(), [10]);
}

#[test]
fn a_running_pipeline_that_is_told_to_continues_at_the_first_unread_record() {
    let (mut running, [_input, output], _proxy) = overtaken("continue");
    assert_eq!(texts(&running.wait_for_records(&output, 13)), labels([(0, 0..10), (0, 50..53)]));
    running.stop().said(&["40"]);
}

#[test]
fn deleting_what_was_read_is_no_loss() {
    let input = Kafka::shared().filled(1, 10);
    let pipeline = Pipeline::reading(&input);
    pipeline.drain().succeeded();
    input.fill(10..12);
    input.delete_records_before(0, 10);
    assert_eq!(pipeline.drain().succeeded().values(), labels([(0, 10..12)]));
}

fn recreate(topic: &Topic) {
    topic.delete();
    topic.create(1, &[]);
    topic.fill(1_000..1_200);
}

/// A running pipeline has read 100 records, and wakes to a new topic with 200.
fn recreated_meanwhile(on_data_loss: &str) -> (Process, [Topic; 2]) {
    let kafka = Kafka::shared();
    let (input, output) = (kafka.filled(1, 100), kafka.topic(1));
    let pipeline = Pipeline::between(&input, &output).set("source.on-data-loss", on_data_loss);
    let mut running = pipeline.start();
    running.wait_for_commits(&input, &pipeline.name);
    running.signal(Signal::STOP);
    recreate(&input);
    running.signal(Signal::CONT);
    (running, [input, output])
}

#[test]
fn a_topic_recreated_under_a_running_pipeline_fails_it() {
    let (running, [input, output]) = recreated_meanwhile("fail");
    running.wait().failed(1, &[&input.name, "recreated"]);
    assert_eq!(output.ends(), [100]);
}

#[test]
fn a_recreated_topic_is_read_from_its_first_record_if_told_to_continue() {
    let (mut running, [_input, output]) = recreated_meanwhile("continue");
    let values = texts(&running.wait_for_records(&output, 300));
    assert_eq!(values, labels([(0, 0..100), (0, 1_000..1_200)]));
    running.stop().said(&["recreated"]);
}

#[test]
fn a_topic_recreated_while_it_was_down_fails_it_or_is_read_whole() {
    let kafka = Kafka::shared();
    let (kept, replaced) = (kafka.filled(1, 100), kafka.filled(1, 100));
    let pipeline = Pipeline::reading(&kept)
        .set("source.topics", vec![&*kept.name, &*replaced.name])
        .set("source.start", "latest");
    pipeline.drain().succeeded();
    recreate(&replaced);
    assert_eq!(pipeline.drain().failed(1, &[&replaced.name, "recreated"]).stdout, "");
    let ended = pipeline.set("source.on-data-loss", "continue").drain().succeeded();
    assert_eq!(ended.values(), labels([(0, 1_000..1_200)]));
}

#[test]
fn a_deleted_input_fails_it_and_stays_absent() {
    let input = Kafka::shared().filled(1, 3);
    let pipeline = Pipeline::reading(&input).set("source.discovery-interval", "300ms");
    let running = pipeline.start_reading(1);
    input.delete();
    running.wait().failed(1, &[&input.name, "deleted"]);
    assert_eq!(input.partitions(), 0);
}

#[test]
fn a_deleted_output_stays_absent_and_nothing_more_is_committed() {
    let kafka = Kafka::shared();
    let (input, output) = (kafka.filled(1, 3), kafka.topic(1));
    let pipeline = Pipeline::between(&input, &output);
    let mut running = pipeline.start();
    running.wait_for_commits(&input, &pipeline.name);
    output.delete();
    input.fill(3..6);
    running.wait().failed(1, &[&output.name]);
    assert_eq!((output.partitions(), input.commits(&pipeline.name)), (0, vec![Some(3)]));
}
