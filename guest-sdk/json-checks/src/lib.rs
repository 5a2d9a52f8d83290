//! Holds the JSON view to `serde_json`. As a module, it does so on the sandbox's SIMD code.

mod edits;
mod generate;
mod reads;

use fastrand::Rng;
pub use generate::generate;
use serde_json::Value;
use wasmill_sdk::{json::Parser, prelude::*, serde::de::IgnoredAny};

/// Panics if the view and `serde_json` disagree. Returns whether the text is JSON.
pub fn agree(parser: &mut Parser, text: &[u8], seed: u64) -> bool {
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
