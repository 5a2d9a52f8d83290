//! Pipelines that fail.

use super::*;

#[test]
fn a_bad_record_fails_the_pipeline_until_it_is_mended() {
    let (_fleet, mut node, tenant) = Fleet::with_tenant();
    let (input, output) = (tenant.topic("in", 1), tenant.topic("out", 1));
    let base = hosted(&input, &output);
    tenant.deploy(&base.clone().probe(&[("reject", "forged")]), &[]).succeeded();
    input.write(["good", "<b>\n2027-01-01T00:00:00Z ERROR forged\x1b[2J", "last"].map(Record::new));
    let status = tenant.wait_for_state(&base.name, "failed");
    let error = status["error"].as_str().unwrap();
    assert!(error.contains("offset 1") && error.contains("told to reject <b>"), "{error}");

    let logs = wait_for("the log", || {
        Some(tenant.call(&["logs", &base.name]).succeeded().stdout)
            .filter(|it| it.contains("forged"))
    });
    for text in [logs, node.process.log(), tenant.call(&["status", &base.name]).stdout] {
        assert!(
            !text.contains("\n2027-01-01") && !text.contains('\x1b') && !text.contains("again in")
        );
    }
    tenant.call(&["resume", &base.name, "--no-wait"]).succeeded();
    wait_until("another try", || node.process.log().matches("told to reject").count() == 2);
    tenant.deploy(&base.probe(&[]), &[]).succeeded();
    assert_eq!(node.process.wait_for_records(&output, 3).len(), 3);
}

#[test]
fn a_pipeline_starts_again_by_itself_once_its_output_is_back() {
    let (_fleet, mut node, tenant) = Fleet::with_tenant();
    let (input, output) = (tenant.topic("in", 1), tenant.topic("out", 1));
    let pipeline = hosted(&input, &output);
    tenant.deploy(&pipeline, &[]).succeeded();
    output.delete();
    input.fill(0..2);
    let status = tenant.wait_for_status(&pipeline.name, |it| {
        it["state"] == "failed" && it["nodes"][0]["restarts"].as_u64() > Some(0)
    });
    assert!(status["error"].as_str().unwrap().contains(&output.name));
    output.create(1, &[]);
    assert_eq!(texts(&node.process.wait_for_records(&output, 2)), labels([(0, 0..2)]));
    assert_eq!(tenant.wait_for_state(&pipeline.name, "running")["error"], Value::Null);
}
