//! Quotas, and sharing a node. A slow machine only makes these bounds easier to keep.

use std::time::Instant;

use super::*;

#[test]
fn pipelines_and_memory_past_the_quota_are_refused() {
    let (fleet, node, tenant) = Fleet::with_tenant();
    let set =
        |flags: &[&str]| node.operator().call(&[&["tenant", "set", &tenant.name], flags].concat());
    set(&["--max-pipelines", "1", "--max-memory", "200MiB"]).succeeded();
    let (input, output) = (tenant.topic("in", 1), tenant.topic("out", 1));
    let pipeline = hosted(&input, &output).probe(&[]);
    tenant.deploy(&pipeline, &[]).succeeded();
    let stored = fleet.topic("state").read();

    tenant.deploy(&hosted(&input, &output), &[]).failed(2, &["--max-pipelines"]);
    tenant
        .deploy(&pipeline.clone().probe(&[]), &[])
        .failed(2, &["256 MiB", "200 MiB", "--max-memory"]);
    tenant.deploy(&pipeline, &["--instances", "2"]).failed(2, &["--max-memory"]);
    tenant.call(&["replay", &pipeline.name, "--start", "earliest"]).failed(2, &["--max-memory"]);
    set(&["--max-cpu", "0"]).failed(2, &["max-cpu"]);
    set(&["--grant-read", "a*b"]).failed(2, &["not a grant"]);
    assert_eq!(fleet.topic("state").read(), stored);

    // Over a lowered quota, it can still mend what it has.
    set(&["--max-pipelines", "0", "--max-memory", "1MiB"]).succeeded();
    tenant.deploy(&pipeline.set("limits.memory", "64MiB"), &[]).succeeded();
    assert_eq!(tenant.usage()["memory"], 64 << 20);
}

#[test]
fn a_tenant_that_spins_is_held_to_its_cores_and_stops_no_other() {
    let (_fleet, mut node, tenant) = Fleet::with_tenant();
    let spinner = node.add_tenant(&["--max-cpu", "0.05"]);
    let (spun, nothing) = (spinner.topic("in", 4), spinner.topic("out", 1));
    let began = Instant::now();
    spun.fill(0..10);
    for _ in 0..2 {
        let spinning = hosted(&spun, &nothing).probe(&[("hang", "")]).set("limits.timeout", "10s");
        spinner.deploy(&spinning, &[]).succeeded();
    }
    let (input, output) = (tenant.topic("in", 1), tenant.topic("out", 1));
    input.fill(0..100);
    tenant.deploy(&hosted(&input, &output).probe(&[]), &[]).succeeded();
    node.process.wait_for_records(&output, 100);

    let used = || spinner.usage()["cpu_seconds"].as_f64().filter(|&seconds| seconds > 0.4);
    let used = wait_for("the spinner to be metered", used);
    let error =
        |pipeline: &Value| pipeline["error"].as_str().is_some_and(|it| it.contains("max-cpu"));
    wait_until("its status to say so", || error(&spinner.get("pipelines")["pipelines"][0]));
    // A second's worth may be saved up, and each worker may overdraw by a slice.
    assert!(used <= 0.05 * (began.elapsed().as_secs_f64() + 1.0) + 0.1, "{used}");
}

#[test]
fn bytes_are_held_to_the_quota_until_it_is_raised() {
    let fleet = Fleet::new();
    let mut node = fleet.node(&[]);
    let tenant = node.add_tenant(&["--max-bytes-per-sec", "1MB"]);
    let (input, output) = (tenant.topic("in", 1), tenant.topic("out", 1));
    input.write(vec![Record::new(noise(100_000)); 200]);
    let began = Instant::now();
    tenant.deploy(&hosted(&input, &output), &[]).succeeded();
    let used = || tenant.usage()["bytes_in"].as_f64().filter(|&bytes| bytes > 2e6);
    let used = wait_for("some bytes", used);
    // Each byte is read and written. A second's worth may be saved up, and one task overdraws.
    assert!(2.0 * used <= 1e6 * (began.elapsed().as_secs_f64() + 1.0) + 5e6, "{used}");
    node.operator()
        .call(&["tenant", "set", &tenant.name, "--max-bytes-per-sec", "1GB"])
        .succeeded();
    node.process.wait_for_records(&output, 200);
}
