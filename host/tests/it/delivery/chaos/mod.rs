//! Seeded faults against three brokers and, in each delivery mode, three instances under load.
//!
//! Both modes read one input and suffer the same faults. The seed fixes which faults come in
//! which order, but not how they fall between the instances' own steps.

mod fault;
mod subject;

use std::{
    collections::BTreeMap,
    env,
    io::{self, Write},
    thread::{self, Scope, ScopedJoinHandle},
    time::{Duration, Instant},
};

use fault::{BROKERS, Fault};
use subject::Subject;

use crate::harness::*;

/// Faults overlap within a round. Between rounds both pipelines must deliver again, or else the
/// faults would soon hit nothing but idle instances.
const FAULTS_A_ROUND: usize = 5;

#[test]
fn a_short_run_loses_reorders_and_repeats_nothing() {
    run(1, 20, "classic");
}

#[test]
#[ignore = "takes minutes: run `make chaos`"]
fn a_long_run() {
    let setting = |name| env::var(name).expect("`make chaos` sets this");
    let (seed, faults) = (setting("CHAOS_SEED"), setting("CHAOS_FAULTS"));
    run(seed.parse().unwrap(), faults.parse().unwrap(), &setting("CHAOS_PROTOCOL"));
}

/// Writes past the test runner, which keeps the instances' logs for a failure.
#[expect(clippy::explicit_write)]
fn report(line: &str) {
    writeln!(io::stderr(), "chaos: {line}").unwrap();
}

fn run(seed: u64, count: usize, protocol: &str) {
    Cluster::with_three_brokers(|cluster| {
        let (began, faults) = (Instant::now(), fault::schedule(seed, count));
        let input = cluster.kafka().topic(4);
        let mut subjects =
            ["at-least-once", "exactly-once"].map(|it| Subject::start(&input, it, protocol));
        thread::scope(|scope| {
            let load = Load::start(scope, &input);
            let mut world =
                World { scope, cluster, input: &input, subjects: &mut subjects, restart: None };
            for (round, faults) in faults.chunks(FAULTS_A_ROUND).enumerate() {
                world.wait_for_progress();
                for &(fault, pause) in faults {
                    eprintln!("{} {fault:?}", jiff::Timestamp::now());
                    world.inflict(fault);
                    thread::sleep(pause);
                }
                if round % 10 == 9 {
                    report(&format!(
                        "{} faults in {:.0?}",
                        (round + 1) * FAULTS_A_ROUND,
                        began.elapsed()
                    ));
                }
            }
            world.wait_for_all_brokers();
            load.stop();
        });

        let mut kinds = BTreeMap::<_, usize>::new();
        faults.iter().for_each(|(fault, _)| *kinds.entry(fault.kind()).or_default() += 1);
        report(&format!(
            "seed {seed}, {protocol} groups, {count} faults in {:.0?}: {kinds:?}",
            began.elapsed()
        ));
        let [at_least_once, exactly_once] = subjects.map(|subject| subject.finish(&input));
        at_least_once.assert_at_least_once();
        exactly_once.assert_exactly_once();
    });
}

struct World<'scope, 'env, 'subjects> {
    scope: &'scope Scope<'scope, 'env>,
    cluster: &'env Cluster,
    input: &'env Topic,
    subjects: &'subjects mut [Subject; 2],
    /// A killed broker on its way back.
    restart: Option<ScopedJoinHandle<'scope, ()>>,
}

impl World<'_, '_, '_> {
    fn inflict(&mut self, fault: Fault) {
        match fault {
            Fault::Instance(index, harm) => {
                self.subjects.iter_mut().for_each(|subject| subject.harm(index, harm));
            }
            Fault::KillBroker { broker, down } => self.kill_broker(broker, down),
            Fault::MoveLeaders { partition, step } => {
                let outputs = self.subjects.iter().map(|subject| &subject.output);
                for topic in outputs.chain([self.input]) {
                    // With one broker down, one of two steps in a row finds a live one.
                    let (mut attempt, old) = (0, topic.leader(partition));
                    wait_until("the leader to move", || {
                        attempt += 1;
                        let first = old.max(1) - 1 + (step + attempt / 3) % 2 + 1;
                        topic.prefer(partition, &[0, 1, 2].map(|it| (first + it) % BROKERS + 1))
                    });
                }
            }
            Fault::AddPartition => {
                self.wait_for_all_brokers();
                self.input.grow_to(self.input.partitions() + 1);
            }
        }
    }

    /// One at a time: with two down, Kafka itself takes no writes.
    fn kill_broker(&mut self, broker: i32, down: Duration) {
        self.wait_for_all_brokers();
        let cluster = self.cluster;
        cluster.kill(broker);
        self.restart = Some(self.scope.spawn(move || {
            thread::sleep(down);
            cluster.start(broker);
        }));
    }

    fn wait_for_all_brokers(&mut self) {
        if let Some(restart) = self.restart.take() {
            restart.join().unwrap();
        }
        wait_until("the replicas to catch up", || self.input.fewest_in_sync() == BROKERS as usize);
    }

    fn wait_for_progress(&mut self) {
        let before = self.subjects.each_mut().map(Subject::delivered);
        wait_until("both pipelines to deliver again", || {
            let now = self.subjects.each_mut().map(Subject::delivered);
            now[0] > before[0] && now[1] > before[1]
        });
    }
}
