//! Mistakes that end a launch before anything is read or written.

use std::net::{Ipv4Addr, SocketAddr, TcpListener};

use socket2::{Domain, Socket, Type};

use crate::harness::*;

#[test]
fn wrong_settings_are_refused_with_the_fix_and_change_nothing() {
    let kafka = Kafka::shared();
    let (input, output) = (kafka.filled(1, 3), kafka.topic(1));
    let good = Pipeline::between(&input, &output);
    let with = || good.clone();
    let not_a_module = repository("LICENSE").display().to_string();
    let mistakes: [(Pipeline, &[&str]); _] = [
        (with().set("source.strat", "latest"), &["strat", "start"]),
        (with().set("sink.delivery", "twice"), &["twice", "exactly-once"]),
        (with().set("sink.commit-interval", "soon"), &["commit-interval", "soon"]),
        (with().set("errors.on-error", "dead-letter"), &["dead-letter", "topic"]),
        (with().unset("kafka.brokers"), &["brokers"]),
        (with().unset("source.topics"), &["topic"]),
        (with().unset("name").exactly_once(), &["exactly-once", "group"]),
        (with().unset("sink.topic").exactly_once(), &["exactly-once", "topic"]),
        (with().property("enable.auto.commit", "true"), &["enable.auto.commit"]),
        (with().property("acks", "1"), &["acks"]),
        (with().property("partition.discovery.interval.ms", "5"), &["discovery-interval"]),
        (with().transform("absent.wasm", &[]), &["absent.wasm"]),
        (with().transform(&not_a_module, &[]), &["LICENSE", "wasm32-wasip2"]),
        (with().probe(&[("delay_ms", "long")]), &["probe", "delay_ms"]),
    ];
    for (pipeline, facts) in mistakes {
        pipeline.drain().failed(2, facts);
    }
    good.call("run", &["--strat", "latest"]).failed(2, &["--strat", "--start"]);
    Process::spawn(&mut wasmill(["run", "absent.toml"])).wait().failed(2, &["absent.toml"]);
    assert_eq!(output.ends(), [0]);
    assert_eq!(input.commits(&good.name), [None]);
}

#[test]
fn a_missing_topic_is_refused_and_never_created() {
    let kafka = Kafka::shared();
    let (input, absent) = (kafka.filled(1, 3), kafka.absent_topic(&unique_name()));
    Pipeline::reading(&absent).call("run", &["--create-topics"]).failed(2, &[&absent.name]);
    let pipeline = Pipeline::reading(&input);
    for key in ["sink.topic", "sink.routes.eu", "errors.topic"] {
        let ended = pipeline.clone().set(key, &*absent.name).call("run", &[]);
        assert_eq!(ended.failed(2, &[&absent.name, "--create-topics"]).stdout, "");
    }
    assert_eq!(absent.partitions(), 0);
    assert_eq!(input.commits(&pipeline.name), [None]);
}

#[test]
fn a_pipeline_that_would_read_its_own_output_is_refused() {
    let kafka = Kafka::shared();
    let input = kafka.filled(1, 3);
    for key in ["sink.topic", "sink.routes.eu", "errors.topic"] {
        Pipeline::reading(&input).set(key, &*input.name).drain().failed(2, &[&input.name]);
    }
    Pipeline::reading(&input).set("sink.topic", "{topic}").drain().failed(2, &[]);

    let output = kafka.absent_topic(&format!("{input}.out"));
    let by_pattern = Pipeline::reading(&input).unset("source.topics");
    let by_pattern = by_pattern.set("source.topic-pattern", format!("{input}.*"));
    let flags = ["--to", "{topic}.out", "--create-topics", "--stop", "latest"];
    by_pattern.call("run", &flags).failed(2, &[".out"]);
    assert_eq!((input.ends(), output.partitions()), (vec![3], 0));
}

#[test]
fn an_unreachable_broker_is_named() {
    // One port refuses connections, and the other takes them and says nothing.
    let refusing = Socket::new(Domain::IPV4, Type::STREAM, None).unwrap();
    refusing.bind(&SocketAddr::from((Ipv4Addr::LOCALHOST, 0)).into()).unwrap();
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let addresses = [refusing.local_addr().unwrap().as_socket(), silent.local_addr().ok()];
    let launches = addresses.map(|address| {
        let address = address.unwrap().to_string();
        (Process::spawn(&mut wasmill(["run", "-b", &address, "-t", "orders"])), address)
    });
    for (process, address) in launches {
        process.wait().failed(1, &[&address]);
    }
}
