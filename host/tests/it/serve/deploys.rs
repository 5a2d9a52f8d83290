//! A pipeline's life: deploy, replace, roll back, pause and delete.

use std::{fs, thread};

use super::*;
use crate::harness::proxy::{ApiKey, Proxy};

#[test]
fn a_pipeline_is_deployed_watched_paused_and_deleted() {
    let (fleet, mut node, tenant) = Fleet::with_tenant();
    let input = tenant.topic("in", 2);
    let output = fleet.kafka.absent_topic(&format!("{}.out", tenant.name));
    input.fill(0..3);
    let pipeline = hosted(&input, &output).probe(&[("append", "!")]);
    let name = &*pipeline.name;
    tenant.deploy(&pipeline, &[]).failed(2, &[&output.name, "--create-topics"]);
    tenant.deploy(&pipeline, &["--create-topics"]).succeeded().said(&["version 1 is running"]);
    assert_eq!(node.process.wait_for_records(&output, 6)[0].text(), "0-0!");
    node.process.wait_for_commits(&input, &tenant.group(&pipeline));

    let status =
        tenant.wait_for_status(name, |it| each(&it["partitions"], "committed") == json!([3, 3]));
    assert_eq!((&status["records_in"], &status["lag"]), (&json!(6), &json!(0)));
    assert_eq!(status["versions"][0]["modules"][0]["name"], "probe.wasm");
    assert!(tenant.call(&["status", name]).succeeded().stdout.contains("6 in, 6 out"));
    let list = tenant.call(&["list"]).succeeded().stdout;
    let row = Vec::from_iter(list.lines().nth(1).unwrap().split_whitespace().take(5));
    assert_eq!(row, [&tenant.name, name, "running", "1", "1/1"]);

    let mut following = Process::spawn(&mut tenant.signed(wasmill(["logs", name, "--follow"])));
    following.wait_for("the log", |it| it.stdout().contains("reading 2 partitions").then_some(()));
    tenant.call(&["pause", name]).succeeded().said(&["is paused"]);
    following.wait_for("more of it", |it| it.stdout().contains("stopped").then_some(()));
    assert_eq!(following.stdout().matches("starting version 1").count(), 1);
    input.fill(3..5);
    assert_eq!(each(&tenant.get(&format!("pipelines/{name}"))["partitions"], "lag"), json!([2, 2]));

    wait_until("the history to hold the records", || {
        let rates =
            each(&tenant.get(&format!("pipelines/{name}/history"))["points"], "records_in_per_sec");
        rates.as_array().unwrap().iter().map(|it| it.as_f64().unwrap() * 5.0).sum::<f64>().round()
            == 6.0
    });
    tenant.call(&["resume", name]).succeeded();
    assert_eq!(node.process.wait_for_records(&output, 10).len(), 10);

    tenant.call(&["delete", name]).succeeded();
    tenant.call(&["status", name]).failed(2, &["no pipeline"]);
    wait_until("it to stop", || node.process.log().matches(": stopped").count() == 2);
    let chunks = fleet.topic("files").read();
    assert_eq!(chunks.iter().filter(|it| it.value.is_none()).count() * 2, chunks.len());
}

/// Even under at-least-once, since each version commits before the next reads.
#[test]
fn new_versions_take_over_under_load_with_no_rebalance_loss_or_repeat() {
    let fleet = Fleet::new();
    let proxy = Proxy::before(&fleet.kafka);
    let mut node = Node::start(&mut fleet.command(&proxy.brokers, &[]));
    let tenant = node.add_tenant(&[]);
    let (input, output) = (tenant.topic("in", 2), tenant.topic("out", 2));
    let base = hosted(&input, &output);
    let version = |mark: &str| base.clone().probe(&[("header", mark)]);
    let mut written = Reader::new(&output, &[]);
    let mut wait_for_mark = |mark: &str| {
        wait_until(mark, || written.poll().last().is_some_and(|it| it.headers[0].0 == mark));
    };
    thread::scope(|scope| {
        let load = Load::start(scope, &input);
        tenant.deploy(&version("one"), &[]).succeeded();
        wait_for_mark("one");
        let joins = proxy.answered(ApiKey::JoinGroup).len();
        tenant.deploy(&version("two").exactly_once(), &[]).succeeded().said(&["version 2"]);
        wait_for_mark("two");
        tenant.deploy(&version("three"), &[]).succeeded();
        wait_for_mark("three");

        let garbage = tempfile::NamedTempFile::new().unwrap();
        fs::write(&garbage, "not a module").unwrap();
        let not_a_module = base.clone().transform(garbage.path().to_str().unwrap(), &[]);
        tenant.deploy(&not_a_module, &[]).failed(2, &["wasmill build"]);
        tenant.deploy(&base.clone().probe(&[("delay_ms", "soon")]), &[]).failed(2, &["delay_ms"]);
        tenant.deploy(&version("four").set("source.start", "latest"), &[]).failed(2, &["reset"]);

        tenant.call(&["rollback", &base.name]).succeeded().said(&["version 2"]);
        wait_for_mark("two");
        tenant.call(&["rollback", &base.name]).succeeded().said(&["version 1"]);
        wait_for_mark("one");
        tenant.call(&["rollback", &base.name]).failed(2, &["no earlier version"]);
        tenant.call(&["rollback", &base.name, "--to", "3"]).succeeded();
        wait_for_mark("three");
        assert_eq!(proxy.answered(ApiKey::JoinGroup).len(), joins);
        load.stop();
    });
    node.process.wait_for_commits(&input, &tenant.group(&base));
    checker::compare(&input, &output).assert_exactly_once();
}

