//! Health, readiness, metrics and logs.

use std::{
    collections::BTreeSet,
    fs,
    io::{Read, Write},
    net::{TcpListener, TcpStream},
};

use crate::harness::{
    proxy::{Action, ApiKey, Proxy},
    *,
};

const LISTEN: [&str; 2] = ["--listen", "127.0.0.1:0"];

/// The status and the body.
fn get(address: &str, path: &str) -> (u16, String) {
    let mut stream = TcpStream::connect(address).unwrap();
    write!(stream, "GET {path} HTTP/1.0\r\n\r\n").unwrap();
    let mut reply = String::new();
    stream.read_to_string(&mut reply).unwrap();
    (reply[9..12].parse().unwrap(), reply.split_once("\r\n\r\n").unwrap().1.to_owned())
}

/// The sum of a metric's samples.
#[track_caller]
fn sum(metrics: &str, name: &str) -> f64 {
    let samples = metrics.lines().filter(|line| line.split(['{', ' ']).next() == Some(name));
    let values = samples.map(|line| line.rsplit(' ').next().unwrap().parse::<f64>().unwrap());
    values.reduce(|sum, value| sum + value).unwrap_or_else(|| panic!("no {name} in:\n{metrics}"))
}

#[test]
fn it_is_healthy_at_once_and_ready_when_it_has_joined() {
    let kafka = Kafka::shared();
    let (input, proxy) = (kafka.topic(1), Proxy::before(&kafka));
    let held = proxy.on(ApiKey::JoinGroup, Action::Hold);
    let mut running = Pipeline::reading(&input).through(&proxy).spawn("run", &LISTEN);
    let address = running.address();
    running.wait_until("it to ask to join", held);
    let status = |path| get(&address, path).0;
    assert_eq!(["/healthz", "/readyz", "/other"].map(status), [200, 503, 404]);
    proxy.forward_all();
    running.wait_until("it to be ready", || status("/readyz") == 200);
}

#[test]
fn metrics_count_what_happened() {
    let kafka = Kafka::shared();
    let (input, output, dead) = (kafka.filled(2, 10), kafka.topic(1), kafka.topic(1));
    let pipeline = Pipeline::between(&input, &output).dead_letters(&dead);
    let mut running = pipeline.probe(&[("reject", "-3"), ("drop", "1-7")]).spawn("run", &LISTEN);
    let address = running.address();
    running.wait_for_records(&output, 17);
    let metrics = running.wait_for("the commits", |_| {
        Some(get(&address, "/metrics").1).filter(|it| sum(it, "wasmill_committed_offset") == 20.0)
    });
    let exact = [
        ("wasmill_current_offset", 20.0),
        ("wasmill_lag", 0.0),
        ("wasmill_records_in_total", 20.0),
        ("wasmill_records_out_total", 17.0),
        ("wasmill_bad_records_total", 2.0),
    ];
    for (name, value) in exact {
        assert_eq!(sum(&metrics, name), value, "{name}");
    }
    let positive = [
        "wasmill_bytes_in_total",
        "wasmill_bytes_out_total",
        "wasmill_fetches_total",
        "wasmill_commit_seconds_count",
        "wasmill_module_seconds_total",
        "wasmill_rebalances_total",
    ];
    for name in positive {
        assert!(sum(&metrics, name) > 0.0, "{name}");
    }
    assert!(metrics.contains(&format!(r#"topic="{input}",partition="1""#)));
}

#[test]
fn the_dashboard_the_alerts_and_the_manual_name_the_metrics_that_are_served() {
    let input = Kafka::shared().filled(1, 1);
    let mut running = Pipeline::reading(&input).probe(&[]).spawn("run", &LISTEN);
    let address = running.address();
    let names = |text: &str| -> BTreeSet<String> {
        let words = text.split(|it: char| !it.is_ascii_alphanumeric() && it != '_');
        let family = |name: &str| {
            let parts = ["_bucket", "_count", "_sum"].iter();
            parts.fold(name, |name, part| name.trim_end_matches(part)).to_owned()
        };
        words.filter(|word| word.starts_with("wasmill_")).map(family).collect()
    };
    let served = running.wait_for("a partition's and a module's metrics", |_| {
        let metrics = get(&address, "/metrics").1;
        let samples = metrics.lines().filter(|line| !line.starts_with('#'));
        Some(names(&samples.collect::<Vec<_>>().join("\n")))
            .filter(|it| it.contains("wasmill_lag") && it.contains("wasmill_module_seconds_total"))
    });
    let named_in = |file| names(&fs::read_to_string(repository(file)).unwrap());
    assert_eq!(named_in("docs/operations.md"), served);
    for file in ["ops/grafana-dashboard.json", "ops/prometheus-alerts.yml"] {
        let named = named_in(file);
        assert!(named.len() >= 3 && named.is_subset(&served), "{file} names {named:?}");
    }
}

#[test]
fn a_stalled_pipeline_shows_its_lag_and_says_what_it_waits_for() {
    let kafka = Kafka::shared();
    let (input, output, proxy) = (kafka.topic(2), kafka.topic(1), Proxy::before(&kafka));
    input.write([numbered(0, 0..30), numbered(1, 0..12)].concat());
    _ = proxy.on(ApiKey::Produce, Action::Hold);
    let mut running = Pipeline::between(&input, &output).through(&proxy).spawn("run", &LISTEN);
    let address = running.address();
    assert!(running.wait_for_log("waiting for").contains("sink"));
    let metrics = get(&address, "/metrics").1;
    assert_eq!(["wasmill_lag", "wasmill_max_lag"].map(|name| sum(&metrics, name)), [42.0, 30.0]);
}

#[test]
fn an_address_that_is_taken_is_refused() {
    let (input, taken) = (Kafka::shared().topic(1), TcpListener::bind("127.0.0.1:0").unwrap());
    let address = taken.local_addr().unwrap().to_string();
    Pipeline::reading(&input).call("run", &["--listen", &address]).failed(2, &[&address]);
}

#[test]
fn every_log_line_is_json_on_request_and_a_records_text_stays_text() {
    let input = Kafka::shared().topic(1);
    input.write([Record::new("bad\n2027-01-01 ERROR forged \x1b[31m")]);
    let pipeline = || Pipeline::reading(&input).probe(&[("reject", "bad")]);
    let json = pipeline().call("run", &["--log-format", "json"]).failed(1, &[]).stderr;
    for line in json.lines() {
        let event: serde_json::Value = serde_json::from_str(line).unwrap();
        assert!(event["level"].is_string() && event["message"].is_string(), "{line}");
    }
    let plain = pipeline().call("run", &[]).failed(1, &["forged"]).stderr;
    assert!(!plain.contains("\n2027-01-01") && !plain.contains('\x1b'), "{plain}");
}
