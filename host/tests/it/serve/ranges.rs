//! `plan`, `replay` and `reset` against a server.

use super::*;

#[test]
fn a_range_is_planned_tried_and_replayed_beside_the_pipeline() {
    let (_fleet, mut node, tenant) = Fleet::with_tenant();
    let [input, output, copy] = ["in", "out", "copy"].map(|name| tenant.topic(name, 1));
    input.write(timed(0, 0..10));
    let pipeline = hosted(&input, &output).set("source.timezone", "Asia/Shanghai");
    let (name, group) = (&*pipeline.name, tenant.group(&pipeline));
    tenant.deploy(&pipeline, &[]).succeeded();
    node.process.wait_for_commits(&input, &group);
    let range = ["--start", "2026-07-12 10:33", "--stop", "2026-07-12 10:36"];
    let call =
        |command, flags: &[&str]| tenant.call(&[&[command, name], &range[..], flags].concat());

    assert_eq!(tenant.call(&["plan", name, "--json"]).succeeded().column("start"), json!([10]));
    let plan = call("plan", &["--json"]).succeeded();
    assert_eq!((plan.column("start"), plan.column("stop")), (json!([3]), json!([6])));
    assert_eq!(
        call("replay", &["--dry-run", "--limit", "2"]).succeeded().values(),
        labels([(0, 3..5)])
    );
    call("replay", &["--to", "other.out"]).failed(2, &["may not write"]);
    call("replay", &["--topic", "other.in"]).failed(2, &["takes only"]);
    tenant.call(&["replay", name, "--start", "group:other.x"]).failed(2, &["not this tenant's"]);

    call("replay", &["--to", &copy.name]).succeeded().said(&["3 records in"]);
    call("replay", &["--to", &copy.name]).succeeded().said(&["finished already"]);
    assert_eq!(copy.texts(), labels([(0, 3..6)]));
    call("replay", &["--to", &copy.name, "--again"]).succeeded();
    assert_eq!(copy.texts(), labels([(0, 3..6), (0, 3..6)]));
    assert_eq!((output.texts().len(), input.commits(&group)), (10, vec![Some(10)]));
    let replays = tenant.get(&format!("pipelines/{name}/replays"))["replays"].take();
    assert_eq!(each(&replays, "state"), json!(["finished", "finished"]));
    assert_eq!(each(&replays, "offsets_done"), json!([3, 3]));

    tenant.call(&["reset", name, "--start", "earliest"]).failed(2, &["pause it first"]);
    tenant.call(&["pause", name]).succeeded();
    let reset = tenant.call(&["reset", name, "--start", "2026-07-12 10:38", "--json"]).succeeded();
    assert_eq!((reset.column("before"), reset.column("after")), (json!([10]), json!([8])));
    tenant.call(&["resume", name]).succeeded();
    assert_eq!(
        texts(&node.process.wait_for_records(&output, 12)),
        labels([(0, 0..10), (0, 8..10)])
    );
}

#[test]
fn a_replay_outlives_its_node_and_can_be_cancelled() {
    let (fleet, node, tenant) = Fleet::with_tenant();
    let [input, output] = ["in", "out"].map(|name| tenant.topic(name, 1));
    input.fill(0..3);
    let pipeline = hosted(&input, &output).set("source.start", "latest");
    tenant.deploy(&pipeline, &[]).succeeded();
    let path = format!("/api/v1/pipelines/{}/replays", pipeline.name);
    let (status, body) = tenant.request("POST", &path, r#"{"start":"earliest","stpo":"latest"}"#);
    assert!(status == 400 && body.contains("stpo"), "{body}");
    assert_eq!(tenant.request("POST", &path, r#"{"start":"earliest","stop":"2099-01-01"}"#).0, 200);
    node.process.stop();

    let mut node = fleet.node(&[]);
    let tenant = tenant.at(&node);
    assert_eq!(texts(&node.process.wait_for_records(&output, 3)), labels([(0, 0..3)]));
    assert_eq!(tenant.request("DELETE", &format!("{path}/1"), "").0, 200);
    node.process.wait_for_log("replay=1}: stopped");
    assert_eq!(tenant.request("DELETE", &format!("{path}/1"), "").0, 409);
    tenant.wait_for_status(&pipeline.name, |status| status["replays"][0]["state"] == "cancelled");
}

#[test]
fn dead_letters_are_shown_and_sent_again() {
    let (_fleet, mut node, tenant) = Fleet::with_tenant();
    let [input, output, dead] = ["in", "out", "dead"].map(|name| tenant.topic(name, 1));
    input.write(["good", "bad <b>", "bad too"].map(Record::new));
    dead.write([Record::new("not a letter")]);
    let base = hosted(&input, &output).dead_letters(&dead);
    tenant.deploy(&base.clone().probe(&[("reject", "bad")]), &[]).succeeded();
    node.process.wait_for_records(&dead, 3);
    let path = format!("pipelines/{}/dead-letters", base.name);
    let letters = tenant.get(&path)["dead_letters"].take();
    assert_eq!(each(&letters, "value"), json!(["bad too", "bad <b>"]));
    assert_eq!(each(&letters, "offset"), json!([2, 1]));
    assert_eq!(letters[1]["error"], "told to reject bad <b>");

    tenant.deploy(&base.clone().probe(&[]), &[]).succeeded();
    (0..2).for_each(|_| drop(tenant.call(&["replay", &base.name, "--dead-letters"]).succeeded()));
    assert_eq!(output.texts(), ["good", "bad <b>", "bad too"]);

    // Being allowed to write a topic is no leave to read it.
    node.operator().call(&["tenant", "set", &tenant.name, "--grant-read", &input.name]).succeeded();
    assert_eq!(tenant.request("GET", &format!("/api/v1/{path}"), "").0, 403);
    tenant
        .call(&["replay", &base.name, "--dead-letters", "--dry-run"])
        .failed(2, &["may not read"]);
}
