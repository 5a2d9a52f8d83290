//! Every example gives the outputs that its folder promises.

use std::fs;

use serde_json::{Value, json};

use crate::harness::*;

#[test]
fn every_example_passes_a_bare_test() {
    let mut tested = 0;
    for entry in fs::read_dir(repository("examples")).unwrap() {
        let folder = entry.unwrap().path();
        let name = folder.file_name().unwrap().to_str().unwrap();
        if folder.is_dir() && name != "target" && !name.starts_with('.') {
            module(&format!("examples/{name}"));
            let test = Process::spawn(wasmill(["test"]).current_dir(&folder));
            test.wait().succeeded().said(&["the outputs match expected.jsonl"]);
            tested += 1;
        }
    }
    assert!(tested >= 7, "only {tested} examples were found");
}

/// Runs a module over `inputs`, and holds it to `expected`; both are lines of records as text.
#[track_caller]
pub fn check(folder: &str, args: &[&str], inputs: &[Value], expected: &[Value]) {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, lines(expected)).unwrap();
    let mut test = wasmill(["test", &module(folder), "--input", "-", "--expect"]);
    Process::feed(test.arg(file.path()).args(args), lines(inputs).as_bytes()).succeeded();
}

pub fn lines(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

/// Each case is an input and its one output or its error.
#[track_caller]
pub fn check_each(folder: &str, args: &[&str], cases: impl IntoIterator<Item = (Value, Value)>) {
    let (inputs, expected): (Vec<_>, Vec<_>) = cases.into_iter().unzip();
    check(folder, args, &inputs, &expected);
}

pub fn value(value: impl Into<Value>) -> Value {
    json!({ "value": value.into() })
}

pub fn error(part: &str) -> Value {
    json!({ "error": part })
}

#[test]
fn the_json_view_agrees_with_serde_json_on_the_sandboxs_simd_code() {
    let mut test = wasmill(["test", &module("guest-sdk/json-checks"), "--values", "-"]);
    let ended = Process::feed(test.args(["--format", "value", "--timeout", "80s"]), b"20000");
    let valid: usize = ended.succeeded().stdout.trim().parse().unwrap();
    assert!((10_000..16_000).contains(&valid), "{valid} of the texts were JSON");
}

#[test]
fn orders_rejects_what_it_cannot_total_or_mask() {
    let order = |email: &str, qty: Value| {
        value(
            json!({ "total": 0, "customer": { "email": email }, "items": [{ "qty": qty, "cents": 2 }] }),
        )
    };
    let mut cleaned = order("\"***@c", json!(-3));
    cleaned["value"]["total"] = json!(-6);
    let cases = [
        (order("nobody", json!(1)), error("has no @")),
        (order("a@b", json!(i64::MAX)), error("overflows")),
        (order("a@b", json!("1")), error("$.items[0].qty is a string")),
        (json!({ "value_base64": "Iv8i" }), error("invalid UTF-8 at byte 1")),
        (value(""), error("ends too soon")),
        (order("\"a@b\"@c", json!(-3)), cleaned),
    ];
    check_each("examples/orders", &[], cases);
}

#[test]
fn csv_takes_its_columns_from_a_first_row_as_people_save_it() {
    let row = || value(json!({ "name": "Zoë; \"Z\"", "n": 7 }));
    let cases = [
        (value("name;n\n\"Zoë; \"\"Z\"\"\";7"), row()),
        (value("\u{feff}n; name\r\n\r\n 7 ;\"Zoë; \"\"Z\"\"\"\r\n"), row()),
        (value("name;n\ngood;1\nshort"), error("row 3: expected 2 fields, found 1")),
        (value("name;n\n\"open;1"), error("row 2: a quote is never closed")),
        (value("name;n\nx;1.5"), error("row 2: column \"n\": not a 64-bit integer")),
        (value("n;n\n1;2"), error("two columns are named \"n\"")),
        (value("name\nx"), error("`types` names \"n\", which is not a column")),
        (json!({ "value_base64": "/w==" }), error("not UTF-8")),
        (
            value(format!("name;n\n{};", "x".repeat(5000))),
            value(json!({ "name": "x".repeat(5000), "n": null })),
        ),
    ];
    check_each(
        "examples/csv",
        &["--set", "delimiter=;", "--set", r#"types={"n":"integer"}"#],
        cases,
    );
}

#[test]
fn a_wrong_setting_stops_a_module_before_any_record() {
    for (folder, setting, facts) in [
        ("examples/csv", r#"types={"n":"int"}"#, ["`types`", "integer"]),
        ("examples/csv", "delimiter=é", ["`delimiter`", "ASCII"]),
        ("examples/avro", "keys=true", ["needs a schema registry", "--schemas"]),
    ] {
        let mut test = wasmill(["test", &module(folder), "--values", "-", "--set", setting]);
        Process::feed(&mut test, b"").failed(1, &facts);
    }
}
