//! One suite, in `guest-sdk/conformance`, that holds all four SDKs to the same results.

use std::process::Command;

use serde_json::json;

use crate::harness::{Ended, Process, repository, wasmill};

/// Makes a test of each function for each language.
macro_rules! for_each_sdk {
    ($($test:ident),*) => {$(
        mod $test {
            #[test]
            fn rust() { super::$test("rust") }
            #[test]
            fn python() { super::$test("python") }
            #[test]
            fn js() { super::$test("js") }
            #[test]
            fn go() { super::$test("go") }
        }
    )*};
}
pub(crate) use for_each_sdk;

for_each_sdk!(
    gives_the_expected_results,
    names_a_missing_or_wrong_setting,
    returns_early_when_outputs_grow,
    draws_other_random_numbers_in_each_instance
);

fn test(language: &str, arguments: &[&str]) -> Command {
    let mut command = wasmill(["test"]);
    command.args(arguments).arg(format!("{language}/conformance.wasm"));
    command.current_dir(repository("guest-sdk/conformance"));
    command
}

fn try_case(language: &str, case: &str, value: &str, count: usize, flags: &[&str]) -> Ended {
    let line = json!({"headers": [{"key": "case", "value": case}], "value": value});
    let mut command = test(language, &["--input", "-", "--format", "value"]);
    Process::feed(command.args(flags), format!("{line}\n").repeat(count).as_bytes())
}

fn gives_the_expected_results(language: &str) {
    let ended = Process::spawn(&mut test(language, &["pipeline.toml"])).wait().succeeded();
    let place_of_the_crash = match language {
        "rust" => "lib.rs:",
        "python" => "File \"main.py\", line",
        "js" => "src/index.ts:",
        _ => "conformance/main.go:",
    };
    ended.said(&["the outputs match", "saw é😀", place_of_the_crash]);
}

fn names_a_missing_or_wrong_setting(language: &str) {
    try_case(language, "keep", "", 1, &[]).failed(1, &["settings", "label"]);
    let flags = ["--set", "label=a", "--set", "limit=many"];
    try_case(language, "keep", "", 1, &flags).failed(1, &["settings", "`limit`", "many"]);
}

fn returns_early_when_outputs_grow(language: &str) {
    let ended = try_case(language, "grow", "900000", 60, &["--set", "label=a"]).succeeded();
    assert!(ended.stdout.lines().map(str::len).eq([900_000; 60]));
    // All 60 at once would be 51 MiB, before any copy.
    assert!(module_memory_mib(&ended) < 50.0);
}

fn draws_other_random_numbers_in_each_instance(language: &str) {
    let draw = || try_case(language, "random", "", 1, &["--set", "label=a"]).succeeded().stdout;
    assert_ne!(draw(), draw());
}

#[test]
fn whatever_javascript_throws_rejects_only_the_record() {
    let flags = ["--set", "label=a", "--on-error", "skip"];
    try_case("js", "throw no error", "", 2, &flags).succeeded().said(&["2 in, 0 out, 2 bad"]);
}

/// The most memory that `wasmill test` says its module had.
pub fn module_memory_mib(ended: &Ended) -> f64 {
    let (before, _) = ended.stderr.split_once("MiB of memory").unwrap();
    before.trim_end().rsplit(' ').next().unwrap().parse().unwrap()
}
