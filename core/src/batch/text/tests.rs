use proptest::{collection::vec, option, prelude::*};

use super::*;
use crate::{
    TopicPartition,
    batch::{Batch, Outputs},
};

fn bytes() -> impl Strategy<Value = Vec<u8>> {
    prop_oneof![vec(any::<u8>(), 0..6), "(?s).{0,6}".prop_map(String::into_bytes)]
}

fn value_of(line: &str) -> String {
    String::from_utf8(Line::parse(line.as_bytes()).unwrap().value().unwrap().into()).unwrap()
}

fn compare(expected: &str, actual: &str) -> Option<String> {
    let mut comparison = Comparison::new(expected.as_bytes(), false);
    comparison.feed(actual.as_bytes()).unwrap();
    comparison.finish().unwrap()
}

proptest! {
    #![proptest_config(crate::seeded(256))]

    #[test]
    fn what_is_written_reads_back(
        (offset, timestamp) in (0..=i64::MAX, prop_oneof![Just(-1), 0..=i64::MAX]),
        (key, value) in (option::of(bytes()), option::of(bytes())),
        headers in vec((bytes(), option::of(bytes())), 0..3),
    ) {
        let headers = || headers.iter().map(|(name, value)| (&name[..], value.as_deref()));
        let mut batch = Batch { offsets: vec![offset], ..Batch::new(TopicPartition::new("t", 2)) };
        batch.records.writer().push(timestamp, key.as_deref(), value.as_deref(), headers());
        let mut text = Vec::new();
        write_outputs(Format::Json, &batch, &Outputs::unchanged(&batch.records, 0..1), 0..1, &mut text);

        let mut reader = Reader::new(&text[..], Format::Json);
        let (_, line) = reader.next_line().unwrap().unwrap();
        prop_assert_eq!((line.topic.as_deref(), line.partition), (Some("t"), Some(2)));
        prop_assert_eq!((line.offset, line.timestamp), (Some(offset), Some(timestamp)));
        prop_assert_eq!((line.key(), line.value()), (key.as_deref(), value.as_deref()));
        prop_assert!(line.headers().eq(headers()));
        prop_assert!(reader.next_line().unwrap().is_none());
    }

    #[test]
    fn json_stands_for_its_compact_text(texts in vec(r#"[ \\"a\n]{0,5}"#, 0..4)) {
        let json = serde_json::json!({"texts": texts, "n": [1, null]});
        let spaced = serde_json::to_string_pretty(&json).unwrap().replace('\n', "\t");
        prop_assert_eq!(value_of(&format!(r#"{{"value": {spaced} }}"#)), json.to_string());
    }

    #[test]
    fn lines_pass_only_if_they_are_the_same(expected in vec(0..3, 0..130), edits in vec((0..130usize, option::of(0..3)), 0..3)) {
        let mut actual = expected.clone();
        for (at, entry) in edits {
            match entry {
                Some(entry) => actual.insert(at.min(actual.len()), entry),
                None => drop(actual.drain(at.min(actual.len())..(at + 1).min(actual.len()))),
            }
        }
        let text = |all: &[i32]| all.iter().map(|it| format!("{{\"key\":\"{it}\"}}\n")).collect::<String>();
        let report = compare(&text(&expected), &text(&actual));
        prop_assert_eq!(report.is_some_and(|report| !report.is_empty()), expected != actual);
    }
}

#[test]
fn numbers_and_the_order_of_keys_stay_as_typed() {
    let line = r#"{"value": {"z": 1.10, "a": 123456789012345678901234567890, "e": "\u0065"}}"#;
    assert_eq!(value_of(line), r#"{"z":1.10,"a":123456789012345678901234567890,"e":"\u0065"}"#);
}

#[test]
fn an_expected_line_checks_only_what_it_states() {
    let actual =
        r#"{"offset":1,"key":"","value":"{\"b\": 2, \"a\": 9007199254740993}","headers":[]}"#;
    let passes = |expected| compare(expected, actual).is_none();
    assert!(passes("{}") && passes(r#"{"value":{"a":9007199254740993,"b":2}}"#));
    for expected in [
        r#"{"value":{"a":9007199254740992,"b":2}}"#,
        r#"{"value":"{\"b\":2,\"a\":9007199254740993}"}"#,
        r#"{"value":null}"#,
        r#"{"key":null}"#,
        r#"{"offset":2}"#,
        r#"{"headers":[{"key":"h"}]}"#,
        r#"{"error":""}"#,
    ] {
        assert!(!passes(expected), "{expected}");
    }
}

#[test]
fn a_long_value_is_shown_where_it_differs() {
    let line = |middle| format!("{{\"value\":\"{0}{middle}{0}\"}}", "x".repeat(5000));
    let report = compare(&line("old"), &line("new\\u001b")).unwrap();
    assert!(
        report.contains("xoldx") && report.contains("xnew\\u{1b}x") && report.len() < 400,
        "{report}"
    );
}

#[test]
fn endless_and_utf_16_lines_are_refused() {
    let endless = std::io::BufReader::new(std::io::repeat(b'x'));
    assert!(Reader::new(endless, Format::Value).next_line().unwrap_err().reason.contains("64 MiB"));
    let wide = Reader::new(&b"\xFF\xFEa\0"[..], Format::Value).next_line().map(drop);
    assert!(wide.unwrap_err().reason.contains("UTF-16"));
}

#[test]
fn carriage_returns_alone_are_not_taken_for_one_long_record() {
    for format in [Format::Value, Format::Json] {
        let read = Reader::new(&b"{}\r{}\r"[..], format).next_line().map(drop);
        assert!(read.unwrap_err().reason.contains("carriage returns"));
        assert!(Reader::new(&b"{}\r"[..], format).next_line().is_ok());
    }
}

#[test]
fn every_short_run_of_escapes_reads_as_it_was_written() {
    let letters = ["", "a", "\"", "\\", "\n", "é"];
    for number in 0..letters.len().pow(4) {
        let nth = |place| letters[number / letters.len().pow(place) % letters.len()];
        let text: String = (0..4).map(nth).collect();
        let line = serde_json::json!({ "value": text }).to_string();
        assert_eq!(Line::parse(line.as_bytes()).unwrap().value(), Some(text.as_bytes()), "{line}");
    }
}
