//! Streams Kafka record batches through WebAssembly modules.
//!
//! Imports point one way: `cli` -> `server` -> `pipeline` -> `kafka`, `sandbox`, `registry` -> `wasmill_core`.

pub mod cli;
mod kafka;
mod pipeline;
mod project;
pub mod registry;
pub mod sandbox;
mod server;
mod waiting;
