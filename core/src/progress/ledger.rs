//! How far one source partition may be committed.

use std::collections::VecDeque;

use super::Cursor;

/// Stretches of a partition whose outputs are on their way, in order. Each keeps a `T` until it
/// and all before it are acknowledged.
#[derive(Debug)]
pub struct Ledger<T> {
    open: VecDeque<Stretch<T>>,
    /// The number of the first of `open`.
    first: u64,
    delivered: Cursor,
    /// The first offset whose outputs were given up on. No commit passes it.
    barrier: Option<i64>,
}

#[derive(Debug)]
struct Stretch<T> {
    end: Cursor,
    unsettled: usize,
    kept: T,
}

impl<T> Ledger<T> {
    pub fn new(start: Cursor) -> Self {
        Self { open: VecDeque::new(), first: 0, delivered: start, barrier: None }
    }

    /// The number that [`open`](Self::open) gives the next stretch.
    pub fn next_number(&self) -> u64 {
        self.first + self.open.len() as u64
    }

    /// Adds the stretch up to `end`, which made that many outputs.
    pub fn open(&mut self, end: Cursor, outputs: usize, kept: T) {
        self.open.push_back(Stretch { end, unsettled: outputs, kept });
        self.close_settled();
    }

    /// Adds outputs to a stretch that still waits for one, as a dead letter replaces an output.
    pub fn extend(&mut self, number: u64, outputs: usize) {
        self.open[(number - self.first) as usize].unsettled += outputs;
    }

    /// That many of a stretch's outputs need no more waiting for.
    pub fn settle(&mut self, number: u64, outputs: usize) {
        self.open[(number - self.first) as usize].unsettled -= outputs;
        self.close_settled();
    }

    /// An output of the record at `offset` will never be delivered. Call before settling it.
    pub fn bar(&mut self, offset: i64) {
        self.barrier = Some(self.barrier.map_or(offset, |barrier| barrier.min(offset)));
    }

    pub fn kept(&mut self, number: u64) -> &mut T {
        &mut self.open[(number - self.first) as usize].kept
    }

    pub fn is_settled(&self) -> bool {
        self.open.is_empty()
    }

    /// Every output of every record before this is acknowledged.
    pub fn committable(&self) -> Cursor {
        match self.barrier {
            Some(barrier) if barrier < self.delivered.offset => Cursor::at(barrier),
            _ => self.delivered,
        }
    }

    fn close_settled(&mut self) {
        while let Some(stretch) = self.open.pop_front_if(|stretch| stretch.unsettled == 0) {
            self.delivered = stretch.end;
            self.first += 1;
        }
    }
}
