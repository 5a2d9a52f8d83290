//! How one output differs from its expected line, which holds it only to the fields that it states.

use std::fmt::Write;

use serde_json::Value;

use super::Line;

/// How much of two long texts is shown, and how much of that lies before their first difference.
const SHOWN_CHARS: usize = 160;
const LEAD_CHARS: usize = 60;

type Show = fn(&Line) -> String;

/// The fields that differ, each with how to show it.
fn differences(expected: &Line, actual: &Line) -> impl Iterator<Item = (&'static str, Show)> {
    fn holds<T: PartialEq>(stated: &Option<T>, actual: &Option<T>) -> bool {
        stated.is_none() || stated == actual
    }
    let error = match (&expected.error, &actual.error) {
        (Some(part), Some(message)) => message.contains(part),
        (part, message) => part == message,
    };
    // A bad record has no fields to compare but its place.
    let is_output = expected.error.is_none() && actual.error.is_none();
    let is_same_value = holds(&expected.value, &actual.value) || is_same_json(expected, actual);
    let route = Some(actual.route.clone().unwrap_or_default());
    let to_partition = actual.to_partition.or(Some(-1));
    let fields: [(_, _, Show); _] = [
        ("topic", holds(&expected.topic, &actual.topic), |line| json(&line.topic)),
        ("partition", holds(&expected.partition, &actual.partition), |line| json(line.partition)),
        ("offset", holds(&expected.offset, &actual.offset), |line| json(line.offset)),
        ("error", error, |line| line.error.as_ref().map_or("none".into(), json)),
        ("timestamp", !is_output || holds(&expected.timestamp, &actual.timestamp), |line| {
            json(line.timestamp.filter(|&timestamp| timestamp != -1))
        }),
        ("key", !is_output || holds(&expected.key, &actual.key), |line| bytes(line.key())),
        ("value", !is_output || is_same_value, |line| bytes(line.value())),
        ("headers", !is_output || holds(&expected.headers, &actual.headers), headers),
        ("route", !is_output || holds(&expected.route, &route), |line| json(&line.route)),
        ("to_partition", !is_output || holds(&expected.to_partition, &to_partition), |line| {
            json(line.to_partition)
        }),
    ];
    fields.into_iter().filter_map(|(name, holds, show)| (!holds).then_some((name, show)))
}

pub fn matches(expected: &Line, actual: &Line) -> bool {
    differences(expected, actual).next().is_none()
}

/// Two indented lines for each field that differs, each after a line end.
pub fn describe(expected: &Line, actual: &Line) -> String {
    let mut text = String::new();
    for (name, show) in differences(expected, actual) {
        let (expected, actual) = (show(expected), show(actual));
        let same = expected.chars().zip(actual.chars()).take_while(|(a, b)| a == b).count();
        let from = if same + LEAD_CHARS > SHOWN_CHARS { same - LEAD_CHARS } else { 0 };
        let (expected, actual) = (clip(&expected, from), clip(&actual, from));
        let _ = write!(text, "\n    - {name}: {expected}\n    + {name}: {actual}");
    }
    text
}

/// A part of `text` that fits a screen and holds no control codes.
pub fn clip(text: &str, from: usize) -> String {
    let mut clipped = String::from(if from > 0 { "…" } else { "" });
    let mut rest = text.chars().skip(from);
    for char in rest.by_ref().take(SHOWN_CHARS) {
        match char {
            '"' | '\'' | '\\' => clipped.push(char),
            _ => clipped.extend(char.escape_debug()),
        }
    }
    clipped.extend(rest.next().map(|_| '…'));
    clipped
}

/// A value that is written as JSON stands for that JSON however it is spaced or ordered.
fn is_same_json(expected: &Line, actual: &Line) -> bool {
    let parse = |line: &Line| serde_json::from_slice::<Value>(line.value()?).ok();
    expected.value_is_json && parse(expected).is_some_and(|json| Some(json) == parse(actual))
}

fn json(value: impl serde::Serialize) -> String {
    serde_json::to_string(&value).unwrap_or_default()
}

fn bytes(bytes: Option<&[u8]>) -> String {
    match bytes.map(|bytes| (bytes, str::from_utf8(bytes))) {
        None => "null".into(),
        Some((_, Ok(text))) if text.starts_with(['{', '[']) => text.into(),
        Some((_, Ok(text))) => format!("\"{text}\""),
        Some((bytes, Err(_))) => format!("b\"{}\"", bytes.escape_ascii()),
    }
}

fn headers(line: &Line) -> String {
    let header = |(name, value)| format!("{}={}", bytes(Some(name)), bytes(value));
    format!("[{}]", line.headers().map(header).collect::<Vec<_>>().join(", "))
}
