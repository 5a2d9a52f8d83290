//! Schemas from the pipeline's registry.
//!
//! Each look-up copies the schema's text, so keep what you make of it in a [`Cache`].

mod cache;

use anyhow::{Context, ensure};
pub use cache::{Cache, Compiled};

pub use crate::abi::schemas::{Reference, Schema};
use crate::{Result, abi::schemas as registry};

fn require() -> Result {
    ensure!(
        registry::configured(),
        "this module needs a schema registry: set --schema-registry, or --schemas for a test"
    );
    Ok(())
}

/// The schema with this id.
pub fn by_id(id: u32) -> Result<Schema> {
    require()?;
    registry::by_id(id).with_context(|| format!("the registry has no schema with id {id}"))
}

/// The subject's latest schema.
pub fn latest(subject: &str) -> Result<Schema> {
    require()?;
    registry::by_subject(subject, None)
        .with_context(|| format!("the registry has no subject {subject:?}"))
}

/// One version of a subject, as a [`Reference`] names it.
pub fn by_version(subject: &str, version: u32) -> Result<Schema> {
    require()?;
    registry::by_subject(subject, Some(version))
        .with_context(|| format!("the registry has no version {version} of subject {subject:?}"))
}

/// Splits a value in the registry's wire format into its schema id and its payload.
#[inline]
pub fn unframe(value: &[u8]) -> Result<(u32, &[u8])> {
    let (&[magic, id @ ..], payload) = value
        .split_first_chunk::<5>()
        .context("the value is shorter than the registry's 5-byte prefix")?;
    ensure!(magic == 0, "the value begins with {magic:#04x}, not the registry's magic byte 0x00");
    Ok((u32::from_be_bytes(id), payload))
}

/// The prefix that the registry's wire format puts before a payload.
#[inline]
pub fn frame(id: u32) -> [u8; 5] {
    let [a, b, c, d] = id.to_be_bytes();
    [0, a, b, c, d]
}
