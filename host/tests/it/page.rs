//! The web page in real Chromium. The browser's part is host/tests/page/walk.ts.

use std::process::Command;

use crate::harness::{
    Kafka, Process, Record, labels, module, repository, unique_name, wait_until, wasmill,
};

const OPERATOR_TOKEN: &str = "the-operator-token-of-the-page-test";
const MARKUP: &str = "<img src=x onerror=alert(1)><script>alert(2)</script>&amp;";

#[test]
fn an_operator_and_a_tenant_do_everything_in_the_browser() {
    let (kafka, tenant) = (Kafka::shared(), unique_name());
    let [input, output, dead, again] =
        ["in", "out", "dead", "again"].map(|name| kafka.absent_topic(&format!("{tenant}.{name}")));
    input.create(2, &[]);
    input.fill(0..5);
    input.write([Record::new(MARKUP).keyed(MARKUP)]);
    again.create(2, &[]);

    let mut serve = wasmill(["serve", "-b", &kafka.brokers, "--listen", "127.0.0.1:0"]);
    serve.args(["--fleet", &unique_name()]).env("WASMILL_ADMIN_TOKEN", OPERATOR_TOKEN);
    let mut server = Process::spawn(&mut serve);
    let mut walk = Command::new("node");
    walk.arg(repository("host/tests/page/walk.ts")).envs([
        ("WASMILL_SERVER", format!("http://{}", server.address()).as_str()),
        ("WASMILL_TOKEN", OPERATOR_TOKEN),
        ("TENANT", &tenant),
        ("MARKUP", MARKUP),
        ("MODULE", &module("host/tests/modules/probe")),
    ]);
    let mut walk = Process::spawn(&mut walk);
    // Each step logs a line, and gets the whole patience.
    while walk.is_running() {
        let logged = walk.log();
        wait_until("the browser's next step", || !walk.is_running() || walk.log() != logged);
    }
    walk.wait().succeeded();
    server.stop();

    assert_eq!(output.texts(), labels([(0, 0..5), (1, 0..5)]));
    assert_eq!(dead.texts(), [MARKUP]);
    assert_eq!(again.texts(), labels([(1, 2..5)]));
}
