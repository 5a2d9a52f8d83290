//! What may be sent and committed when, as state machines that do no I/O.

mod ledger;
mod outbox;
mod parcel;
#[cfg(test)]
mod simulation;
mod stamp;

pub use ledger::Ledger;
pub use outbox::{Outbox, Reply, Report};
pub use parcel::{Content, LaneId, Origin, Parcel, Ticket};
pub use stamp::{Commit, Commits, NewerStamp, Stamp, TopicId, TopicRegister};

/// A place in a partition: the next offset to read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cursor {
    pub offset: i64,
    /// Of the offset before it, or -1. With it a broker can tell that the log was truncated.
    pub leader_epoch: i32,
}

impl Cursor {
    pub fn at(offset: i64) -> Self {
        Self { offset, leader_epoch: -1 }
    }
}
