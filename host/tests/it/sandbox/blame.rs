//! A fault is the fault of one record, or of none.

use super::*;

#[test]
fn a_panic_shows_its_message_and_a_backtrace_with_names() {
    assert_blamed_alone("panic", &[], &["rogue.wasm", "told to panic", "!rogue::panic_here"]);
}

#[test]
fn an_exit_ends_only_the_instance() {
    assert_blamed_alone("exit", &[], &["exited with status 1"]);
}

#[test]
fn an_outcome_that_fails_the_checks_is_a_bad_record() {
    for (order, field) in [
        ("consume-nothing", "`consumed`"),
        ("stray-source", "`sources`"),
        ("stray-bytes", "`values`"),
    ] {
        assert_blamed_alone(order, &[], &["wrong outcome", field]);
    }
}

#[test]
fn false_progress_moves_no_blame() {
    for order in ["lie 0", "lie 7", "lie 299", "lie 4000000000"] {
        assert_blamed_alone(order, &[], &["told to panic"]);
    }
}

#[test]
fn scattered_faults_are_each_found_with_and_without_an_sdk() {
    let mut random = fastrand::Rng::with_seed(6);
    let is_bad =
        |at: usize| at == 0 || at == 9999 || (500..505).contains(&at) || random.usize(..250) == 0;
    let bad: Vec<usize> =
        (0..10_000).map(is_bad).enumerate().filter_map(|(at, bad)| bad.then_some(at)).collect();
    let value = |at| if bad.contains(&at) { "panic".into() } else { format!("{at}") };
    let values: Vec<String> = (0..10_000).map(value).collect();
    for args in [&[&*rogue()][..], &[&probe(), "--set", "panic=panic"]] {
        let ended = try_values(args, &values);
        assert_eq!(blamed(&ended), bad);
        assert!(ended.stdout.lines().eq(values.iter().filter(|value| *value != "panic")));
    }
}

#[test]
fn a_slow_leak_blames_no_record() {
    let values = vec!["leak 100000"; 1000];
    let ended = try_values(&[&rogue(), "--memory-limit", "8MiB"], &values);
    assert_eq!((ended.stdout.lines().count(), blamed(&ended)), (1000, vec![]));
}

#[test]
fn records_that_are_too_slow_only_together_are_not_blamed() {
    let ended = try_values(&[&rogue(), "--timeout", "300ms"], &["sleep 40"; 20]);
    assert_eq!((ended.stdout.lines().count(), blamed(&ended)), (20, vec![]));
}

#[test]
fn a_host_that_is_denied_the_processor_blames_no_record() {
    // `count` shows that the instance was never replaced, so no call was even suspected.
    let input = "count\nstdout 1\nsleep 100\nsleep 100\ncount\n";
    let (stdin, mut feed) = io::pipe().unwrap();
    let mut process = Process::spawn(trying(&[&rogue(), "--timeout", "600ms"]).stdin(stdin));
    feed.write_all(input.as_bytes()).unwrap();
    drop(feed);
    process.wait_for_log("forged");
    process.signal(Signal::STOP);
    // The pause is the test's subject: it outlasts the timeout.
    std::thread::sleep(std::time::Duration::from_secs(1));
    process.signal(Signal::CONT);
    let ended = process.wait().succeeded();
    assert_eq!(ended.stdout, "0\nstdout 1\nsleep 100\nsleep 100\n1\n");
    assert_eq!(ended.stderr.matches("forged").count(), 1);
}

#[test]
fn a_source_that_a_later_stage_rejects_has_no_outputs_at_all() {
    let values = ["a,b", "c,panic,d", "e,reject", "early,f", "g,h", "exit,panic"];
    let ended =
        try_values(&[&probe(), &rogue(), "--set", "split=true", "--set", "reject=early"], &values);
    assert_eq!((&*ended.stdout, blamed(&ended)), ("a\nb\ng\nh\n", vec![1, 2, 3, 5]));
    ended.said(&[
        "rogue.wasm, topic test partition 0 offset 1",
        "probe.wasm, topic test partition 0 offset 3",
    ]);
}

#[test]
fn a_later_stage_that_stops_early_loses_and_repeats_nothing() {
    // The second stage makes 2 MB of each pair, so it runs out of room every few records.
    let value =
        |at: usize| if at % 7 == 3 { "early".into() } else { format!("{at},bytes 2000000") };
    let values: Vec<String> = (0..30).map(value).collect();
    let ended =
        try_values(&[&probe(), &rogue(), "--set", "split=true", "--set", "reject=early"], &values);
    assert_eq!(blamed(&ended), [3, 10, 17, 24]);
    let wanted =
        (0..30).filter(|at| at % 7 != 3).flat_map(|at| [at.to_string(), "x".repeat(2_000_000)]);
    assert!(ended.stdout.lines().eq(wanted));
}

#[test]
fn an_err_from_apply_stops_everything_and_blames_no_record() {
    let ended = Process::feed(&mut trying(&[&rogue()]), b"a\nerr\nb\n");
    assert_eq!(blamed(&ended), [0; 0]);
    ended.failed(1, &["rogue.wasm", "the module gives up"]);
}
