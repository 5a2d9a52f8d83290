//! What a tenant's pipeline may reach.

use std::fs;

use super::*;
use crate::sandbox::registry::server::Server;

/// Case 30.
#[test]
fn a_pattern_matches_only_granted_topics() {
    let (_fleet, mut node, tenant) = Fleet::with_tenant();
    let (operator, other) = (node.operator(), node.add_tenant(&[]));
    let (own, foreign) = (tenant.topic("in", 1), other.topic("in", 1));
    let output = other.topic("out", 1);
    own.write([Record::new("own")]);
    foreign.write([Record::new("foreign")]);
    let set =
        |flag: &str, grants: &str| operator.call(&["tenant", "set", &tenant.name, flag, grants]);
    set("--grant-write", &output.name).succeeded();
    let pipeline = hosted(&own, &output)
        .unset("source.topics")
        .set("source.topic-pattern", format!(r"{}\..*|.*", tenant.name))
        .set("source.discovery-interval", "1s");
    tenant.deploy(&pipeline, &[]).succeeded();

    let (later_foreign, later_own) = (other.topic("later", 1), tenant.topic("later", 1));
    later_foreign.write([Record::new("later foreign")]);
    later_own.write([Record::new("later own")]);
    assert_eq!(texts(&node.process.wait_for_records(&output, 2)), ["own", "later own"]);
    let reads = |topics: Value| {
        tenant.wait_for_status(&pipeline.name, |status| {
            status["state"] == "running"
                && each(&status["partitions"], "topic") == topics
                && status["partitions"][0]["node"].is_string()
        })
    };
    reads(json!([own.name, later_own.name]));

    // A change of grants takes one topic away, and gives another.
    set("--grant-read", &foreign.name).succeeded();
    reads(json!([foreign.name]));
    own.write([Record::new("no longer granted")]);
    foreign.write([Record::new("last")]);
    node.process.wait_for_records(&output, 4);
    assert_eq!(output.texts(), ["own", "later own", "foreign", "last"]);

    set("--grant-write", "").succeeded();
    let status = tenant.wait_for_state(&pipeline.name, "failed");
    assert!(status["error"].as_str().unwrap().contains(&format!("may not write topic {output}")));
    foreign.write([Record::new("held")]);
    tenant.wait_for_status(&pipeline.name, |status| status["lag"] == 1);
    assert_eq!(output.texts().len(), 4);
}

#[test]
fn a_discovered_topic_cannot_lead_an_output_outside_the_grants() {
    let (_fleet, node, tenant) = Fleet::with_tenant();
    let (input, output) = (tenant.topic("in-a", 1), tenant.topic("in-a.out", 1));
    node.operator()
        .call(&["tenant", "set", &tenant.name, "--grant-write", &output.name])
        .succeeded();
    let pipeline = hosted(&input, &output)
        .unset("source.topics")
        .set("source.topic-pattern", r".*\.in-.")
        .set("sink.topic", "{topic}.out")
        .set("source.discovery-interval", "1s");
    tenant.deploy(&pipeline, &["--create-topics"]).succeeded();
    let later = tenant.topic("in-b", 1);
    let status = tenant.wait_for_state(&pipeline.name, "failed");
    assert!(
        status["error"].as_str().unwrap().contains(&format!("may not write topic {later}.out"))
    );
    assert_eq!(input.kafka.absent_topic(&format!("{later}.out")).partitions(), 0);
}

