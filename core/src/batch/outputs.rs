use std::{ops::Range, sync::Arc};

use super::{Column, Headers, Records};

/// The partition of an output whose module left the choice to the host.
pub const ANY_PARTITION: i32 = -1;

/// What a record weighs beyond its bytes, so that a limit on weight also limits their number.
pub const RECORD_WEIGHT: usize = 32;
/// The same for a header.
pub const HEADER_WEIGHT: usize = 16;

/// What modules made of a [`Batch`](super::Batch). Every column has the same length.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outputs {
    /// The index in the batch of each output's source record; never decreasing.
    pub sources: Vec<u32>,
    pub records: Records,
    /// Indexes into the pipeline's routes; 0 is the sink.
    pub routes: Vec<u16>,
    /// [`ANY_PARTITION`] or more. The topic may not have that many.
    pub partitions: Vec<i32>,
}

impl Outputs {
    /// A run of a batch's records as they are, bound for the sink.
    pub fn unchanged(records: &Records, range: Range<usize>) -> Self {
        let sources: Vec<u32> = (range.start as u32..range.end as u32).collect();
        Self {
            records: if range.len() == records.len() {
                records.clone()
            } else {
                records.select(&sources)
            },
            routes: vec![0; range.len()],
            partitions: vec![ANY_PARTITION; range.len()],
            sources,
        }
    }

    pub fn len(&self) -> usize {
        self.sources.len()
    }

    pub fn is_empty(&self) -> bool {
        self.sources.is_empty()
    }

    pub fn append(&mut self, more: Self) {
        if self.is_empty() {
            *self = more;
            return;
        }
        let mut records = self.records.writer();
        (0..more.len()).for_each(|index| records.push_from(&more.records, index));
        self.sources.extend(more.sources);
        self.routes.extend(more.routes);
        self.partitions.extend(more.partitions);
    }

    /// Drops the outputs of these sources, which are in increasing order.
    pub fn remove_sources(&mut self, sources: &[u32]) {
        if sources.iter().all(|&source| self.of_source(source).is_empty()) {
            return;
        }
        let kept: Vec<u32> = (0..self.len() as u32)
            .filter(|&index| sources.binary_search(&self.sources[index as usize]).is_err())
            .collect();
        *self = Self {
            sources: pick(&self.sources, &kept),
            records: self.records.select(&kept),
            routes: pick(&self.routes, &kept),
            partitions: pick(&self.partitions, &kept),
        };
    }

    /// Where one source's outputs lie.
    pub fn of_source(&self, source: u32) -> Range<usize> {
        self.sources.partition_point(|&other| other < source)
            ..self.sources.partition_point(|&other| other <= source)
    }
}

impl Records {
    /// About the memory that a run of records takes.
    pub fn weight(&self, range: Range<usize>) -> usize {
        let (_, headers) = self.headers.slice(range.clone());
        range.len() * RECORD_WEIGHT + headers.len() * HEADER_WEIGHT + self.byte_len_of(range)
    }

    /// The bytes of these records' keys, values and headers.
    pub fn byte_len_of(&self, range: Range<usize>) -> usize {
        let (_, headers) = self.headers.slice(range.clone());
        let bytes = |column: &Column, range: &Range<usize>| column.slice(range.clone()).1.len();
        bytes(&self.keys, &range)
            + bytes(&self.values, &range)
            + bytes(self.headers.names(), &headers)
            + bytes(self.headers.values(), &headers)
    }

    /// The longest front of `range` that weighs no more than `weight`, but one record at least.
    pub fn front_within(&self, range: Range<usize>, weight: usize) -> Range<usize> {
        let (mut fits, mut too_long) = (range.start + 1, range.end);
        if range.len() < 2 || self.weight(range.clone()) <= weight {
            return range;
        }
        while too_long - fits > 1 {
            let middle = fits.midpoint(too_long);
            if self.weight(range.start..middle) <= weight {
                fits = middle;
            } else {
                too_long = middle;
            }
        }
        range.start..fits
    }

    fn select(&self, indexes: &[u32]) -> Self {
        Self {
            timestamps: Arc::new(pick(&self.timestamps, indexes)),
            keys: Arc::new(select_entries(&self.keys, indexes)),
            values: Arc::new(select_entries(&self.values, indexes)),
            headers: Arc::new(select_headers(&self.headers, indexes)),
        }
    }
}

pub(super) fn pick<T: Copy>(all: &[T], indexes: &[u32]) -> Vec<T> {
    indexes.iter().map(|&index| all[index as usize]).collect()
}

/// Copies neighbouring entries in one go. They must come to less than 4 GiB.
pub(super) fn select_entries(column: &Column, indexes: &[u32]) -> Column {
    let lengths = pick(column.slice(0..column.len()).0, indexes);
    let mut bytes = Vec::with_capacity(total_bytes(&lengths));
    if bytes.capacity() > 0 {
        for run in indexes.chunk_by(|left, right| left + 1 == *right) {
            let first = run[0] as usize;
            bytes.extend_from_slice(column.slice(first..first + run.len()).1);
        }
    }
    Column::from_parts(lengths, bytes).expect("the lengths are those of the bytes")
}

pub(super) fn select_headers(headers: &Headers, indexes: &[u32]) -> Headers {
    let mut selected = Headers::default();
    indexes.iter().for_each(|&index| selected.push(headers.get(index as usize)));
    selected
}

/// The sum of the lengths that are not markers.
pub(super) fn total_bytes(lengths: &[i32]) -> usize {
    lengths.iter().map(|&length| length.max(0) as usize).sum()
}
