//! How many records to offer a module next, and which record to blame for a fault.
//!
//! A record is blamed only when it fails alone on a fresh instance. Each failed call is followed
//! by a shorter one, so the search ends whatever progress the module claims.

use std::{ops::Range, time::Duration};

/// How long a call should take, so that commits and shutdown go on under a slow module.
pub const CALL_TIME: Duration = Duration::from_millis(100);
/// How much work lies between two checkpoints: enough to hide their cost.
const STRIDE_TIME: Duration = Duration::from_millis(1);
const MAX_STRIDE: usize = 256;
/// About what a call costs before it does any work.
const CALL_OVERHEAD: Duration = Duration::from_micros(20);

#[derive(Debug)]
pub struct Pacer {
    /// The most records in one call.
    window: usize,
    stride: usize,
    search: Option<Search>,
}

#[derive(Debug)]
struct Search {
    suspects: Range<usize>,
    /// How many of them go in one call.
    part: usize,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Offer {
    pub records: Range<usize>,
    /// The answer to a checkpoint.
    pub stride: usize,
    /// The call settles blame, so its instance must have seen no record.
    pub needs_fresh_instance: bool,
}

#[derive(Debug)]
pub struct Failure {
    pub offered: Range<usize>,
    /// The last checkpoint before the module was stopped, counted from the first record offered.
    pub checkpoint: Option<usize>,
    pub on_fresh_instance: bool,
    /// Of the call and of the instance that it spoiled.
    pub cost: Duration,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The one record offered is bad.
    Blame,
    Retry,
}

impl Default for Pacer {
    fn default() -> Self {
        Self { window: usize::MAX, stride: 1, search: None }
    }
}

impl Pacer {
    /// Forgets the suspects, whose indexes mean nothing in the next input.
    pub fn begin(&mut self) {
        self.search = None;
    }

    /// A front of `waiting`, which is not empty.
    pub fn offer(&mut self, waiting: Range<usize>) -> Offer {
        self.search.take_if(|search| search.suspects.end <= waiting.start);
        let (most, needs_fresh_instance) = match &self.search {
            None => (usize::MAX, false),
            Some(Search { suspects, .. }) if waiting.start < suspects.start => {
                (suspects.start - waiting.start, false)
            }
            Some(Search { suspects, part }) => {
                ((suspects.end - waiting.start).min(*part), suspects.len() == 1)
            }
        };
        let len = waiting.len().min(most).min(self.window);
        Offer {
            records: waiting.start..waiting.start + len,
            stride: self.stride,
            needs_fresh_instance,
        }
    }

    pub fn handle_success(&mut self, offered: usize, consumed: usize, cost: Duration) {
        // Copying in far more than a module takes would make its work quadratic.
        let grown = if consumed < offered { 2 * consumed } else { self.window.max(2 * consumed) };
        self.window = grown.min(records_in(CALL_TIME, consumed, cost));
        self.stride = records_in(STRIDE_TIME, consumed, cost).min(MAX_STRIDE);
    }

    pub fn handle_failure(&mut self, failure: Failure) -> Verdict {
        let Failure { offered, checkpoint, on_fresh_instance, cost } = failure;
        if offered.len() == 1 && on_fresh_instance {
            // Bad records come in runs, and one that goes first and alone costs a single call.
            (self.window, self.search) = (1, None);
            return Verdict::Blame;
        }
        // A checkpoint that has misled once is not believed again.
        let suspects = match checkpoint.filter(|&at| self.search.is_none() && at < offered.len()) {
            Some(at) => offered.start + at..offered.end.min(offered.start + at + self.stride),
            None => offered,
        };
        // The dearer a failure, the more cheap calls are worth making to avoid the next.
        let parts = (cost.as_nanos() / CALL_OVERHEAD.as_nanos()).max(2) as usize;
        self.search = Some(Search { part: suspects.len().div_ceil(parts), suspects });
        Verdict::Retry
    }
}

/// How many records fit in `time` when `records` took `cost`; one at least.
pub fn records_in(time: Duration, records: usize, cost: Duration) -> usize {
    let fit = time.as_nanos() * records as u128 / cost.as_nanos().max(1);
    usize::try_from(fit).unwrap_or(usize::MAX).max(1)
}

#[cfg(test)]
mod tests;
