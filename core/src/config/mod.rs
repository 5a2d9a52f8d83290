//! A pipeline file, flags and client properties, turned into one validated value.

mod chain;
mod client;
mod document;
mod error;
mod given;
mod grants;
mod hosted;
mod inputs;
mod keys;
mod load;
mod pipeline;
mod properties;
mod registry;
mod security;
mod source;
mod stages;
#[cfg(test)]
mod tests;
mod topics;

pub use chain::Chain;
pub use client::*;
pub use error::ConfigError;
pub use grants::Grants;
pub use hosted::{Host, Needs, Upload};
pub use inputs::*;
pub use pipeline::*;
pub use security::*;
