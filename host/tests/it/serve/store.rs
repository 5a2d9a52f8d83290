//! The store in Kafka: races, lost replies, compaction and its format.

use std::thread;

use super::{secrets::salting, *};
use crate::harness::proxy::{Action, ApiKey, Proxy};

/// Case 31.
#[test]
fn of_two_nodes_that_add_a_tenant_at_once_one_succeeds_and_it_outlives_compaction() {
    let fleet = Fleet::new();
    let start_both = || {
        thread::scope(|scope| {
            [(); 2].map(|()| scope.spawn(|| fleet.node(&[]))).map(|it| it.join().unwrap())
        })
    };
    let mut nodes = start_both();
    let race = |_| {
        let name = unique_name();
        let body = json!({ "name": name }).to_string();
        let mut replies = thread::scope(|scope| {
            let add = |node: &Node| {
                let (operator, body) = (node.operator(), &body);
                scope.spawn(move || operator.request("POST", "/api/v1/tenants", body))
            };
            nodes.each_ref().map(add).map(|it| it.join().unwrap())
        });
        replies.sort();
        assert_eq!([replies[0].0, replies[1].0], [200, 409], "{replies:?}");
        let token = serde_json::from_str::<Value>(&replies[0].1).unwrap()["token"].take();
        User { name, ..nodes[0].operator().with_token(token.as_str().unwrap()) }
    };
    let tenants = Vec::from_iter((0..5).map(race));
    let check_tokens = |nodes: &[Node]| {
        for (tenant, node) in tenants.iter().flat_map(|it| nodes.iter().map(move |node| (it, node)))
        {
            assert_eq!(tenant.at(node).get("whoami")["tenant"]["name"], *tenant.name);
        }
    };
    check_tokens(&nodes);

    let tenant = &tenants[0];
    let (input, output) = (tenant.topic("in", 1), tenant.topic("out", 1));
    let pipeline = salting(&input, &output);
    let eager = [
        ("cleanup.policy", "compact"),
        ("segment.ms", "100"),
        ("min.cleanable.dirty.ratio", "0.0"),
        ("delete.retention.ms", "0"),
    ];
    let compacted = ["state", "files"].map(|name| fleet.topic(name));
    compacted.iter().for_each(|topic| topic.configure(&eager));
    tenant.set_secret("salt", "old").succeeded();
    tenant.set_secret("salt", "+new").succeeded();
    let churn = hosted(&input, &output);
    let mut first_churn = None;
    wait_until("the store to be compacted", || {
        tenant.deploy(&churn, &["--no-wait"]).succeeded();
        tenant.call(&["delete", &churn.name]).succeeded();
        let records = compacted.map(Topic::read);
        let first = first_churn.get_or_insert_with(|| {
            tenant.deploy(&pipeline, &[]).succeeded();
            compacted.map(|topic| topic.read().pop().unwrap())
        });
        // Only records from before the pipeline's own count, and of those the churn's must be gone.
        let is_churn = |it: &&Record| it.value.is_none() || it.text().contains(&churn.name);
        let is_clean = |at: usize| {
            records[at]
                .iter()
                .filter(is_churn)
                .all(|it| it.offset > first[at].offset || it.value.is_none())
        };
        is_clean(0)
            && is_clean(1)
            && records[0].iter().filter(|it| it.text().contains("sealed")).count() == 1
    });
    nodes.into_iter().for_each(|node| drop(node.process.stop()));

    nodes = start_both();
    check_tokens(&nodes);
    assert_eq!(
        each(&tenant.at(&nodes[1]).get("pipelines")["pipelines"], "name"),
        json!([pipeline.name])
    );
    input.fill(0..1);
    assert_eq!(texts(&nodes[0].process.wait_for_records(&output, 1)), ["0-0+new"]);
}

#[test]
fn a_change_is_made_once_whether_its_commit_or_the_reply_is_lost() {
    let fleet = Fleet::new();
    let proxy = Proxy::before(&fleet.kafka);
    let node = Node::start(&mut fleet.command(&proxy.brokers, &[]));
    for fault in [Action::CutReply, Action::Cut] {
        let mut fault = Some(fault);
        proxy.rule(move |request| {
            fault.take_if(|_| request.api == ApiKey::EndTxn).unwrap_or(Action::Forward)
        });
        let tenant = node.add_tenant(&[]);
        assert_eq!(each(&tenant.get("audit")["entries"], "action"), json!(["add tenant"]));
    }
    assert_eq!(fleet.topic("state").read().len(), 2);
}

/// The sample must stay readable as it is: a change that breaks it needs a new format.
#[test]
fn a_store_of_format_1_opens_and_a_later_format_is_refused() {
    let fleet = Fleet::new();
    ["state", "files", "usage", "audit"]
        .iter()
        .for_each(|it| fleet.topic(it).create(1, &[("cleanup.policy", "compact")]));
    for line in
        std::fs::read_to_string(repository("host/tests/it/serve/store-v1.jsonl")).unwrap().lines()
    {
        let record: Value = serde_json::from_str(line).unwrap();
        let [topic, key, value] = ["topic", "key", "value"].map(|it| record[it].as_str().unwrap());
        fleet.topic(topic.rsplit('.').next().unwrap()).write([Record::new(value).keyed(key)]);
    }
    let mut node = fleet.node(&[]);
    let sample = User { name: unique_name(), ..node.operator().with_token(SAMPLE_TOKEN) };
    let tenant = sample.get("whoami")["tenant"].take();
    assert_eq!((&tenant["name"], &tenant["max_pipelines"]), (&json!("sample"), &json!(7)));
    assert!(tenant["usage"]["cpu_seconds"].as_f64() > Some(0.0));
    assert_eq!(sample.get("audit")["entries"][0]["action"], "add tenant");
    let status = sample.get("pipelines/copy");
    assert_eq!(
        (&status["state"], &status["versions"][0]["sink"]),
        (&json!("paused"), &json!("{topic}.out"))
    );

    // Its pipeline copies whatever it is granted whose name ends in `.in`.
    let grant = format!("{}.", sample.name);
    node.operator()
        .call(&["tenant", "set", "sample", "--grant-read", &grant, "--grant-write", &grant])
        .succeeded();
    let [input, copy, salted] = ["in", "in.out", "salted"].map(|name| sample.topic(name, 1));
    input.fill(0..1);
    sample.call(&["resume", "copy"]).succeeded();
    sample.deploy(&salting(&input, &salted), &[]).succeeded();
    assert_eq!(texts(&node.process.wait_for_records(&copy, 1)), ["0-0"]);
    assert_eq!(texts(&node.process.wait_for_records(&salted, 1)), ["0-0pepper"]);

    fleet.topic("state").write([Record::new(r#"{"wasmill":2}"#).keyed("tenant/later")]);
    node.process.wait().failed(1, &["format 2", "upgrade"]);
}

const SAMPLE_TOKEN: &str = "the-sample-token";
