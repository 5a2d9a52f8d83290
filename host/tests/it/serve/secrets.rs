use super::*;

/// A pipeline whose module appends the secret `salt` to each value.
pub fn salting(input: &Topic, output: &Topic) -> Pipeline {
    let probe = module("host/tests/modules/probe");
    let stage: toml::Table =
        format!("module = '{probe}'\nsettings.append.secret = 'salt'").parse().unwrap();
    hosted(input, output).set("transforms", vec![stage])
}

#[test]
fn a_secret_reaches_its_module_and_is_shown_nowhere() {
    let (fleet, mut node, tenant) = Fleet::with_tenant();
    let (input, output) = (tenant.topic("in", 1), tenant.topic("out", 1));
    let pipeline = salting(&input, &output);
    node.add_tenant(&[]).set_secret("salt", "another's").succeeded();
    tenant.deploy(&pipeline, &[]).failed(2, &["salt", "secret set"]);

    tenant.set_secret("salt", "+first-value\r\n").succeeded();
    tenant.deploy(&pipeline, &[]).succeeded();
    input.fill(0..1);
    node.process.wait_for_records(&output, 1);
    tenant.set_secret("salt", "+second-value").succeeded();
    wait_until("the restart", || node.process.log().matches("reading 1 partitions").count() == 2);
    input.fill(1..2);
    assert_eq!(
        texts(&node.process.wait_for_records(&output, 2)),
        ["0-0+first-value", "0-1+second-value"]
    );

    tenant.call(&["secret", "delete", "salt"]).failed(2, &[&pipeline.name]);
    let mut shown = fleet.dump() + &node.process.log();
    shown += &tenant.request("PUT", "/api/v1/secrets/salt", r#""+first-value""#).1;
    for args in [
        &["secret", "list"][..],
        &["tenant", "audit"],
        &["status", &pipeline.name],
        &["plan", &pipeline.name],
    ] {
        shown += &tenant.call(&[args, &["--json"]].concat()).succeeded().stdout;
    }
    assert!(!shown.contains("first-value") && !shown.contains("second-value"));

    node.process.stop();
    let node =
        Node::start(fleet.command(&fleet.kafka.brokers, &[]).env_remove("WASMILL_SECRET_KEY"));
    let tenant = tenant.at(&node);
    let status = tenant.wait_for_state(&pipeline.name, "failed");
    assert!(status["error"].as_str().unwrap().contains("WASMILL_SECRET_KEY"));
    tenant.set_secret("other", "value").failed(2, &["WASMILL_SECRET_KEY"]);
    tenant.call(&["delete", &pipeline.name]).succeeded();
    tenant.call(&["secret", "delete", "salt"]).succeeded();
    assert_eq!(tenant.get("secrets")["secrets"], json!([]));
}
