//! Components that no compiler would make.

use std::fs;

use tempfile::TempDir;
use wit_component::{ComponentEncoder, StringEncoding, embed_component_metadata};
use wit_parser::Resolve;

use crate::harness::repository;

/// Answers every batch with: one record consumed, no outputs.
const DROPS_ALL: &str = r#"(module
    (memory (export "memory") 2)
    (data (i32.const 516) "\01")
    (func (export "cabi_realloc") (param i32 i32 i32 i32) (result i32) (i32.const 1024))
    (func (export "wasmill:module/transform@0.1.0#init") (param i32 i32) (result i32) (i32.const 256))
    (func (export "wasmill:module/transform@0.1.0#apply") (param i32) (result i32) (i32.const 512)))"#;

/// A file that lasts as long as this does.
pub struct Crafted(TempDir);

impl Crafted {
    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        let crafted = Self(TempDir::new().unwrap());
        fs::write(crafted.path(), bytes).unwrap();
        crafted
    }

    pub fn from_text(text: &str) -> Self {
        Self::of(wat::parse_str(text).unwrap())
    }

    /// A sound transform that also instantiates a component with this text inside.
    pub fn around(inside: &str) -> Self {
        let inner = wat::parse_str(format!("(component {inside})")).unwrap();
        let length = (0..5)
            .map(|nth| (inner.len() >> (7 * nth)) as u8 & 0x7F | if nth < 4 { 0x80 } else { 0 });
        let mut bytes = transform(str::to_owned);
        // A component section, then an instance section. Component 0 wraps the exports.
        bytes.push(4);
        bytes.extend(length.chain(inner.iter().copied()));
        bytes.extend([5, 4, 1, 0, 1, 0]);
        Self::of(bytes)
    }

    pub fn path(&self) -> String {
        self.0.path().join("crafted.wasm").display().to_string()
    }
}

/// A transform that drops every record, after `edit` has been applied to it and to `wit/`.
pub fn transform(edit: impl Fn(&str) -> String) -> Vec<u8> {
    let wit = fs::read_to_string(repository("wit/wasmill.wit")).unwrap();
    let mut core = wat::parse_str(edit(DROPS_ALL)).unwrap();
    let mut resolve = Resolve::default();
    let package = resolve.push_str("wasmill.wit", &edit(&wit)).unwrap();
    let world = resolve.select_world(&[package], Some("transform-module")).unwrap();
    embed_component_metadata(&mut core, &resolve, world, StringEncoding::UTF8, false).unwrap();
    ComponentEncoder::default().module(&core).unwrap().encode().unwrap()
}
