//! Who may ask what.

use super::*;

const OPEN: [&str; 3] = ["/healthz", "/readyz", "/openapi.json"];

/// Every route that the server describes, aimed at a tenant's things.
fn routes(node: &Node, tenant: &User, pipeline: &str) -> Vec<(String, String)> {
    let (_, description) = node.operator().with_token("").request("GET", "/openapi.json", "");
    let description: Value = serde_json::from_str(&description).unwrap();
    let mut routes = Vec::new();
    for (path, item) in description["paths"].as_object().unwrap() {
        let path = path.replace("{name}", pipeline).replace("{tenant}", &tenant.name);
        let path = path.replace("{secret}", "salt").replace("{id}", "1");
        assert!(!path.contains('{'), "{path}");
        let methods = item.as_object().unwrap().keys().filter(|key| *key != "parameters");
        routes.extend(methods.map(|method| (method.to_uppercase(), path.clone())));
    }
    assert!(routes.len() >= 31, "{routes:?}");
    routes
}

#[test]
fn every_route_refuses_a_missing_foreign_rotated_or_suspended_token() {
    let (fleet, mut node, owner) = Fleet::with_tenant();
    let (operator, other) = (node.operator(), node.add_tenant(&[]));
    let (input, output) = (owner.topic("in", 1), owner.topic("out", 1));
    let pipeline = hosted(&input, &output);
    owner.deploy(&pipeline, &[]).succeeded();
    owner.set_secret("salt", "pepper").succeeded();

    let (rotated, suspended, removed) = (owner.clone(), node.add_tenant(&[]), node.add_tenant(&[]));
    let token = operator.call(&["tenant", "rotate", &owner.name]).succeeded().stdout;
    let owner = owner.with_token(token.trim());
    operator.call(&["tenant", "suspend", &suspended.name]).succeeded();
    operator.call(&["tenant", "remove", &removed.name]).succeeded();
    let stored = fleet.topic("state").read();

    let strangers = [owner.with_token(""), owner.with_token("wrong"), rotated, removed];
    for (method, path) in routes(&node, &owner, &pipeline.name) {
        let ask = |user: &User, path: &str| user.patiently(&method, path, "");
        for stranger in &strangers {
            assert_eq!(ask(stranger, &path).0, 401, "{method} {path}");
        }
        assert_eq!(ask(&suspended, &path).0, 403, "{method} {path}");

        let (status, body) = ask(&other, &path);
        assert!(!body.contains(&owner.name), "{method} {path}: {body}");
        if path.contains(&pipeline.name) {
            let absent = ask(&other, &path.replace(&pipeline.name, "absent")).1;
            assert_eq!((status, body.replace(&pipeline.name, "absent")), (404, absent));
        } else if path.contains("/tenants") || path.contains("/nodes") {
            assert_eq!(status, 403, "{method} {path}");
        } else {
            assert!(!body.contains(&pipeline.name) && !body.contains("salt"), "{path}: {body}");
        }
        let as_owner = |name: &str| ask(&other, &format!("{path}?tenant={name}"));
        assert_eq!(as_owner(&owner.name).0, 404, "{method} {path}");
        assert_eq!(as_owner(&owner.name), as_owner("absent"), "{method} {path}");
    }
    for path in OPEN {
        assert_eq!(owner.with_token("").request("GET", path, "").0, 200);
    }

    assert_eq!(fleet.topic("state").read(), stored);
    input.fill(0..3);
    node.process.wait_for_records(&output, 3);
    assert_eq!(each(&owner.get("secrets")["secrets"], "name"), json!(["salt"]));
    let everything = fleet.dump() + &node.process.log();
    for token in [&owner.token, &other.token, ADMIN_TOKEN] {
        assert!(!everything.contains(token));
    }
}

#[test]
fn a_suspension_stops_a_tenant_and_a_removal_is_for_good() {
    let (_fleet, mut node, tenant) = Fleet::with_tenant();
    let (input, output) = (tenant.topic("in", 1), tenant.topic("out", 1));
    let (operator, pipeline) = (node.operator(), hosted(&input, &output));
    tenant.deploy(&pipeline, &[]).succeeded();
    let as_operator = format!("{}?tenant={}", pipeline.name, tenant.name);

    operator.call(&["tenant", "suspend", &tenant.name]).succeeded();
    operator.wait_for_state(&as_operator, "suspended");
    tenant.call(&["list"]).failed(2, &["suspended"]);
    input.fill(0..2);
    assert_eq!(operator.get(&format!("pipelines/{as_operator}"))["lag"], 2);
    operator.call(&["tenant", "resume", &tenant.name]).succeeded();
    node.process.wait_for_records(&output, 2);

    operator.call(&["status", &pipeline.name]).failed(2, &["--tenant"]);
    operator.call(&["pause", &pipeline.name, "--tenant", &tenant.name]).succeeded();
    let audit = tenant.call(&["tenant", "audit", "--json"]).succeeded().json()["entries"].take();
    let actions = ["add tenant", "deploy", "suspend tenant", "resume tenant", "pause"];
    assert_eq!(each(&audit, "action"), json!(actions));
    assert_eq!(
        each(&audit, "actor"),
        json!(["operator", "tenant", "operator", "operator", "operator"])
    );

    operator.call(&["tenant", "remove", &tenant.name]).succeeded();
    assert_eq!(operator.get("pipelines")["pipelines"], json!([]));
    operator.call(&["tenant", "add", &tenant.name]).failed(2, &["never reused"]);
    for name in ["a.b", "_wasmill", "Acme", "<b>", "a\nb", ""] {
        operator.call(&["tenant", "add", name]).failed(2, &["not a name"]);
    }
    assert_eq!(node.process.log().matches("audit: ").count(), actions.len() + 1);
    let heir = operator.call(&["tenant", "add", "heir", "--grant-read", &input.name]);
    heir.succeeded().said(&["exist already", &input.name]);
}

#[test]
fn usage_is_metered_and_shown_only_to_its_tenant_and_the_operator() {
    let (fleet, node, tenant) = Fleet::with_tenant();
    let other = node.add_tenant(&[]);
    let (input, output) = (tenant.topic("in", 1), tenant.topic("out", 1));
    input.fill(0..10);
    let pipeline = hosted(&input, &output).probe(&[("drop", "0-9"), ("append", "!")]);
    tenant.deploy(&pipeline, &[]).succeeded();
    wait_until("the usage", || tenant.usage()["records_in"] == 10);

    node.process.stop();
    let node = fleet.node(&[]);
    let (tenant, other) = (tenant.at(&node), other.at(&node));
    let usage = tenant.usage();
    let counts = ["records_in", "records_out", "bytes_in"].map(|it| usage[it].clone());
    assert_eq!(counts, [10, 9, 30].map(Value::from));
    assert!(usage["bytes_out"].as_u64() >= Some(36) && usage["cpu_seconds"].as_f64() > Some(0.0));
    assert_eq!(other.usage()["records_in"], 0);

    let line = format!("wasmill_tenant_records_in_total{{tenant=\"{}\"}} 10", tenant.name);
    let metrics = |user: &User| user.request("GET", "/metrics", "").1;
    assert!(metrics(&tenant).contains(&line) && metrics(&node.operator()).contains(&line));
    assert!(metrics(&tenant).contains(&pipeline.name) && !metrics(&tenant).contains(&other.name));
    assert!(!metrics(&other).contains(&tenant.name) && !metrics(&other).contains(&pipeline.name));
}
