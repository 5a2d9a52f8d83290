//! Three brokers, which fail.

use std::thread;

use crate::harness::{checker::compare, *};

#[test]
fn leader_moves_and_broker_crashes_lose_and_reorder_nothing() {
    Cluster::with_three_brokers(|cluster| {
        let kafka = cluster.kafka();
        let (input, outputs) = (kafka.topic(3), [kafka.topic(3), kafka.topic(3)]);
        let pipelines = outputs.each_ref().map(|output| Pipeline::between(&input, output));
        let pipelines = [pipelines[0].clone(), pipelines[1].clone().exactly_once()];
        let mut instances = pipelines.each_ref().map(Pipeline::start);
        let mut catch_up = || {
            let count = input.read().len();
            for (instance, output) in instances.iter_mut().zip(&outputs) {
                instance.wait_for_records(output, count);
            }
        };
        thread::scope(|scope| {
            let load = Load::start(scope, &input);
            for (broker, others) in [(1, [2, 3]), (2, [3, 1]), (3, [1, 2])] {
                for topic in [&input, &outputs[0], &outputs[1]] {
                    let replicas = [broker, others[0], others[1]];
                    wait_until("the leaders to move", || {
                        (0..2).all(|it| topic.prefer(it, &replicas))
                    });
                }
                catch_up();
                cluster.kill(broker);
                wait_until("a new leader", || others.contains(&input.leader(0)));
                cluster.start(broker);
                wait_until("the replicas to catch up", || input.fewest_in_sync() == 3);
            }
            load.stop();
        });
        catch_up();
        for (mut instance, pipeline) in instances.into_iter().zip(&pipelines) {
            instance.wait_for_commits(&input, &pipeline.name);
            instance.stop();
        }
        compare(&input, &outputs[0]).assert_at_least_once();
        compare(&input, &outputs[1]).assert_exactly_once();
    });
}

#[test]
fn truncation_after_an_unclean_election_is_data_loss() {
    Cluster::with_three_brokers(|cluster| {
        let unclean = [("min.insync.replicas", "1"), ("unclean.leader.election.enable", "true")];
        let input = cluster.kafka().topic_with(1, &unclean);
        wait_until("two replicas", || input.prefer(0, &[1, 2]) && input.fewest_in_sync() == 2);
        input.fill(0..17);
        cluster.kill(2);
        wait_until("the follower to drop out", || input.fewest_in_sync() == 1);
        input.fill(17..42);

        let pipeline = |on_loss| Pipeline::reading(&input).set("source.on-data-loss", on_loss);
        let stopped = pipeline("fail");
        stopped.drain().succeeded();
        let [failing, mut continuing] = ["fail", "continue"].map(|on_loss| {
            let pipeline = pipeline(on_loss);
            let mut running = pipeline.start();
            running.wait_for_commits(&input, &pipeline.name);
            running.signal(Signal::STOP);
            running
        });

        cluster.kill(1);
        cluster.start(2);
        wait_until("the unclean election", || input.leader(0) == 2);
        // The log grows past the old end, so offsets alone show nothing.
        input.fill(100..150);
        cluster.start(1);
        let survivors = labels([(0, 100..150)]);

        failing.signal(Signal::CONT);
        assert_eq!(failing.wait().failed(1, &[&input.name, "17", "42"]).values().len(), 42);
        continuing.signal(Signal::CONT);
        continuing.wait_for("the new records", |it| it.stdout().find("0-149"));
        assert_eq!(continuing.stop().values()[42..], survivors);

        assert_eq!(stopped.drain().failed(1, &[&input.name, "17", "42"]).stdout, "");
        let ended = stopped.set("source.on-data-loss", "continue").drain().succeeded();
        assert_eq!(ended.values(), survivors);
    });
}
