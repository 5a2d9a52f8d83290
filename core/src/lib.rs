//! The parts of wasmill that need no broker, engine or runtime.
#![forbid(unsafe_code)]

pub mod batch;
pub mod config;
pub mod position;
mod spelling;
mod topic;

pub use topic::TopicPartition;
