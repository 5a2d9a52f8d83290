//! Instances of one pipeline share its partitions.

use std::thread;

use crate::harness::{
    checker::compare,
    proxy::{Action, ApiKey, Proxy},
    *,
};

/// A second instance joins under load, and the first leaves.
fn hand_over(settings: fn(Pipeline) -> Pipeline) {
    let kafka = Kafka::shared();
    let (input, output) = (kafka.topic(4), kafka.topic(3));
    let pipeline = settings(Pipeline::between(&input, &output));
    thread::scope(|scope| {
        let load = Load::start(scope, &input);
        let mut first = pipeline.start_reading(4);
        first.wait_for_records(&output, 50);
        let mut second = pipeline.start_reading(2);
        first.wait_for_partitions(2);
        first.wait_for_records(&output, output.read().len() + 50);
        first.stop();
        second.wait_for_partitions(4);
        load.stop();
        second.wait_for_commits(&input, &pipeline.name);
        second.wait_for_records(&output, input.read().len());
        second.stop();
    });
    compare(&input, &output).assert_exactly_once();
}

#[test]
fn a_clean_hand_over_repeats_nothing() {
    hand_over(|classic| classic);
}

#[test]
fn a_clean_hand_over_repeats_nothing_under_kip_848() {
    hand_over(Pipeline::kip_848);
}

#[test]
fn a_clean_hand_over_repeats_nothing_under_exactly_once() {
    hand_over(Pipeline::exactly_once);
}

#[test]
fn a_clean_hand_over_repeats_nothing_under_exactly_once_and_kip_848() {
    hand_over(|pipeline| pipeline.exactly_once().kip_848());
}

#[test]
fn commits_never_go_backwards_in_a_rebalance_with_a_slow_sink() {
    let kafka = Kafka::shared();
    let (input, output, proxy) = (kafka.topic(4), kafka.topic(4), Proxy::before(&kafka));
    _ = proxy.on(ApiKey::Produce, Action::Delay(std::time::Duration::from_millis(400)));
    let pipeline = Pipeline::between(&input, &output).set("sink.commit-interval", "50ms");
    let mut highest = vec![None; 4];
    let mut commits_reach = |wanted: &[i64]| {
        let now = input.commits(&pipeline.name);
        assert!(now.iter().zip(&highest).all(|(new, old)| new >= old), "{highest:?}, then {now:?}");
        highest = now;
        highest.iter().zip(wanted).all(|(&now, &wanted)| now >= Some(wanted))
    };
    thread::scope(|scope| {
        let load = Load::start(scope, &input);
        let mut slow = pipeline.clone().through(&proxy).start();
        slow.wait_until("progress", || commits_reach(&[10; 4]));
        let mut quick = pipeline.start();
        quick.wait_for("its share", |it| {
            (commits_reach(&[]) && it.partitions() == Some(2)).then_some(())
        });
        load.stop();
        let ends = input.ends();
        slow.wait_until("the end", || commits_reach(&ends));
        slow.stop();
        quick.stop();
        assert!(commits_reach(&ends));
    });
    compare(&input, &output).assert_at_least_once();
}

#[test]
fn kept_partitions_flow_on_during_a_rebalance() {
    let kafka = Kafka::shared();
    let (input, output, proxy) = (kafka.topic(2), kafka.topic(2), Proxy::before(&kafka));
    let pipeline = Pipeline::between(&input, &output).property("session.timeout.ms", "120000");
    let mut first = pipeline.clone().through(&proxy).start_reading(2);
    let rejoining = proxy.on(ApiKey::JoinGroup, Action::Hold);
    let mut second = pipeline.start();
    first.wait_until("the rebalance", rejoining);
    for count in 1..4 {
        input.fill(count - 1..count);
        first.wait_for_records(&output, 2 * count as usize);
    }
    proxy.forward_all();
    second.wait_for_partitions(1);
    second.wait_for_commits(&input, &pipeline.name);
    compare(&input, &output).assert_at_least_once();
}

#[test]
fn a_module_slower_than_the_poll_interval_does_not_cost_the_membership() {
    let kafka = Kafka::shared();
    let (input, output) = (kafka.filled(1, 50), kafka.topic(1));
    let pipeline = Pipeline::between(&input, &output).short_session().slow(100);
    pipeline.property("max.poll.interval.ms", "3000").drain().succeeded();
    compare(&input, &output).assert_at_least_once();
}

#[test]
fn a_static_member_restarts_without_a_rebalance() {
    let kafka = Kafka::shared();
    let (input, output, proxy) = (kafka.topic(4), kafka.topic(4), Proxy::before(&kafka));
    let pipeline = Pipeline::between(&input, &output).property("session.timeout.ms", "120000");
    let member = |id| pipeline.clone().property("group.instance.id", id);
    let mut staying = member("staying").through(&proxy).start_reading(4);
    let restarting = member("restarting").start_reading(2);
    staying.wait_for_partitions(2);
    input.fill(0..5);
    staying.wait_for_commits(&input, &pipeline.name);
    let joins = proxy.answered(ApiKey::JoinGroup).len();

    restarting.stop();
    input.fill(5..10);
    member("restarting").start_reading(2).wait_for_commits(&input, &pipeline.name);
    assert_eq!(proxy.answered(ApiKey::JoinGroup).len(), joins);
    compare(&input, &output).assert_exactly_once();
}

#[test]
fn an_instance_whose_static_id_is_taken_ends_and_says_why() {
    let input = Kafka::shared().topic(1);
    let pipeline = Pipeline::reading(&input).property("group.instance.id", "only-one");
    let first = pipeline.start_reading(1);
    let _second = pipeline.start_reading(1);
    first.wait().failed(1, &["group.instance.id"]);
}
