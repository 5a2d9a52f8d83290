//! The pipeline file and the flags.

use std::time::Duration;

use secrecy::ExposeSecret;

use super::*;
use crate::position::Position;

const EVERY_KEY: &str = r#"name = "clean"
[kafka]
brokers = "one:1, two"
[source]
topics = ["orders", "b", "orders"]
group = "g"
start = 2026-07-12 10:30:00
stop = 1790000000000
timezone = "Asia/Shanghai"
discovery-interval = 0
if-no-offset = "fail"
on-data-loss = "continue"
[sink]
topic = "clean.{topic}"
routes = { us = "orders.us", eu = "orders.${REGION}" }
delivery = "exactly-once"
commit-interval = "250ms"
provenance = true
[errors]
topic = "dead"
on-error = "skip"
max-consecutive = 1_0
[schema-registry]
url = "http://registry:8081/"
username = "u"
password = "${PASSWORD}"
[limits]
memory = "64MiB"
timeout = "2s"
"#;

#[track_caller]
fn assert_has_every_key(pipeline: Pipeline) {
    let Pipeline { name, source, sink, errors, schema_registry, limits, notes, .. } = pipeline;
    assert_eq!((name, source.group, notes), (some("clean"), some("g"), vec![]));
    assert_eq!(source.connection.brokers, ["one:1", "two:9092"]);
    assert!(matches!(source.topics, Topics::Named(names) if names == ["b", "orders"]));
    assert_eq!(source.start.canonical(), "time:1783823400000");
    assert_eq!(source.stop.unwrap().canonical(), "time:1790000000000");
    assert_eq!(source.discovery_interval, None);
    assert_eq!(
        (source.if_no_offset, source.on_data_loss),
        (IfNoOffset::Fail, OnDataLoss::Continue)
    );
    let routes = sink.routes.into_iter().map(|it| it.name + "=" + &it.topic.unwrap().0);
    assert_eq!(Vec::from_iter(routes), ["=clean.{topic}", "eu=orders.eu", "us=orders.us"]);
    assert_eq!((sink.delivery, sink.provenance), (Delivery::ExactlyOnce, true));
    assert_eq!(sink.commit_interval, Duration::from_millis(250));
    assert_eq!(errors.topic.unwrap().0, "dead");
    assert_eq!((errors.on_error, errors.max_consecutive), (OnError::Skip, 10));
    let registry = schema_registry.unwrap();
    assert_eq!((&*registry.url, registry.username), ("http://registry:8081", some("u")));
    assert_eq!(registry.password.unwrap().expose_secret(), SECRET);
    assert_eq!(limits, Limits { memory_bytes: 64 << 20, timeout: Duration::from_secs(2) });
}

#[test]
fn every_key_takes_effect_however_the_file_is_saved() {
    let utf16 = "\u{feff}".encode_utf16().chain(EVERY_KEY.encode_utf16());
    let respelled = EVERY_KEY.replace("if-no-offset", "If_No_Offset").replace("[sink]", "[SINK]");
    for file in [
        EVERY_KEY.into(),
        format!("\u{feff}{}", EVERY_KEY.replace('\n', "\r\n\r\n")).into_bytes(),
        utf16.flat_map(u16::to_le_bytes).collect(),
        respelled.replace("exactly-once", "EXACTLY_ONCE").replace("250ms", "250 MS").into_bytes(),
    ] {
        assert_has_every_key(Setup::of(file).load());
    }
}

