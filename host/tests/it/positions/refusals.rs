//! Positions that are refused, with the cause, before the group is touched.

use crate::harness::*;

/// Two partitions hold offsets 17 to 42.
#[track_caller]
fn assert_refused(mistakes: &[(&[&str], &[&str])]) {
    let input = Kafka::shared().topic(2);
    input.write([timed(0, 0..43), timed(1, 0..43)].concat());
    (0..2).for_each(|partition| input.delete_records_before(partition, 17));
    let pipeline = Pipeline::reading(&input).set("source.timezone", "Europe/Berlin");
    let fill_in = |words: &[&str]| -> Vec<_> {
        words.iter().map(|word| word.replace("TOPIC", &input.name)).collect()
    };
    for (flags, facts) in mistakes {
        let facts = fill_in(facts);
        let facts: Vec<_> = facts.iter().map(String::as_str).collect();
        for command in ["run", "plan"] {
            let process = Process::spawn(pipeline.command(command, &[]).args(fill_in(flags)));
            assert_eq!(process.wait().failed(2, &facts).stdout, "");
        }
    }
    assert_eq!(input.commits(&pipeline.name), [None, None]);
}

#[test]
fn times_that_are_unclear_or_yet_to_come() {
    assert_refused(&[
        (&["--start", "2999-01-01"], &["future"]),
        (&["--start", "2026-03-29 02:30"], &["Europe/Berlin", "02:30"]),
        (&["--start", "2026-10-25 02:30"], &["Europe/Berlin", "02:30"]),
        (&["--start", "07/12/2026"], &["07/12/2026"]),
        (&["--start", "1783823400"], &["seconds", "1783823400000"]),
        (&["--start", "lastest"], &["lastest", "latest"]),
        (&["--start", "2026-07-12", "--timezone", "Mars/Olympus"], &["Mars/Olympus"]),
    ]);
}

#[test]
fn a_stop_before_the_start() {
    assert_refused(&[
        (&["--start", "2026-07-12", "--stop", "2026-07-11"], &["before"]),
        (&["--start", "1h ago", "--stop", "2h ago"], &["before"]),
        (&["--start", "TOPIC:0:30,TOPIC:1:30", "--stop", "TOPIC:0:35,TOPIC:1:25"], &["30", "25"]),
    ]);
}

#[test]
fn offsets_and_partitions_that_do_not_exist() {
    assert_refused(&[
        (&["--start", "TOPIC:0:16"], &["TOPIC", "16", "17", "43"]),
        (&["--start", "TOPIC:1:44"], &["TOPIC", "44", "17", "43"]),
        (&["--start", "TOPIC:7:20"], &["TOPIC", "7", "0", "1"]),
        (&["--start", "TOPIC:0:20,TOPIC:0:21"], &["TOPIC", "twice"]),
        (&["--start", "other:0:20"], &["other"]),
        (&["--stop", "TOPIC:0:20,TOPIC:1:44"], &["TOPIC", "44", "43"]),
        (&["--stop", "TOPIC:0:20"], &["TOPIC", "1"]),
    ]);
}