#[test]
fn a_file_that_reaches_outside_is_refused_and_nothing_is_stored() {
    let (fleet, node, tenant) = Fleet::with_tenant();
    let (input, output) = (tenant.topic("in", 1), tenant.topic("out", 1));
    let (good, store) = (hosted(&input, &output), &*fleet.topic("state").name);
    let with = |key: &str, value: &str| good.clone().set(key, value);
    let refused = [
        (with("source.topics", "other.in"), "may not read topic other.in"),
        (with("sink.topic", "other.out"), "may not write topic other.out"),
        (with("sink.topic", "copy.{topic}"), "may not write topic copy."),
        (with("sink.routes.eu", "other.eu"), "may not write topic other.eu"),
        (with("errors.topic", "other.dead"), "may not write topic other.dead"),
        (with("source.start", "group:other.orders"), "not this tenant's"),
        (with("kafka.brokers", "127.0.0.1:1"), "the server chooses the cluster"),
        (with("kafka.properties-file", "client.properties"), "the server signs in"),
        (with("schema-registry.url", "http://127.0.0.1:1"), "the server chooses the registry"),
        (with("kafka.properties.plugin.library.paths", "x.so"), "may set only"),
        (with("source.properties.bootstrap.servers", "127.0.0.1:1"), "may set only"),
        (with("sink.properties.ssl.ca.location", "ca.pem"), "may set only"),
        (with("source.properties.group.id", "other.orders"), "may set only"),
        (with("source.properties.fetch.min.bytes", "0"), "from 1 to"),
        (with("source.group", "${WASMILL_ADMIN_TOKEN}"), "fills in no"),
        (good.clone().probe(&[("append", "${WASMILL_SECRET_KEY:-x}")]), "fills in no"),
        (with("source.stop", "latest"), "replay"),
        (with("limits.timeout", "1h"), "at most 10s"),
        (with("name", "<b>"), "not a name"),
        (with("name", "orders.dead-letters"), "may be a replay's"),
        (good.clone().unset("sink"), "no stdout"),
    ];
    for (pipeline, reason) in refused {
        tenant.deploy(&pipeline, &[]).failed(2, &[reason]);
    }

    // These files exist on the server's machine, and must not be read there.
    let folder = tempfile::TempDir::new().unwrap();
    let (probe, private) = (module("host/tests/modules/probe"), folder.path().join("private"));
    fs::write(&private, "private").unwrap();
    let head = format!("name = 'p'\nsource.topics = '{input}'\nsink.topic = '{output}'\n");
    let settings = format!("module = 'm', settings.append.file = '{}'", private.display());
    for stage in [format!("module = '{probe}'"), settings] {
        let text = format!("{head}transforms = [{{ {stage} }}]");
        let body = json!({"pipeline": text, "files": {"m": ""}}).to_string();
        let (status, reply) = tenant.request("POST", "/api/v1/pipelines", &body);
        assert!(status == 400 && reply.contains("was not uploaded"), "{reply}");
    }

    fs::write(&private, "x".repeat(1 << 20)).unwrap();
    let named = |number| format!("settings.s{number}.file = '{}'\n", private.display());
    let stage = format!("module = '{probe}'\n{}", String::from_iter((0..33).map(named)));
    let greedy = good.clone().set("transforms", vec![stage.parse::<toml::Table>().unwrap()]);
    tenant.deploy(&greedy, &[]).failed(2, &["settings", "32 MiB"]);

    let wide = tenant.topic("wide", 11);
    let route =
        |it: Pipeline, number| it.set(&format!("sink.routes.r{number}"), format!("{wide}{number}"));
    let sprawling = (0..100).fold(hosted(&wide, &output), route);
    tenant.deploy(&sprawling, &["--create-topics"]).failed(2, &["1113 partitions", "1000"]);

    node.operator().call(&["tenant", "set", &tenant.name, "--grant-read", "*"]).succeeded();
    tenant.deploy(&with("source.topics", store), &[]).failed(2, &["may not read"]);
    assert_eq!((fleet.topic("state").read().len(), fleet.topic("files").read().len()), (2, 0));

    tenant.deploy(&with("sink.properties.compression.codec", "zstd"), &[]).succeeded();
    let twin = with("name", "twin").set("source.group", &*good.name);
    tenant.deploy(&twin, &[]).failed(2, &["has the group", &tenant.group(&good)]);
}

#[test]
fn a_tenant_sees_only_the_schemas_of_its_topics() {
    let (fleet, registry) = (Fleet::new(), Server::start());
    let mut node = fleet.node(&["--schema-registry", &registry.url]);
    let tenant = node.add_tenant(&[]);
    let (input, output) = (tenant.topic("in", 1), tenant.topic("out", 1));
    let questions = || ["id 1", "id 2", "latest orders-value"].map(Record::new);
    input.write(questions());
    let pipeline = hosted(&input, &output).transform(&module("host/tests/modules/rogue"), &[]);
    tenant.deploy(&pipeline, &[]).succeeded();
    assert_eq!(texts(&node.process.wait_for_records(&output, 3)), ["unknown"; 3]);

    tenant.call(&["pause", &pipeline.name]).succeeded();
    let grants = format!("{}.,orders", tenant.name);
    node.operator().call(&["tenant", "set", &tenant.name, "--grant-read", &grants]).succeeded();
    input.write(questions());
    tenant.call(&["resume", &pipeline.name]).succeeded();
    let answers = texts(&node.process.wait_for_records(&output, 6));
    assert_eq!(answers[3..], ["1 AVRO \"string\"", "unknown", "9 AVRO new"]);
}
