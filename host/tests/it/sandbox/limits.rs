//! Each limit stops the one record that passes it.

use super::{crafted::Crafted, *};

const QUICK: &[&str] = &["--timeout", "100ms"];

#[test]
fn time_runs_out_however_it_is_spent() {
    for order in ["spin", "spin-calling", "spin-reporting", "sleep 3600000", "doze", "poll"] {
        assert_blamed_alone(order, QUICK, &["ran out of time", "100ms", "--timeout"]);
    }
}

#[test]
fn a_hog_is_stopped_at_the_default_limit() {
    assert_blamed_alone("hog", &[], &["ran out of memory", "128 MiB", "--memory-limit"]);
}

#[test]
fn endless_recursion_runs_out_of_stack() {
    assert_blamed_alone("recurse", &[], &["ran out of stack", "1 MiB", "rogue::recurse"]);
}

#[test]
fn output_is_limited_in_bytes_in_number_and_in_what_it_takes_from_the_source() {
    let from_source = format!("copies 100000 {}", "x".repeat(30_000));
    for order in ["bytes 34000000", "copies 1100000", &from_source] {
        assert_blamed_alone(order, &[], &["too much output", "32 MiB"]);
    }
}

#[test]
fn output_below_the_limit_arrives() {
    let ended =
        try_values(&[&rogue(), "--memory-limit", "32MiB"], &["bytes 7000000", "copies 9999"]);
    assert!(ended.stdout == format!("{}\n{}", "x".repeat(7_000_000), "copies 9999\n".repeat(9999)));
}

#[test]
fn output_is_limited_for_a_source_across_stages() {
    let ended =
        try_values(&[&rogue(), &rogue(), "--memory-limit", "16MiB"], &["a", "copies 5000", "b"]);
    assert_eq!((&*ended.stdout, blamed(&ended)), ("a\nb\n", vec![1]));
    ended.said(&["too much output", "4 MiB"]);
}

#[test]
fn handles_are_limited() {
    assert_blamed_alone("handles", &[], &["too many handles", "1000"]);
}

#[test]
fn random_bytes_are_limited() {
    assert_blamed_alone("random 4000000000", &[], &["exceeds limit", "65536"]);
    assert_eq!(try_values(&[&rogue()], &["random 65536"]).stdout, "65536\n");
}

#[test]
fn a_large_batch_is_offered_in_slices_that_fit() {
    let values: Vec<_> = (0..200).map(|number| format!("{number:x>5000}")).collect();
    let ended = try_values(&[&rogue(), "--memory-limit", "1280KiB"], &values);
    assert!(ended.stdout.lines().eq(&values));
}

#[test]
fn an_init_that_fails_stops_everything_and_blames_no_record() {
    let cases = [
        ("err", "the module gives up"),
        ("panic", "told to panic"),
        ("exit", "exited with status 1"),
        ("hog", "ran out of memory"),
        ("spin", "ran out of time: the limit is 1s"),
        ("sleep 3600000", "ran out of time: the limit is 1s"),
    ];
    for (order, cause) in cases {
        let mut command = trying(&[&rogue(), "--set", &format!("init={order}")]);
        let ended = Process::feed(command.args(QUICK), b"a\n");
        assert_eq!((&*ended.stdout, blamed(&ended)), ("", vec![]));
        ended.failed(1, &["rogue.wasm", "could not start", cause]);
    }
}

#[test]
fn what_a_component_declares_is_limited_as_a_whole() {
    let instances = |module: &str, count| {
        format!("(core module $m {module}) {}", "(core instance (instantiate $m))".repeat(count))
    };
    let own_handles = r#"
        (type $r (resource (rep i32)))
        (core func $new (canon resource.new $r))
        (core module $m
            (import "" "new" (func $new (param i32) (result i32)))
            (func $start (loop (drop (call $new (i32.const 0))) (br 0)))
            (start $start))
        (core instance (instantiate $m (with "" (instance (export "new" (func $new))))))"#;
    let fill = "(memory.fill (i32.const 0) (i32.const 1) (i32.const 64000000))".repeat(3000);
    let cases = [
        (instances("(memory 1000)", 3), "ran out of memory"),
        (instances("(table 9000000 funcref)", 2), "ran out of memory"),
        (instances("(memory 1200) (table 9000000 funcref)", 1), "ran out of memory"),
        (instances("(memory 0)", 16), "memory count too high"),
        (instances("(table 0 funcref)", 101), "table count too high"),
        (instances("", 1000), "instance count too high"),
        (
            instances(&"(global (mut i32) (i32.const 0))".repeat(20_000), 300),
            "instance count too high",
        ),
        (instances("(func $start (loop (br 0))) (start $start)", 1), "ran out of time"),
        (
            instances(&format!("(memory 1000) (func $start {fill}) (start $start)"), 1),
            "ran out of time",
        ),
        (own_handles.into(), "handle"),
    ];
    for (inside, cause) in cases {
        let module = Crafted::around(&inside);
        Process::feed(trying(&[&module.path()]).args(QUICK), b"a\n")
            .failed(1, &["could not start", cause]);
    }
    let within = Crafted::around(&instances("(memory 100) (table 100000 funcref)", 15));
    Process::feed(&mut trying(&[&within.path()]), b"a\n").succeeded().said(&["1 in, 0 out, 0 bad"]);
}

#[test]
fn the_compiler_is_limited_in_time_and_memory() {
    // Every local is live across every block.
    let reads: String =
        (0..20_000).map(|local| format!("(call $use (local.get {local}))")).collect();
    let (locals, blocks) =
        (" i32".repeat(20_000), "(block (br_if 0 (local.get 0)))".repeat(50_000));
    let bomb = Crafted::around(&format!(
        "(core module (func $use (param i32)) (func (param i32) (local{locals}) {blocks} {reads}))"
    ));
    for (setting, value, cause) in [
        ("WASMILL_COMPILE_SECONDS", "1", "more than 1 s"),
        ("WASMILL_COMPILE_MIB", "300", "more than 300 MiB"),
        ("WASMILL_COMPILE_MIB", "lots", "whole number"),
    ] {
        let ended = Process::feed(trying(&[&bomb.path()]).env(setting, value), b"a\n");
        ended.failed(2, &["crafted.wasm", "cannot be compiled", cause, setting]);
    }
}