#[test]
fn every_flag_beats_its_key_whose_variable_is_then_not_needed() {
    let beaten = "name brokers topics group start stop timezone discovery-interval if-no-offset \
                  on-data-loss topic delivery commit-interval on-error url memory timeout";
    let spoil = |line: &str| match line.split_once(" = ") {
        Some((key, _)) if beaten.split(' ').any(|it| it == key) => {
            format!("{key} = '${{UNSET}}'\n")
        }
        _ => format!("{line}\n"),
    };
    let setup = Setup::of(String::from_iter(EVERY_KEY.lines().map(spoil))).flags(|flags| {
        *flags = Flags {
            file: flags.file.take(),
            name: some("clean"),
            brokers: list(["one:1", "two"]),
            topics: list(["orders,b"]),
            group: some("g"),
            start: some("2026-07-12_10:30:00.000"),
            stop: some("1790000000000"),
            timezone: some("asia/shanghai"),
            discovery_interval: some("0"),
            if_no_offset: some("fail"),
            on_data_loss: some("continue"),
            to: some("clean.{topic}"),
            delivery: some("exactly-once"),
            commit_interval: some("250ms"),
            dead_letter: some("dead"),
            on_error: some("skip"),
            schema_registry: some("http://registry:8081"),
            memory_limit: some("64MiB"),
            timeout: some("2s"),
            ..Flags::default()
        };
    });
    assert_has_every_key(setup.load());
}

#[test]
fn defaults() {
    let Pipeline { source, sink, errors, limits, stages, .. } = Setup::complete("").load();
    assert_eq!((source.group, source.start, source.stop), (None, Position::Earliest, None));
    assert_eq!(source.timezone.iana_name(), Some("Europe/Berlin"));
    assert_eq!(source.discovery_interval, Some(Duration::from_secs(30)));
    assert_eq!(sink.routes, [Route { name: String::new(), topic: None }]);
    assert_eq!(sink.commit_interval, Duration::from_secs(1));
    assert_eq!((errors.on_error, errors.max_consecutive), (OnError::Fail, 1000));
    assert_eq!((limits, stages.len()), (Limits::default(), 0));

    let named = "name = 'n'\nsink = { topic = 'o', delivery = 'exactly-once' }\nerrors.topic = 'd'";
    let Pipeline { source, sink, errors, .. } = Setup::complete(named).load();
    assert_eq!((source.group, source.start), (some("n"), Position::GroupOffsets));
    assert_eq!(sink.commit_interval, Duration::from_millis(100));
    assert_eq!(errors.on_error, OnError::DeadLetter);
}

#[test]
fn a_mistake_is_refused_with_its_place_and_fix() {
    let once = "name = 'n'\n[sink]\ndelivery = 'exactly-once'\n";
    for (file, facts) in [
        ("\n[source]\nstrat = 'latest'", &["pipeline.toml:3: source.strat", "`start`"][..]),
        ("[[transform]]", &["`transforms`"]),
        ("brokers = 'b'", &["belongs under [kafka]"]),
        ("[sink]\nname = 'n'", &["above the first section"]),
        ("name = 'a'\nName = 'b'", &[":2:", "twice"]),
        ("source = 'orders'", &["must be a table"]),
        ("name = ['a']", &["single value"]),
        ("name = ''", &["not a name"]),
        ("\n\nname = \"hunter2", &["pipeline.toml:3", "not valid TOML"]),
        ("name = '${UNSET}'", &["UNSET is not set"]),
        ("name = 'hunter2${'", &["$${"]),
        ("limits.timeout = '${PASSWORD}'", &["${PASSWORD}", "duration"]),
        ("limits.timeout = 5", &["unit"]),
        ("limits.memory = 128", &["128MiB"]),
        ("errors.max-consecutive = -1", &["from 0"]),
        ("errors.on-error = 'dead-letter'", &["--dead-letter"]),
        ("errors.on-error = 'drop'", &["fail, dead-letter or skip"]),
        ("sink.topic = 'a b'", &["not a topic name"]),
        ("sink.topic = 'a.{name}'", &["{topic}"]),
        ("sink.topic = 'orders'", &["own output"]),
        ("sink.routes.eu = '{topic}'", &["sink.routes.eu", "own output"]),
        ("errors.topic = 'orders'", &["own output"]),
        ("sink = { topic = 'o', delivery = 'exactly-once' }", &["--group"]),
        (once, &["stdout"]),
        (&format!("{once}topic = 'o'\ncommit-interval = '9s'"), &["transaction.timeout.ms"]),
        ("source.start = 'committed'", &["needs a group"]),
        ("name = 'n'\nsource.start = 'group:n'", &["own group"]),
        ("source.start = 2030-01-01", &["source.start", "future"]),
        ("source = { start = '1h ago', stop = '2h ago' }", &["source.stop", "before the start"]),
        ("source.timezone = 'Mars/Olympus'", &["Asia/Shanghai"]),
        ("schema-registry.username = 'u'", &["needs url"]),
        ("schema-registry.url = 'u:hunter2@registry'", &["https://HOST"]),
        ("schema-registry.url = 'http://u:1/hunter2@registry'", &["https://HOST"]),
        ("schema-registry = { url = 'http://r', ca-file = 'no.pem' }", &["no.pem"]),
    ] {
        Setup::complete(file).is_refused(facts);
    }
    Setup::of("kafka.brokers = 'b'").is_refused(&["-t TOPIC"]);
    Setup::of("source.topics = 'a'").is_refused(&["-b HOST:PORT"]);
    Setup::of(b"name = '\xe9'").is_refused(&["UTF-8"]);
    Setup::of("#".repeat(2 << 20)).is_refused(&["limit of 1 MiB"]);
}

