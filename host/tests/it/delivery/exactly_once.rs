//! Outputs, dead letters and offsets commit together, whatever happens to the instance.

use crate::harness::{
    checker::compare,
    proxy::{Action, ApiKey, Proxy},
    *,
};

struct Setup {
    input: Topic,
    output: Topic,
    proxy: Proxy,
    pipeline: Pipeline,
}

/// Three partitions that take many fetches, and so many transactions.
fn setup() -> Setup {
    let kafka = Kafka::shared();
    let (input, output, proxy) = (kafka.topic(3), kafka.topic(3), Proxy::before(&kafka));
    input.fill_in_batches(0..300, 10);
    let pipeline = Pipeline::between(&input, &output).exactly_once().short_session();
    let pipeline = pipeline.property("max.partition.fetch.bytes", "1");
    Setup { input, output, proxy, pipeline }
}

impl Setup {
    /// Lets `running` deal with what is left and some more, and checks the whole output.
    #[track_caller]
    fn finish(&self, mut running: Process) {
        self.input.fill(300..310);
        running.wait_for_commits(&self.input, &self.pipeline.name);
        running.stop();
        compare(&self.input, &self.output).assert_exactly_once();
    }
}

#[test]
fn outputs_dead_letters_and_offsets_appear_together() {
    let kafka = Kafka::shared();
    let (input, output, dead) = (kafka.filled(1, 3), kafka.topic(1), kafka.topic(1));
    let proxy = Proxy::before(&kafka);
    let held = proxy.once_producing(ApiKey::EndTxn, Action::Hold);
    let pipeline = Pipeline::between(&input, &output)
        .through(&proxy)
        .exactly_once()
        .property("transaction.timeout.ms", "120000")
        .dead_letters(&dead)
        .probe(&[("reject", "0-1")]);
    let mut running = pipeline.spawn("run", &["--stop", "latest"]);
    running.wait_until("the end of a transaction", held);
    for (topic, count) in [(&output, 2), (&dead, 1)] {
        let uncommitted = Reader::new(topic, &[("isolation.level", "read_uncommitted")]);
        assert_eq!((uncommitted.read_to_end().len(), topic.read().len()), (count, 0));
    }
    assert_eq!(input.commits(&pipeline.name), [Some(0)]);

    proxy.forward_all();
    running.wait().succeeded();
    assert_eq!(
        (output.texts(), dead.texts()),
        (labels([(0, 0..1), (0, 2..3)]), labels([(0, 1..2)]))
    );
    wait_until("the commit", || input.commits(&pipeline.name) == [Some(3)]);
}

/// A is frozen with this request in flight, B takes over, and A and its request wake.
fn freeze_at(api: ApiKey, transaction_timeout_ms: &str) {
    let setup = setup();
    let Setup { input, proxy, pipeline, .. } = &setup;
    let held = proxy.once_producing(api, Action::Hold);
    let pipeline = pipeline.clone().property("transaction.timeout.ms", transaction_timeout_ms);
    let mut frozen = pipeline.clone().through(proxy).start();
    frozen.wait_until("the request", held);
    frozen.signal(Signal::STOP);

    let mut successor = pipeline.start();
    successor.wait_for_commits(input, &pipeline.name);
    proxy.forward_all();
    frozen.signal(Signal::CONT);
    successor.stop();
    setup.finish(frozen);
}

#[test]
fn an_instance_frozen_before_its_outputs_are_written_is_fenced() {
    freeze_at(ApiKey::Produce, "60000");
}

#[test]
fn an_instance_frozen_before_it_sends_its_offsets_is_fenced() {
    freeze_at(ApiKey::TxnOffsetCommit, "60000");
}

#[test]
fn an_instance_frozen_as_it_commits_is_fenced() {
    freeze_at(ApiKey::EndTxn, "6000");
}

#[test]
fn a_successor_waits_for_the_outcome_of_a_commit_that_is_under_way() {
    let setup = setup();
    let Setup { proxy, pipeline, .. } = &setup;
    let held = proxy.once_producing(ApiKey::EndTxn, Action::Hold);
    let mut first =
        pipeline.clone().through(proxy).property("transaction.timeout.ms", "120000").start();
    first.wait_until("the end of a transaction", held);
    first.kill();

    let watch = Proxy::before(&setup.input.kafka);
    let mut successor = pipeline.clone().through(&watch).start();
    successor.wait_until("it to join and ask for the commits", || {
        !watch.answered(ApiKey::SyncGroup).is_empty() && watch.answered(ApiKey::Heartbeat).len() > 5
            || watch.answered(ApiKey::OffsetFetch).len() > 5
    });
    proxy.forward_all();
    setup.finish(successor);
}

#[test]
fn after_an_abort_each_partition_resumes_at_its_own_commit() {
    let setup = setup();
    let Setup { input, output, proxy, pipeline } = &setup;
    let stop = format!("{input}:0:7,{input}:1:45,{input}:2:123");
    pipeline.call("run", &["--stop", &stop]).succeeded();
    wait_until("the first run's outputs", || output.read().len() == 175);
    let (before, held) =
        (output.ends(), proxy.once_producing(ApiKey::TxnOffsetCommit, Action::Hold));
    let mut running =
        pipeline.clone().through(proxy).property("transaction.timeout.ms", "3000").start();
    running.wait_until("a transaction's offsets", held);
    running.wait_until("the broker to abort it", || output.ends() != before);
    assert_eq!(input.commits(&pipeline.name), [Some(7), Some(45), Some(123)]);
    proxy.forward_all();
    setup.finish(running);
}

fn rejoin_with_old_work(group: fn(Pipeline) -> Pipeline) {
    let setup = setup();
    let Setup { input, output, pipeline, .. } = &setup;
    let pipeline = group(pipeline.clone().property("transaction.timeout.ms", "3000"));
    let mut sleeper = pipeline.clone().slow(10).start();
    sleeper.wait_for_records(output, 30);
    sleeper.signal(Signal::STOP);
    pipeline
        .call("run", &["--stop", &format!("{input}:0:250,{input}:1:250,{input}:2:250")])
        .succeeded();
    sleeper.signal(Signal::CONT);
    setup.finish(sleeper);
}

#[test]
fn an_instance_that_gets_its_partitions_back_drops_its_old_work() {
    rejoin_with_old_work(|classic| classic);
}

#[test]
fn an_instance_that_gets_its_partitions_back_drops_its_old_work_under_kip_848() {
    rejoin_with_old_work(|it| it.unset("kafka.properties.session.timeout.ms").kip_848());
}

#[test]
fn a_reply_that_is_cut_off_repeats_nothing() {
    let apis = [ApiKey::Produce, ApiKey::EndTxn, ApiKey::TxnOffsetCommit, ApiKey::InitProducerId];
    for api in apis {
        let setup = setup();
        let mut seen = 0;
        setup.proxy.rule(move |request| {
            seen += i32::from(request.api == api);
            if request.api == api && [1, 3, 4].contains(&seen) {
                Action::CutReply
            } else {
                Action::Forward
            }
        });
        setup.finish(setup.pipeline.clone().through(&setup.proxy).slow(1).start());
        assert!(setup.proxy.answered(api).len() > 1);
    }
}

#[test]
fn a_pipeline_changes_its_delivery_and_keeps_its_start() {
    let Setup { input, output, pipeline, .. } = setup();
    let pipeline = pipeline.set("source.start", "earliest");
    pipeline.drain().succeeded();
    input.fill(300..305);
    pipeline.set("sink.delivery", "at-least-once").drain().succeeded();
    compare(&input, &output).assert_exactly_once();
}
