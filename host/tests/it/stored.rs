//! What earlier releases stored must still open. A sample in `host/tests/stored` is never rewritten.

use std::fs;

use serde::Deserialize;

use crate::harness::*;

#[test]
fn a_module_built_for_interface_0_1_0_runs() {
    let mut test = wasmill(["test"]);
    test.current_dir(repository("host/tests/stored/module-0.1.0"));
    Process::spawn(&mut test).wait().succeeded().said(&["the outputs match", "saw offset 7"]);
}

/// A group, as a pipeline named `name` left it on the topic `orders`.
#[derive(Deserialize)]
struct Stored {
    command: String,
    name: String,
    flags: Vec<String>,
    group: String,
    metadata: String,
}

/// A release that derived a start's fingerprint or a replay's group in another way would refuse
/// these groups, or begin again.
#[test]
fn groups_with_stamps_of_version_1_resume() {
    let cluster = Cluster::up(&[]);
    let topic = cluster.kafka().absent_topic("orders");
    topic.create(1, &[]);
    topic.fill(0..4);
    let samples = fs::read_to_string(repository("host/tests/stored/commits-1.jsonl")).unwrap();
    let resume = |line: &str| {
        let Stored { command, name, flags, group, metadata } = serde_json::from_str(line).unwrap();
        // No cluster has that topic id any more; an empty one is unknown.
        let (before, id_and_rest) = metadata.split_once(r#""topic":""#).unwrap();
        let rest = id_and_rest.split_once('"').unwrap().1;
        topic.commit_with_metadata(&group, &[(0, 2)], &format!(r#"{before}"topic":""{rest}"#));
        let mut launch = wasmill([&command, "-b", &topic.kafka.brokers, "-t", "orders"]);
        Process::spawn(launch.args(["--name", &name, "--stop", "latest"]).args(flags))
    };
    let processes: Vec<_> = samples.lines().map(resume).collect();
    assert_eq!(processes.len(), 8);
    for process in processes {
        assert_eq!(process.wait().succeeded().values(), labels([(0, 2..4)]));
    }
}
