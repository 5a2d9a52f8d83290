//! Holds the manual to the code.

use super::{SECRET, Setup};
use crate::config::{keys::SECTIONS, properties::catalog::ACCEPTED};

fn manual() -> String {
    let read =
        |page| std::fs::read_to_string(format!("{}/../docs/{page}", env!("CARGO_MANIFEST_DIR")));
    read("configuration.md").unwrap()
}

#[test]
fn it_lists_every_key_and_accepted_property() {
    let manual = manual();
    let keys = SECTIONS
        .iter()
        .flat_map(|(section, keys)| keys.iter().map(move |key| format!("{section}.{key}")));
    let properties =
        ACCEPTED.iter().flat_map(|(_, names)| names.iter().map(|name| name.to_string()));
    let missing = Vec::from_iter(
        keys.chain(properties).filter(|name| !manual.contains(&format!("`{name}`"))),
    );
    assert!(missing.is_empty(), "{missing:?}");
}

#[test]
fn its_example_loads() {
    let manual = manual();
    let example = manual.split("```toml").nth(1).unwrap().split("```").next().unwrap();
    let setup = Setup::of(example).file("clean.wasm", "").file("rates.csv", SECRET);
    assert_eq!(setup.load().stages[0].settings.len(), 2);
}
