//! Several nodes.

use std::{collections::BTreeSet, thread};

use super::*;
use crate::harness::proxy::{Action, ApiKey, Proxy};

const QUICK_FAILOVER: [&str; 4] =
    ["-X", "session.timeout.ms=3000", "-X", "transaction.timeout.ms=4000"];

/// Waits until the pipeline runs on this many nodes, and none of them is `gone`.
fn wait_for_instances(user: &User, pipeline: &Pipeline, count: usize, gone: &str) {
    user.wait_for_status(&pipeline.name, |status| {
        let nodes = each(&status["partitions"], "node");
        let nodes = BTreeSet::from_iter(nodes.as_array().unwrap().iter().map(Value::as_str));
        status["state"] == "running"
            && nodes.len() == count
            && !nodes.contains(&None)
            && !nodes.contains(&Some(gone))
    });
}

fn name_of(node: &Node) -> String {
    node.process.log().split_once(" is listening").unwrap().0.rsplit(' ').next().unwrap().into()
}

#[test]
fn three_nodes_under_load_survive_kills_freezes_and_deploys() {
    let fleet = Fleet::new();
    let mut nodes = Vec::from_iter((0..3).map(|_| fleet.node(&QUICK_FAILOVER)));
    let tenant = nodes[0].add_tenant(&[]);
    let input = tenant.topic("in", 6);
    let outputs = ["wide", "single", "plain"].map(|name| tenant.topic(name, 2));
    let [wide, single, plain] = outputs.each_ref().map(|output| hosted(&input, output));
    let (wide, single) = (wide.exactly_once(), single.exactly_once());
    let mut round = 0;
    let mut deploy_all = |node: &Node, wait: &[&str]| {
        round += 1;
        for (pipeline, instances) in [(&wide, "3"), (&single, "1"), (&plain, "2")] {
            let version = pipeline.clone().probe(&[("header", &round.to_string())]);
            tenant
                .at(node)
                .deploy(&version, &[&["--instances", instances], wait].concat())
                .succeeded();
        }
    };
    let wait_for_all = |node: &Node, up: usize, gone: &str| {
        for (pipeline, instances) in [(&wide, 3), (&single, 1), (&plain, 2)] {
            wait_for_instances(&tenant.at(node), pipeline, up.min(instances), gone);
        }
    };
    thread::scope(|scope| {
        let load = Load::start(scope, &input);
        deploy_all(&nodes[1], &[]);
        wait_for_all(&nodes[2], 3, "");

        let status = tenant.get(&format!("pipelines/{}", single.name));
        let owner = nodes.iter().position(|it| status["nodes"][0]["node"] == name_of(it));
        let killed = nodes.swap_remove(owner.unwrap_or(0));
        let gone = name_of(&killed);
        killed.process.kill();
        deploy_all(&nodes[0], &["--no-wait"]);
        wait_for_all(&nodes[1], 2, &gone);
        nodes.push(fleet.node(&QUICK_FAILOVER));
        deploy_all(&nodes[2], &["--no-wait"]);
        wait_for_all(&nodes[2], 3, &gone);

        nodes[0].process.signal(Signal::STOP);
        deploy_all(&nodes[1], &["--no-wait"]);
        wait_for_all(&nodes[1], 2, &name_of(&nodes[0]));
        nodes[0].process.signal(Signal::CONT);
        deploy_all(&nodes[0], &["--no-wait"]);
        wait_for_all(&nodes[0], 3, "");

        let stopped = nodes.remove(1);
        let gone = name_of(&stopped);
        stopped.process.stop();
        wait_for_all(&nodes[0], 2, &gone);
        load.stop();
    });
    for pipeline in [&wide, &single, &plain] {
        nodes[0].process.wait_for_commits(&input, &tenant.group(pipeline));
    }
    checker::compare(&input, &outputs[0]).assert_exactly_once();
    checker::compare(&input, &outputs[1]).assert_exactly_once();
    checker::compare(&input, &outputs[2]).assert_at_least_once();
    // The last node to start was not there for the first version.
    let logs = tenant.at(&nodes[1]).call(&["logs", &single.name]).succeeded().stdout;
    assert!(logs.contains("starting version 1") && logs.contains("starting version 5"), "{logs}");
}

#[test]
fn a_node_that_cannot_read_the_store_stops_its_pipelines_until_it_can() {
    let fleet = Fleet::new();
    let proxy = Proxy::before(&fleet.kafka);
    let mut node = Node::start(&mut fleet.command(&proxy.brokers, &[]));
    let tenant = node.add_tenant(&[]);
    let (input, output) = (tenant.topic("in", 1), tenant.topic("out", 1));
    tenant.deploy(&hosted(&input, &output), &[]).succeeded();
    // Only the store's fetches ask for no wait. From version 15 on, that is a request's first field.
    proxy.rule(|request| match request.api {
        ApiKey::Fetch
            if request.body[if request.version < 15 { 4 } else { 0 }..][..4] == [0; 4] =>
        {
            Action::Cut
        }
        _ => Action::Forward,
    });
    assert_eq!(tenant.request("GET", "/api/v1/pipelines", "").0, 503);
    node.process.wait_for_log(": stopped");
    assert_eq!(tenant.request("GET", "/readyz", "").0, 503);
    input.fill(0..2);
    proxy.forward_all();
    assert_eq!(texts(&node.process.wait_for_records(&output, 2)), labels([(0, 0..2)]));
}
