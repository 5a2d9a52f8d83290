//! A transform for the tests, which does what its settings say. With none, it copies.

use std::{
    hint::black_box,
    thread,
    time::{Duration, Instant},
};

use wasmill_sdk::{prelude::*, serde_json};

/// Each `Option<Text>` applies to the records whose value holds that text.
#[settings]
#[derive(Default)]
#[serde(default)]
struct Settings {
    reject: Option<Text>,
    panic: Option<Text>,
    /// Never returns.
    hang: Option<Text>,
    /// Takes memory until there is none.
    hog: Option<Text>,
    drop: Option<Text>,
    /// Takes `delay_ms` over each.
    slow: Option<Text>,
    delay_ms: u64,
    /// Adds `grow_by` bytes that do not compress, to each such output.
    grow: Option<Text>,
    grow_by: usize,
    /// Rejects values that are not JSON.
    json: bool,
    /// Makes an output of each part between commas.
    split: bool,
    /// Added to each value.
    append: String,
    /// Makes `topic:partition:offset` the value.
    locate: bool,
    /// Makes each output's value its key.
    rekey: bool,
    /// Sets the header of this name to each output's value.
    header: Option<String>,
    /// Sends a value such as `eu:7` to the route `eu`.
    route: bool,
    partition: Option<i32>,
    timestamp: Option<i64>,
}

type Text = String;

fn holds(value: &[u8], text: &Option<Text>) -> bool {
    text.as_ref().is_some_and(|text| String::from_utf8_lossy(value).contains(text))
}

#[transform]
fn probe(value: &[u8], record: &Record, out: &mut Output, settings: &Settings) -> Result {
    misbehave(value, settings)?;
    if holds(value, &settings.drop) {
        return Ok(());
    }
    if settings.locate {
        let place = format!("{}:{}:{}", record.topic(), record.partition(), record.offset());
        return emit(place.as_bytes(), out, settings);
    }
    if !settings.split {
        return emit(value, out, settings);
    }
    value.split(|&byte| byte == b',').try_for_each(|part| emit(part, out, settings))
}

fn misbehave(value: &[u8], settings: &Settings) -> Result {
    ensure!(!holds(value, &settings.reject), "told to reject {}", String::from_utf8_lossy(value));
    assert!(!holds(value, &settings.panic), "told to panic");
    while holds(black_box(value), &settings.hang) {}
    while holds(black_box(value), &settings.hog) {
        black_box(Vec::<u8>::with_capacity(1 << 24)).leak();
    }
    if settings.json {
        serde_json::from_slice::<serde_json::Value>(value)?;
    }
    if holds(value, &settings.slow) {
        let until = Instant::now() + Duration::from_millis(settings.delay_ms);
        while let Some(left) = until.checked_duration_since(Instant::now()) {
            thread::sleep(left);
        }
    }
    Ok(())
}

fn emit(value: &[u8], out: &mut Output, settings: &Settings) -> Result {
    let mut extra = settings.append.clone().into_bytes();
    if holds(value, &settings.grow) {
        extra.extend(noise().take(settings.grow_by));
    }
    let mut output =
        if extra.is_empty() { out.value(value) } else { out.value([value, &extra].concat()) };
    if settings.rekey {
        output = output.key(value);
    }
    if let Some(name) = &settings.header {
        output = output.header(name, value);
    }
    if let Some(partition) = settings.partition {
        output = output.partition(partition);
    }
    if let Some(timestamp) = settings.timestamp {
        output = output.timestamp(timestamp);
    }
    if settings.route
        && let Some((route, _)) = str::from_utf8(value)?.split_once(':')
    {
        output.route(route)?;
    }
    Ok(())
}

fn noise() -> impl Iterator<Item = u8> {
    let next = |state: &u64| Some(state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1));
    std::iter::successors(Some(1), next).map(|state| (state >> 56) as u8)
}
