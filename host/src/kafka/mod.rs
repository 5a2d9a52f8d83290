//! Kafka, on two planes: `control` for all that is rare and hard, `wire` for the records.

pub mod control;
mod error;
mod retry;
mod security;
pub mod wire;

pub use error::{Error, Result};
pub use retry::{Backoff, Retriable, retry};

/// Who a member is to its group's coordinator, which refuses the commits of an outdated one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MemberIdentity {
    pub member_id: String,
    pub generation: i32,
    pub instance_id: Option<String>,
}
