//! Sign-ins that end under a running pipeline. The BRIEF listener's sessions last 5 s, and the
//! broker closes any connection that is idle for 2 s.

use std::time::{Duration, Instant};

use super::{
    secured::{Copy, Secured, oauth, password},
    token_server::TokenServer,
};
use crate::harness::*;

pub fn short_sessions_idle_connections_and_a_quota_cause_no_error(secured: &Secured) {
    const QUOTA: usize = 20_000;
    let quota = format!("--add-config producer_byte_rate={QUOTA},consumer_byte_rate={QUOTA}");
    secured.administer(
        "org.apache.kafka.tools.ConfigCommand",
        &format!("--alter --user carol {quota}"),
    );
    let mut copy = secured.copy(&secured.address("BRIEF"), &password("PLAIN", "carol"));
    copy.pipeline = copy.pipeline.property("compression.type", "none");
    let mut process = copy.start();
    process.wait_for_records(&copy.output, 10);

    // Each round is throttled for longer than a connection may idle, and together they outlast
    // two sessions. Kafka lets ten seconds' worth pass before it throttles.
    let (began, mut count) = (Instant::now(), 10);
    while began.elapsed() < Duration::from_secs(11) {
        let seconds_worth = if count == 10 { 13 } else { 3 };
        let record = |number| Record::new(format!("{number:QUOTA$}"));
        // A batch each: a broker never serves one that is larger than the quota's whole window.
        (count..count + seconds_worth).for_each(|number| copy.input.write([record(number)]));
        count += seconds_worth;
        process.wait_for_records(&copy.output, count);
    }
    assert!(count < 60, "{count} seconds' worth passed, so nothing was throttled");
    let log = stop(process, &copy).stderr;
    assert!(!log.contains("ERROR"), "{log}");
}

pub fn tokens_are_renewed_and_an_outage_of_their_server_is_waited_out(secured: &Secured) {
    let server = TokenServer::start(&secured.folder, 4);
    let copy = secured.copy(&secured.address("BRIEF"), &oauth(&server));
    let mut process = copy.start();
    process.wait_for_records(&copy.output, 10);
    process.wait_until("the first tokens to expire", || server.issued() >= 8);
    copy.input.fill(10..20);
    process.wait_for_records(&copy.output, 20);

    server.set_down(true);
    process.wait_for_log("cannot renew the OAuth token");
    process.wait_for("a stall that names the token server", |process| {
        let log = process.log();
        let mut lines = log.lines().filter(|line| !line.contains("cannot renew"));
        lines.any(|line| line.contains("token server")).then_some(())
    });
    copy.input.fill(20..30);
    server.set_down(false);
    process.wait_for_records(&copy.output, 30);
    stop(process, &copy);
}

fn stop(mut process: Process, copy: &Copy) -> Ended {
    let end = [Some(copy.input.ends()[0])];
    process.wait_until("the last commit", || copy.input.commits(&copy.pipeline.name) == end);
    let ended = process.stop();
    copy.assert_done();
    ended
}