#[test]
fn a_pattern_matches_whole_names() {
    let of = |rest: &str| Setup::of(format!("kafka.brokers = 'b'\n{rest}"));
    let topics = of("source.topic-pattern = 'a|b.'").load().source.topics;
    assert_eq!(["a", "bc", "ax", "xbc"].map(|it| topics.contains(it)), [true, true, false, false]);
    of("source.topic-pattern = 'a)|(b'").is_refused(&["regular expression"]);
    of("source = { topic-pattern = 'a', topics = 'a' }").is_refused(&["not both"]);
    of("source.topics = 'orders.*'").is_refused(&["topic-pattern"]);
    of("source.topic-pattern = 'o.*'\nsink.topic = 'out'").is_refused(&["own output"]);
    let beaten = Setup::complete("source.topic-pattern = 'a'").load().source.topics;
    assert!(beaten.contains("orders") && !beaten.contains("a"));
}

#[test]
fn offsets_may_be_a_list_or_span_lines() {
    for start in ["['orders:0:5', 'orders:1:7',]", "'''\n  orders:1:7 ,\r\n  orders:0:5,\n'''"] {
        let start = Setup::complete(&format!("source.start = {start}")).load().source.start;
        assert_eq!(start.canonical(), "offsets:orders:0:5,orders:1:7");
    }
}

#[test]
fn replay_and_reset_disregard_the_positions_of_the_file() {
    let setup = Setup::complete("source = { start = '3h ago', stop = '2h ago' }");
    let source = setup.load_with(FilePositions::Neither).unwrap().source;
    assert_eq!((source.start, source.stop), (Position::Earliest, None));
    let source = setup.load_with(FilePositions::StartOnly).unwrap().source;
    assert_eq!((source.start.to_string(), source.stop), ("3h ago".into(), None));
    let later = setup.flags(|flags| flags.start = some("1h ago"));
    later.is_refused(&["before the start"]);
    assert_eq!(
        later.load_with(FilePositions::StartOnly).unwrap().source.start.to_string(),
        "1h ago"
    );
}

#[test]
fn variables() {
    for (text, expanded) in [
        ("a-${REGION}-${REGION}", "a-eu-eu"),
        ("${UNSET:-x}${EMPTY:-y}${REGION:-z}${EMPTY}", "xyeu"),
        ("$${REGION} $REGION pa$$word $", "${REGION} $REGION pa$$word $"),
    ] {
        assert_eq!(environment().expand(text).unwrap(), expanded);
    }
}

#[test]
fn a_password_moves_out_of_the_registry_address() {
    let file = "schema-registry.url = 'https://me:hunter2%40@registry/v1'";
    let registry = Setup::complete(file).load().schema_registry.unwrap();
    assert_eq!((&*registry.url, registry.username), ("https://registry/v1", some("me")));
    assert_eq!(registry.password.unwrap().expose_secret(), "hunter2@");
}
