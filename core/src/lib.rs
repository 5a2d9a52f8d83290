//! The parts of wasmill that need no broker, engine or runtime.
#![forbid(unsafe_code)]

pub mod batch;
pub mod config;
pub mod position;
pub mod progress;
mod spelling;
mod topic;

pub use topic::TopicPartition;

/// Property tests that try the same cases every time.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(0x5eed);
    proptest::test_runner::Config {
        cases,
        rng_seed,
        failure_persistence: None,
        ..Default::default()
    }
}
