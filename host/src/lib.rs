//! Streams Kafka record batches through WebAssembly modules.
//!
//! Imports point one way: `cli` -> `pipeline` -> `kafka`, `sandbox`, `registry` -> `wasmill_core`.

pub mod cli;
pub mod registry;
pub mod sandbox;