#[test]
fn a_new_version_may_read_other_topics_and_old_versions_are_dropped() {
    let (fleet, mut node, tenant) = Fleet::with_tenant();
    let (first, second) = (tenant.topic("first", 1), tenant.topic("second", 1));
    let output = tenant.topic("out", 1);
    let pipeline = hosted(&first, &output).probe(&[]);
    tenant.deploy(&pipeline, &[]).succeeded();
    let pipeline = pipeline.set("source.topics", &*second.name);
    tenant.deploy(&pipeline, &[]).succeeded();
    first.write([Record::new("first")]);
    second.write([Record::new("second")]);
    node.process.wait_for_commits(&second, &tenant.group(&pipeline));
    assert_eq!(output.texts(), ["second"]);

    let chunks = fleet.topic("files").read().len();
    (0..4).for_each(|_| drop(tenant.deploy(&pipeline, &["--no-wait"]).succeeded()));
    let status = tenant.wait_for_state(&pipeline.name, "running");
    assert_eq!(each(&status["versions"], "version"), json!([6, 5, 4, 3, 2]));
    // The same files are not stored again, and the first version's text is deleted.
    let added =
        Vec::from_iter(fleet.topic("files").read_when_settled().drain(chunks..).map(|it| it.value));
    assert_eq!(added, [None]);
}

#[test]
fn a_file_as_an_editor_saves_it_works_with_files_beside_it() {
    let (_fleet, mut node, tenant) = Fleet::with_tenant();
    let (input, output) = (tenant.topic("in", 1), tenant.topic("out", 1));
    let folder = tempfile::TempDir::new().unwrap();
    let path = |name: &str| folder.path().join(name);
    fs::create_dir(path("built")).unwrap();
    fs::copy(module("host/tests/modules/probe"), path("built/<b>.wasm")).unwrap();
    fs::write(path("suffix.txt"), "\u{feff}-é").unwrap();
    let text = format!(
        "\u{feff}name = 'saved'\n\n[source]\ntopics = ['{input}']\n[[transforms]]\nmodule = 'built/<b>.wasm'\n\
         settings = {{ append = {{ file = 'suffix.txt' }} }}\n[sink]\ntopic = '{output}'\n"
    );
    fs::write(path("pipeline.toml"), text.replace('\n', "\r\n")).unwrap();
    tenant.call(&["deploy", path("pipeline.toml").to_str().unwrap()]).succeeded();
    input.fill(0..1);
    assert_eq!(texts(&node.process.wait_for_records(&output, 1)), ["0-0-é"]);
}

#[test]
fn a_paused_pipelines_commits_are_renewed_from_within_its_group() {
    let fleet = Fleet::new();
    let proxy = Proxy::before(&fleet.kafka);
    let mut node = Node::start(&mut fleet.command(&proxy.brokers, &["--renew-interval", "1s"]));
    let tenant = node.add_tenant(&[]);
    let (input, output) = (tenant.topic("in", 1), tenant.topic("out", 1));
    let pipeline = hosted(&input, &output).set("source.start", "earliest");
    input.fill(0..2);
    tenant.deploy(&pipeline, &[]).succeeded();
    node.process.wait_for_records(&output, 2);
    tenant.call(&["pause", &pipeline.name]).succeeded();
    input.fill(2..3);
    for api in [ApiKey::JoinGroup, ApiKey::OffsetCommit, ApiKey::LeaveGroup] {
        let before = proxy.answered(api).len();
        wait_until("a renewal", || proxy.answered(api).len() > before);
    }
    assert_eq!(input.commits(&tenant.group(&pipeline)), [Some(2)]);
    tenant.call(&["resume", &pipeline.name]).succeeded();
    assert_eq!(texts(&node.process.wait_for_records(&output, 3)), labels([(0, 0..3)]));
}
