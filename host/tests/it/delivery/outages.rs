//! Trouble that is not the record's is retried, and never makes a dead letter.

use std::sync::mpsc;

use crate::harness::{
    checker::compare,
    proxy::{Action, ApiKey, Proxy},
    *,
};

/// Does this to the first `count` such requests of a bounded run, which must still get through.
fn survive(api: ApiKey, action: Action, count: usize) {
    let kafka = Kafka::shared();
    let (input, output, dead) = (kafka.filled(2, 50), kafka.topic(2), kafka.topic(1));
    let (proxy, (hit, hits)) = (Proxy::before(&kafka), mpsc::sync_channel(count));
    proxy.rule(move |request| {
        if request.api == api && hit.try_send(()).is_ok() { action } else { Action::Forward }
    });
    let pipeline = Pipeline::between(&input, &output).dead_letters(&dead).through(&proxy);
    pipeline.drain().succeeded();
    compare(&input, &output).assert_exactly_once();
    assert_eq!((dead.ends(), input.commits(&pipeline.name)), (vec![0], vec![Some(50); 2]));
    assert_eq!(hits.try_iter().count(), count);
}

#[test]
fn a_produce_whose_reply_is_lost_is_not_written_twice() {
    survive(ApiKey::Produce, Action::CutReply, 3);
}

#[test]
fn requests_that_are_cut_off_are_sent_again() {
    for api in [ApiKey::Produce, ApiKey::Fetch, ApiKey::InitProducerId, ApiKey::OffsetCommit] {
        survive(api, Action::Cut, 2);
    }
}

#[test]
fn a_failed_look_at_the_commits_never_means_that_there_are_none() {
    let kafka = Kafka::shared();
    let (input, proxy) = (kafka.filled(1, 5), Proxy::before(&kafka));
    let pipeline = Pipeline::reading(&input).through(&proxy);
    pipeline.drain().succeeded();
    input.fill(5..6);
    let mut seen = 0;
    proxy.rule(move |request| {
        seen += i32::from(request.api == ApiKey::OffsetFetch);
        if request.api == ApiKey::OffsetFetch && [1, 3, 6].contains(&seen) {
            Action::Cut
        } else {
            Action::Forward
        }
    });
    assert_eq!(pipeline.drain().succeeded().values(), ["0-5"]);
}

#[test]
fn an_unreachable_broker_is_named_and_waited_for_once_running() {
    for delivery in ["at-least-once", "exactly-once"] {
        let kafka = Kafka::shared();
        let (input, output, dead) = (kafka.filled(2, 5), kafka.topic(2), kafka.topic(1));
        let proxy = Proxy::before(&kafka);
        let pipeline = Pipeline::between(&input, &output).dead_letters(&dead).through(&proxy);
        let mut running = pipeline.clone().set("sink.delivery", delivery).start();
        running.wait_for_commits(&input, &pipeline.name);
        let logged = running.log().len();
        proxy.rule(|_| Action::Cut);
        input.fill(5..10);
        running.wait_for("it to name the broker", |it| it.log()[logged..].find(&proxy.brokers));
        input.fill(10..15);
        proxy.forward_all();
        running.wait_for_records(&output, 30);
        running.stop();
        compare(&input, &output).assert_exactly_once();
        assert_eq!(dead.ends(), [0]);
    }
}

#[test]
fn nothing_is_committed_before_its_dead_letter_and_outputs_are_acknowledged() {
    for reject in ["nothing", "0-"] {
        let kafka = Kafka::shared();
        let (input, output, dead) = (kafka.filled(1, 3), kafka.topic(1), kafka.topic(1));
        let proxy = Proxy::before(&kafka);
        let held = proxy.on(ApiKey::Produce, Action::Hold);
        let pipeline = Pipeline::between(&input, &output).dead_letters(&dead).through(&proxy);
        let pipeline = pipeline.set("sink.commit-interval", "20ms").probe(&[("reject", reject)]);
        let mut running = pipeline.start();
        running.wait_until("a produce request", held);
        let beats = || proxy.answered(ApiKey::Heartbeat).len();
        let later = beats() + 3;
        running.wait_until("many commit intervals", || beats() >= later);
        assert_eq!(input.commits(&pipeline.name), [Some(0)]);
        proxy.forward_all();
        running.wait_for_commits(&input, &pipeline.name);
    }
}
