//! Misbehaving modules and files. Most go through `wasmill test`, which runs the production chain.

mod blame;
mod cache;
mod console;
mod crafted;
mod files;
mod limits;
pub mod registry;
mod running;

use std::{
    io::{self, Write},
    process::Command,
};

use crate::harness::*;

/// Its source lists the orders that it takes.
fn rogue() -> String {
    module("host/tests/modules/rogue")
}

fn probe() -> String {
    module("host/tests/modules/probe")
}

/// `wasmill test` on values from stdin, printing values, and going on past bad records.
fn trying(args: &[&str]) -> Command {
    let mut command = wasmill(["test", "--values", "-", "--format", "value", "--on-error", "skip"]);
    command.args(args);
    command
}

/// Runs it to its end, within 1 GiB of data and 60 s of CPU time. Expects the host to stay under
/// 400 MiB and its log under 1 MiB.
#[track_caller]
fn try_values(args: &[&str], values: &[impl AsRef<str>]) -> Ended {
    const LAST: &str = "the last record";
    let inner = trying(args);
    let mut capped = Command::new("sh");
    capped.args(["-c", r#"ulimit -d 1048576 && ulimit -t 60 && exec "$@""#, "sh"]);
    capped.arg(inner.get_program()).args(inner.get_args());
    with_environment_of(&inner, &mut capped);
    let (stdin, mut feed) = io::pipe().unwrap();
    let mut process = Process::spawn(capped.stdin(stdin));
    drop(capped);
    let lines: Vec<&str> = values.iter().map(AsRef::as_ref).chain([LAST, ""]).collect();
    feed.write_all(lines.join("\n").as_bytes()).unwrap();

    // It stays alive, with its peak on record, until its input ends.
    let last = format!("{LAST}\n");
    process.wait_for(LAST, |process| process.stdout().ends_with(&last).then_some(()));
    let peak = process.peak_rss_mib();
    assert!(peak < 400, "the host took {peak} MiB");
    drop(feed);
    let mut ended = process.wait().succeeded();
    assert!(ended.stderr.len() < 1 << 20, "the log has {} bytes", ended.stderr.len());
    ended.stdout.truncate(ended.stdout.len() - last.len());
    ended
}

/// The offsets that the log calls bad.
fn blamed(ended: &Ended) -> Vec<usize> {
    let offset = |line: &str| line.split_once(" offset ")?.1.split_once(':')?.0.parse().ok();
    ended
        .stderr
        .lines()
        .filter(|line| line.contains("WARN bad record: "))
        .filter_map(offset)
        .collect()
}

/// Puts one order among 300 good records, and expects it alone to be bad, for these reasons.
#[track_caller]
fn assert_blamed_alone(order: &str, flags: &[&str], facts: &[&str]) -> Ended {
    let good: Vec<String> = (0..300).map(|number| format!("good-{number}")).collect();
    let mut values = good.clone();
    values.insert(201, order.into());
    let ended = try_values(&[&[&*rogue()], flags].concat(), &values);
    assert_eq!(ended.stdout.lines().collect::<Vec<_>>(), good);
    assert_eq!(blamed(&ended), [201]);
    ended.said(facts)
}
