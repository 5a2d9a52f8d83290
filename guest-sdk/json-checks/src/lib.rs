//! Holds the JSON view to `serde_json`. As a module, it does so on the sandbox's SIMD code.

mod edits;
mod generate;
mod reads;

use fastrand::Rng;
pub use generate::generate;
use serde_json::Value;
use wasmill_sdk::{
    json::{Parser, write},
    prelude::*,
    serde::de::IgnoredAny,
};

/// Panics if the view and `serde_json` disagree. Returns whether the text is JSON.
pub fn agree(parser: &mut Parser, text: &[u8], seed: u64) -> bool {
    check_writers(text, seed);
    reads::check_peek(parser, text);
    let view = parser.parse(text);
    assert_eq!(view.is_ok(), is_json(text), "{}: {view:?}", text.escape_ascii());
    // A `Value` cannot hold all of JSON: not 1e999, half a surrogate pair or very deep nesting.
    if let (Ok(view), Ok(mut value)) = (&view, serde_json::from_slice::<Value>(text)) {
        reads::check(*view, &value);
        edits::check(*view, &mut value, &mut Rng::with_seed(seed));
    }
    view.is_ok()
}

fn check_writers(text: &[u8], seed: u64) {
    let rng = &mut Rng::with_seed(seed);
    let plain = vec![b'x'; rng.u8(..40).into()];
    for string in [text, &plain, &[&plain, &text[..text.len().min(1)]].concat()] {
        let mut written = vec![b' '];
        let written = write::string(&mut written, string).ok().map(|()| written.split_off(1));
        assert_eq!(written, str::from_utf8(string).ok().map(|it| serde_json::to_vec(it).unwrap()));
    }
    let power = 10_i64.pow(rng.u32(..19));
    for number in [rng.i64(..) >> rng.u8(..64), power, power - 1, -power, i64::MIN] {
        let mut written = Vec::new();
        write::integer(&mut written, number);
        assert_eq!(written, number.to_string().as_bytes());
    }
}

fn is_json(text: &[u8]) -> bool {
    str::from_utf8(text).is_ok_and(|text| serde_json::from_str::<IgnoredAny>(text).is_ok())
}

/// Checks so many generated texts, and counts those that are JSON.
pub fn check_seeds(count: u64) -> usize {
    let mut parser = Parser::default();
    (0..count).filter(|&seed| agree(&mut parser, &generate(seed), seed)).count()
}

#[transform]
fn in_the_sandbox(count: u64, out: &mut Output) {
    out.value(check_seeds(count).to_string());
}
