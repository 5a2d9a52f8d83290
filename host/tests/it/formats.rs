//! The Avro and Protobuf modules, on bytes that Java's libraries wrote and on damaged ones.

use std::fs;

use openssl::base64;
use serde_json::{Value, json};

use crate::{
    examples::{check, check_each, error, lines, value},
    harness::*,
};

pub fn fixture(path: &str) -> String {
    repository(&format!("host/tests/formats/{path}")).display().to_string()
}

pub fn records(path: &str) -> Vec<Value> {
    let text = fs::read_to_string(fixture(path)).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

pub fn bytes(bytes: &[u8]) -> Value {
    json!({ "value_base64": base64::encode_block(bytes) })
}

pub fn bytes_of(record: &Value) -> Vec<u8> {
    base64::decode_block(record["value_base64"].as_str().unwrap()).unwrap()
}

pub fn framed(id: u8, payload: &[u8]) -> Value {
    bytes(&[&[0, 0, 0, 0, id], payload].concat())
}

#[track_caller]
fn decode(format: &str, args: &[&str], cases: impl IntoIterator<Item = (Value, Value)>) {
    let schemas = fixture(&format!("{format}/schemas"));
    check_each(&format!("examples/{format}"), &[&["--schemas", &schemas], args].concat(), cases);
}

/// With this schema as the subject's latest.
#[track_caller]
fn encode(id: u8, args: &[&str], cases: impl IntoIterator<Item = (Value, Value)>) {
    let schemas = tempfile::tempdir().unwrap();
    for file in fs::read_dir(fixture("avro/schemas")).unwrap().map(Result::unwrap) {
        let name = file.file_name().into_string().unwrap();
        let name = if name == format!("{id}.avsc") { format!("{id}.out.avsc") } else { name };
        fs::copy(file.path(), schemas.path().join(name)).unwrap();
    }
    let common = ["--schemas", schemas.path().to_str().unwrap(), "--set", "subject=out"];
    check_each("examples/json-to-avro", &[&common, args].concat(), cases);
}

#[test]
fn what_java_wrote_is_read_as_the_json_it_came_from() {
    for format in ["avro", "protobuf"] {
        let [inputs, expected] =
            ["input", "expected"].map(|file| records(&format!("{format}/{file}.jsonl")));
        let schemas = fixture(&format!("{format}/schemas"));
        check(&format!("examples/{format}"), &["--schemas", &schemas], &inputs, &expected);
    }
}

#[test]
fn the_serializer_writes_the_same_bytes_as_java() {
    // As text, which keeps the order of a map's keys.
    let plain = fs::read_to_string(fixture("avro/expected.jsonl")).unwrap();
    let plain = plain.lines().map(|line| {
        value(line.strip_prefix(r#"{"value":"#).unwrap().split_once(r#","headers":"#).unwrap().0)
    });
    let pairs = Vec::from_iter(plain.zip(records("avro/input.jsonl")));
    for id in [1, 2, 3, 4, 8] {
        let headers = json!([{ "key": "schema", "value": id.to_string() }]);
        let cases = pairs.iter().filter(|(_, java)| java["headers"] == headers);
        let cases =
            Vec::from_iter(cases.map(|(plain, java)| (plain.clone(), bytes(&bytes_of(java)))));
        assert!(!cases.is_empty());
        encode(id, &[], cases);
    }
}

#[test]
fn avro_cut_off_anywhere_is_rejected() {
    let mut cases = Vec::new();
    for whole in records("avro/input.jsonl").iter().map(bytes_of) {
        for len in 0..whole.len() {
            let cause = if len < 5 { "5-byte prefix" } else { "ends too soon" };
            cases.push((bytes(&whole[..len]), error(cause)));
        }
        cases.push((bytes(&whole), json!({ "key": null })));
    }
    decode("avro", &[], cases);
}

#[test]
fn damage_anywhere_gives_json_or_a_rejection_and_never_a_trap() {
    for format in ["avro", "protobuf"] {
        let mut inputs = Vec::new();
        for whole in records(&format!("{format}/input.jsonl")).iter().map(bytes_of) {
            for (at, byte) in (5..whole.len()).flat_map(|at| [0, 1, 0x7f, 0xff].map(|it| (at, it)))
            {
                inputs.push(bytes(&[&whole[..at], &[byte], &whole[at + 1..]].concat()));
            }
        }
        let mut test = wasmill(["test", &module(&format!("examples/{format}")), "--input", "-"]);
        test.args(["--schemas", &fixture(&format!("{format}/schemas"))]);
        test.args(["--on-error", "skip", "--format", "value"]);
        let ended = Process::feed(&mut test, lines(&inputs).as_bytes()).succeeded();
        assert!((1..inputs.len()).contains(&ended.json_lines().len()));
        assert!(!ended.stderr.contains("panicked") && !ended.stderr.contains("trap"));
    }
}

#[test]
fn bad_avro_is_rejected_alone_with_its_cause() {
    let huge = [0xfe, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0x01];
    let cases = [
        (value("{\"json\":1}"), error("magic byte")),
        (framed(99, b""), error("no schema with id 99")),
        (framed(7, &[0xfe, 0xff, 0xff, 0xff, 0x07]), error("ends too soon")),
        (framed(7, &huge), error("length is out of range")),
        (framed(7, &[1]), error("length is out of range")),
        (framed(7, &[0xff; 11]), error("more than 64 bits")),
        (framed(7, &[2, 0xff]), error("utf-8")),
        (framed(7, b"\x02ab"), error("left over")),
        (framed(8, &huge), error("nulls: it declares more items")),
        (framed(3, &[40]), error("value: the index of a union")),
        (framed(3, &[0, 2].repeat(100_000)), error("more than 200 deep")),
        (framed(7, b"\x04ok"), value("\"ok\"")),
    ];
    decode("avro", &[], cases);
}

#[test]
fn a_tombstone_gets_the_same_decoded_key_as_its_record() {
    let cases = [
        (
            json!({ "key": "\0\0\0\0\x07\x02k", "value": "\0\0\0\0\x07\x02v" }),
            json!({ "key": "\"k\"", "value": "\"v\"" }),
        ),
        (json!({ "key": "\0\0\0\0\x07\x02k" }), json!({ "key": "\"k\"", "value": null })),
        (json!({ "key": "plain text" }), error("the key: ")),
    ];
    decode("avro", &["--set", "keys=true"], cases);
}

#[test]
fn avro_is_read_despite_a_broken_default_and_times_can_stay_numbers() {
    let read = json!({ "count": 1, "raw": "", "price": "0.01", "at": { "day": 2 }, "note": null, "broken": "" });
    let case = (framed(9, &[2, 0, 2, 1, 4, 0, 0]), value(read));
    decode("avro", &["--set", "times_as_numbers=true"], [case]);
}

#[test]
fn the_serializer_fills_in_defaults_and_loses_nothing_silently() {
    let defaults = || framed(9, &[6, 2, 0xff, 2, 1, 2, 0, 0]);
    let with = |name: &str, field: Value| value(json!({ "broken": "", name: field }));
    let cases = [
        (with("note", Value::Null), defaults()),
        (with("price", json!(0.01)), defaults()),
        (value(json!({})), error("the default of \"broken\"")),
        (with("extra", json!(1)), error("no field \"extra\"")),
        (with("count", json!(1_i64 << 31)), error("$.count is a number, not a 32-bit integer")),
        (with("price", json!("0.001")), error("not a decimal(4, 2)")),
        (with("price", json!(100)), error("not a decimal(4, 2)")),
        (with("price", json!("1e999999999")), error("not a decimal")),
        (with("raw", json!("*")), error("not base64")),
        (
            with("at", json!({ "day": "2026-07-12T10:00" })),
            error("$.at.day is a string, not a date"),
        ),
        (with("note", json!(1)), error("$.note is a number, not a string")),
    ];
    encode(9, &[], cases);
    encode(9, &["--set", "ignore_unknown_fields=true"], [(with("extra", json!(1)), defaults())]);
    let deep = r#"{"next":"#.repeat(10_000) + "null" + &"}".repeat(10_000);
    encode(3, &[], [(value(deep), error("more than 200 deep"))]);
}

#[test]
fn bad_protobuf_is_rejected_alone_with_its_cause() {
    let cases = [
        (framed(1, b""), error("indexes are damaged")),
        (framed(1, &[1]), error("indexes are damaged")),
        (framed(1, &[2, 6]), error("no message at the payload's indexes")),
        (
            framed(1, &[0xfe, 0xff, 0xff, 0x7f, 0, 0, 0]),
            error("no message at the payload's indexes"),
        ),
        (framed(1, &[0, 0x32, 0xff, 0xff, 0xff, 0xff, 0x07]), error("test.Scalars of schema 1")),
        (framed(1, &[0, 0x32, 1, 0xff]), error("UTF-8")),
        (framed(4, &[4, 0, 2, 0x0a, 2, 0x10, 7]), value(json!({ "day": { "month": 7 } }))),
        (framed(4, b"\0\x0a\x06\x0a\x01k\x12\x01v"), value(json!({ "tags": { "k": "v" } }))),
    ];
    decode("protobuf", &[], cases);
}

#[test]
fn protobuf_copied_straight_from_its_bytes_reads_as_through_the_library() {
    // Field 1000, which no schema has, leaves a whole message to the library.
    const UNKNOWN_FIELD: &[u8] = &[0xc0, 0x3e, 1];
    let mut pairs = Vec::new();
    for whole in records("protobuf/input.jsonl").iter().map(bytes_of) {
        let (frame, payload) = whole.split_at(6 + usize::from(whole[5] / 2));
        let mut add = |parts: &[&[u8]]| {
            pairs.push([&[][..], UNKNOWN_FIELD].map(|it| [frame, it, &parts.concat()].concat()));
        };
        for at in 0..payload.len() {
            let (front, back) = payload.split_at(at);
            add(&[back, front]);
            add(&[payload, back]);
            for byte in [0, 1, 0x7f, 0xff, back[0] ^ 2, back[0] ^ 8, back[0] ^ 0x10] {
                add(&[front, &[byte], &back[1..]]);
            }
        }
    }
    for settings in [&[][..], &["--set", "proto_names=true", "--set", "longs_as_numbers=true"]] {
        let [straight, through_library] = [0, 1].map(|side| {
            let inputs = Vec::from_iter(pairs.iter().map(|pair| bytes(&pair[side])));
            let mut test = wasmill(["test", &module("examples/protobuf"), "--input", "-"]);
            test.args(["--schemas", &fixture("protobuf/schemas"), "--on-error", "skip"]);
            let ended = Process::feed(test.args(settings), lines(&inputs).as_bytes()).succeeded();
            Vec::from_iter(ended.json_lines().into_iter().map(|line| {
                let json: Value = serde_json::from_str(line["value"].as_str().unwrap()).unwrap();
                (line["offset"].clone(), json)
            }))
        });
        assert!(straight.len() > 500);
        for (straight, through_library) in straight.iter().zip(&through_library) {
            assert_eq!(straight, through_library);
        }
        assert_eq!(straight.len(), through_library.len());
    }
}

#[test]
fn protobuf_settings_change_the_json() {
    let settings = ["proto_names=true", "longs_as_numbers=true", "write_defaults=true"];
    let read = json!({
        "small": 0, "big": 0, "unsigned_big": u64::MAX, "ratio": 0.0, "flag": false, "text": "",
        "blob": "", "suit": "NONE", "packed": [],
    });
    let case = (framed(1, &[&[0, 0x19][..], &[0xff; 8]].concat()), value(read));
    decode("protobuf", settings.map(|setting| ["--set", setting]).as_flattened(), [case]);
}

#[test]
fn a_schema_of_another_format_is_named() {
    let args = ["--schemas", &fixture("protobuf/schemas")];
    check_each("examples/avro", &args, [(framed(1, b""), error("schema 1: it is PROTOBUF"))]);
}
