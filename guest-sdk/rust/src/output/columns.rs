//! Gathers a batch's outputs and rejections into an outcome.

use super::edits::{ColumnEdits, HeaderEdits, UNCHANGED};
use crate::{
    Error, Record,
    abi::{Batch, Outcome, types::Rejection},
};

/// About what the host spends on an output or a rejection, apart from its bytes.
const ENTRY_BYTES: usize = 32;

/// Numbers that were set, by output index, in order. The last for an index counts.
type Changes<T> = Vec<(usize, T)>;

#[derive(Default)]
pub struct Columns {
    pub(super) sources: Vec<u32>,
    pub(super) keys: ColumnEdits,
    pub(super) values: ColumnEdits,
    pub(super) headers: HeaderEdits,
    pub(super) timestamps: Changes<i64>,
    pub(super) routes: Changes<u16>,
    pub(super) partitions: Changes<i32>,
    rejections: Vec<Rejection>,
    /// Of rejections, and of what the host copies from a source that has several outputs.
    other_bytes: usize,
}

impl Columns {
    pub fn for_input(batch: &Batch) -> Self {
        Self {
            sources: Vec::with_capacity(batch.offsets.len()),
            keys: ColumnEdits::replacing(&batch.keys),
            values: ColumnEdits::replacing(&batch.values),
            ..Self::default()
        }
    }

    /// Leaves out what a source's first output takes over: that is no larger than the input, and
    /// counting it would cut short a batch that could pass whole.
    #[inline]
    pub fn size(&self) -> usize {
        self.keys.size() + self.values.size() + self.headers.size() + self.other_bytes
    }

    /// Adds an output and returns its index.
    #[inline]
    pub(super) fn add(&mut self, source: &Record, kept_bytes: usize) -> usize {
        if self.sources.last() == Some(&(source.index as u32)) {
            self.count_repeat(source, kept_bytes);
        }
        self.sources.push(source.index as u32);
        self.sources.len() - 1
    }

    fn count_repeat(&mut self, source: &Record, kept_bytes: usize) {
        let length = |bytes: Option<&[u8]>| bytes.map_or(0, <[u8]>::len);
        let headers = source.headers().map(|(name, value)| 8 + name.len() + length(value));
        let bytes = ENTRY_BYTES + kept_bytes + length(source.key()) + headers.sum::<usize>();
        self.other_bytes = self.other_bytes.saturating_add(bytes).min(usize::MAX / 4);
    }

    /// Takes back the outputs of `source`, which is the latest input.
    #[cold]
    pub fn reject(&mut self, source: u32, error: &Error) {
        let len = self.sources.partition_point(|&earlier| earlier < source);
        self.sources.truncate(len);
        self.keys.truncate(len);
        self.values.truncate(len);
        self.headers.truncate(len);
        truncate(&mut self.timestamps, len);
        truncate(&mut self.routes, len);
        truncate(&mut self.partitions, len);
        let message = format!("{error:#}");
        self.other_bytes += ENTRY_BYTES + message.len();
        self.rejections.push(Rejection { source, message, stack_trace: None });
    }

    pub fn finish(self, batch: &Batch, consumed: u32) -> Outcome {
        let sources = self.sources;
        Outcome {
            consumed,
            timestamps: changed(&self.timestamps, &sources, |source| batch.timestamps[source]),
            keys: self.keys.finish(sources.len()),
            values: self.values.finish(sources.len()),
            headers: self.headers.finish(sources.len()),
            routes: changed(&self.routes, &sources, |source| batch.routes[source]),
            partitions: changed(&self.partitions, &sources, |_| UNCHANGED),
            rejections: self.rejections,
            sources,
        }
    }
}

fn truncate<T>(changes: &mut Changes<T>, len: usize) {
    changes.truncate(changes.partition_point(|&(index, _)| index < len));
}

/// The whole column, unless every output has its source's number.
fn changed<T: Copy + PartialEq>(
    changes: &Changes<T>,
    sources: &[u32],
    of_source: impl Fn(usize) -> T,
) -> Option<Vec<T>> {
    let unchanged = |index: usize| of_source(sources[index] as usize);
    changes.iter().any(|&(index, number)| number != unchanged(index)).then(|| {
        let mut column: Vec<T> = (0..sources.len()).map(unchanged).collect();
        for &(index, number) in changes {
            column[index] = number;
        }
        column
    })
}
