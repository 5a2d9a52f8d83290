//! A batch of outputs, and the source records that it came from.

use crate::{
    batch::kafka::{OpenBatch, SealedBatch},
    config::Codec,
};

/// One spell of reading one source partition. A partition that is taken up again gets a new one,
/// so that work from before can be told apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LaneId(pub u64);

/// A stretch in a lane's [`Ledger`](super::Ledger).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ticket {
    pub lane: LaneId,
    pub number: u64,
}

/// The source offsets of a run of outputs; never empty or decreasing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin {
    pub ticket: Ticket,
    pub offsets: Vec<i64>,
}

#[derive(Debug)]
pub enum Content {
    /// Small enough to be worth joining with its neighbours before it is compressed.
    Open(OpenBatch),
    Sealed(SealedBatch),
}

#[derive(Debug)]
pub struct Parcel {
    pub content: Content,
    /// One offset for each record, in order.
    pub origins: Vec<Origin>,
    /// The most that its topic takes in one batch.
    pub max_bytes: usize,
}

impl Parcel {
    pub fn count(&self) -> usize {
        match &self.content {
            Content::Open(batch) => batch.count(),
            Content::Sealed(batch) => batch.count(),
        }
    }

    /// The memory that it holds.
    pub fn byte_len(&self) -> usize {
        let records = match &self.content {
            Content::Open(batch) => batch.byte_len(),
            Content::Sealed(batch) => batch.byte_len(),
        };
        records + self.count() * size_of::<i64>()
    }

    /// Takes in `next` if both are open and fit in `batch_bytes` together.
    pub(super) fn absorb(&mut self, next: &mut Self, batch_bytes: usize) -> bool {
        let (Content::Open(batch), Content::Open(more)) = (&mut self.content, &next.content) else {
            return false;
        };
        let fits = batch.byte_len() + more.appended_len() <= batch_bytes.min(next.max_bytes);
        if fits {
            batch.append(more);
            self.origins.append(&mut next.origins);
        }
        fits
    }

    pub(super) fn seal(&mut self, codec: Codec) -> SealedBatch {
        let sealed = match &self.content {
            Content::Open(batch) => batch.seal(codec, self.max_bytes),
            Content::Sealed(batch) => return batch.clone(),
        };
        self.content = Content::Sealed(sealed.clone());
        sealed
    }

    /// Two sealed halves, which nothing joins again. It must hold two records or more.
    pub(super) fn halve(mut self, codec: Codec) -> [Self; 2] {
        let middle = self.count() / 2;
        let batches = self.seal(codec).reopen().split_at(middle);
        let mut halves = batches.map(|batch| Self {
            content: Content::Sealed(batch.seal(codec, self.max_bytes)),
            origins: Vec::new(),
            max_bytes: self.max_bytes,
        });
        let mut room = middle;
        for Origin { ticket, mut offsets } in self.origins {
            let rest = offsets.split_off(room.min(offsets.len()));
            room -= offsets.len();
            for (half, offsets) in halves.iter_mut().zip([offsets, rest]) {
                if !offsets.is_empty() {
                    half.origins.push(Origin { ticket, offsets });
                }
            }
        }
        halves
    }
}
