//! A pipeline file, flags and client properties, turned into one validated value.

mod client;
mod pipeline;

pub use client::*;
pub use pipeline::*;
