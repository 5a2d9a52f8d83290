//! What a module answers to a batch, and the checks that make it safe to use.

use std::{ops::Range, sync::Arc};

use super::{
    Column, Headers, Outputs, Records,
    outputs::{HEADER_WEIGHT, RECORD_WEIGHT, pick, select_entries, select_headers, total_bytes},
};

/// In place of a length, a count of headers or a partition: as in the source record.
pub const AS_SOURCE: i32 = -2;

/// `outcome` in `wit/`, unchecked. Its indexes count from the first record offered.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    pub consumed: u32,
    pub sources: Vec<u32>,
    pub timestamps: Option<Vec<i64>>,
    pub keys: Option<RawColumn>,
    pub values: Option<RawColumn>,
    pub headers: Option<RawHeaders>,
    pub routes: Option<Vec<u16>>,
    pub partitions: Option<Vec<i32>>,
    pub rejections: Vec<Rejected>,
}

#[derive(Clone, Debug, Default)]
pub struct RawColumn {
    pub lengths: Vec<i32>,
    pub bytes: Vec<u8>,
}

#[derive(Clone, Debug, Default)]
pub struct RawHeaders {
    pub counts: Vec<i32>,
    pub names: RawColumn,
    pub values: RawColumn,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rejected {
    pub source: u32,
    pub message: String,
    pub stack_trace: Option<String>,
}

/// A checked outcome. Its sources are those of the input's records, so they index the batch.
#[derive(Debug)]
pub struct Accepted {
    pub consumed: usize,
    pub outputs: Outputs,
    /// Never decreasing. A source repeats if an earlier stage split it.
    pub rejections: Vec<Rejected>,
}

#[derive(Clone, Copy, Debug)]
pub struct Bounds {
    pub routes: usize,
    /// Of all outputs, as [`Records::weight`] counts it. Below 4 GiB.
    pub weight: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("`consumed` is {consumed}, but must be from 1 to {offered}")]
    Consumed { consumed: u32, offered: usize },
    #[error("`sources` must never decrease, and must stay below `consumed`")]
    Sources,
    #[error("`rejections` must increase, stay below `consumed` and be absent from `sources`")]
    Rejections,
    #[error("`{column}` has {found} entries where {wanted} are needed")]
    Count { column: &'static str, found: usize, wanted: usize },
    #[error("`{0}` holds a negative number that has no meaning there")]
    Negative(&'static str),
    #[error("the lengths of `{0}` do not add up to its bytes")]
    Bytes(&'static str),
    #[error("there is no route {0}")]
    Route(u16),
    #[error("its outputs are too large")]
    TooLarge,
}

impl Outcome {
    /// Checks this as the answer to `input[offered]`, and fills in what it takes from there.
    /// Nothing is built before the whole is known to fit the bounds.
    pub fn accept(
        mut self,
        input: &Outputs,
        offered: Range<usize>,
        bounds: Bounds,
    ) -> Result<Accepted, Refusal> {
        self.check_indexes(offered.len())?;
        self.check_columns(bounds.routes)?;
        self.sources.iter_mut().for_each(|source| *source += offered.start as u32);
        self.check_weight(&input.records, bounds.weight)?;
        for rejected in &mut self.rejections {
            rejected.source = input.sources[offered.start + rejected.source as usize];
        }

        let from = Sources::new(&self.sources, input.len());
        let Records { timestamps, keys, values, headers } = &input.records;
        let records = Records {
            timestamps: match self.timestamps {
                Some(own) => Arc::new(own),
                None => from.take(timestamps, |all, indexes| pick(all, indexes)),
            },
            keys: from.column(self.keys, keys),
            values: from.column(self.values, values),
            headers: from.headers(self.headers, headers),
        };
        let mut partitions = pick(&input.partitions, from.indexes);
        for (partition, own) in partitions.iter_mut().zip(self.partitions.unwrap_or_default()) {
            if own != AS_SOURCE {
                *partition = own;
            }
        }
        let outputs = Outputs {
            sources: pick(&input.sources, from.indexes),
            records,
            routes: self.routes.unwrap_or_else(|| pick(&input.routes, from.indexes)),
            partitions,
        };
        Ok(Accepted { consumed: self.consumed as usize, outputs, rejections: self.rejections })
    }

    fn check_indexes(&self, offered: usize) -> Result<(), Refusal> {
        let Self { consumed, sources, rejections, .. } = self;
        if !(1..=offered).contains(&(*consumed as usize)) {
            return Err(Refusal::Consumed { consumed: *consumed, offered });
        }
        if !sources.is_sorted() || sources.last().is_some_and(|last| last >= consumed) {
            return Err(Refusal::Sources);
        }
        let is_wrong = |rejected: &Rejected| {
            rejected.source >= *consumed || sources.binary_search(&rejected.source).is_ok()
        };
        if !rejections.is_sorted_by(|a, b| a.source < b.source) || rejections.iter().any(is_wrong) {
            return Err(Refusal::Rejections);
        }
        Ok(())
    }

    fn check_columns(&self, routes: usize) -> Result<(), Refusal> {
        let outputs = self.sources.len();
        if let Some(timestamps) = &self.timestamps {
            check_count("timestamps", timestamps.len(), outputs)?;
            if timestamps.iter().any(|&timestamp| timestamp < -1) {
                return Err(Refusal::Negative("timestamps"));
            }
        }
        for (name, column) in [("keys", &self.keys), ("values", &self.values)] {
            column.iter().try_for_each(|column| column.check(name, outputs, AS_SOURCE))?;
        }
        if let Some(RawHeaders { counts, names, values }) = &self.headers {
            check_numbers("headers.counts", counts, outputs, AS_SOURCE)?;
            names.check("headers.names", total_bytes(counts), 0)?;
            values.check("headers.values", total_bytes(counts), super::NULL)?;
        }
        if let Some(own) = &self.routes {
            check_count("routes", own.len(), outputs)?;
            if let Some(&route) = own.iter().max().filter(|&&route| usize::from(route) >= routes) {
                return Err(Refusal::Route(route));
            }
        }
        self.partitions
            .iter()
            .try_for_each(|own| check_numbers("partitions", own, outputs, AS_SOURCE))
    }

    fn check_weight(&self, input: &Records, limit: usize) -> Result<(), Refusal> {
        let size = |own: &Option<RawColumn>| own.as_ref().map_or(0, |own| own.bytes.len());
        let own = self.sources.len() * RECORD_WEIGHT
            + size(&self.keys)
            + size(&self.values)
            + self.headers.as_ref().map_or(0, |RawHeaders { names, values, .. }| {
                names.lengths.len() * HEADER_WEIGHT + names.bytes.len() + values.bytes.len()
            });
        // With no source taken twice, the whole input bounds what is taken from it.
        if self.sources.is_sorted_by(|a, b| a < b) && own + input.weight(0..input.len()) <= limit {
            return Ok(());
        }
        let entry = |column: &Column, index| column.get(index).map_or(0, <[u8]>::len);
        let taken = [
            self.taken(self.keys.as_ref().map(|own| &own.lengths), |at| entry(&input.keys, at)),
            self.taken(self.values.as_ref().map(|own| &own.lengths), |at| entry(&input.values, at)),
            self.taken(self.headers.as_ref().map(|own| &own.counts), |at| {
                input.weight(at..at + 1)
                    - (RECORD_WEIGHT + entry(&input.keys, at) + entry(&input.values, at))
            }),
        ];
        if own + taken.iter().sum::<usize>() > limit { Err(Refusal::TooLarge) } else { Ok(()) }
    }

    /// The weight that one column takes from the sources.
    fn taken(&self, markers: Option<&Vec<i32>>, weight_at: impl Fn(usize) -> usize) -> usize {
        (self.sources.iter().enumerate())
            .filter(|&(output, _)| markers.is_none_or(|markers| markers[output] == AS_SOURCE))
            .map(|(_, &source)| weight_at(source as usize))
            .sum()
    }
}

impl RawColumn {
    fn check(&self, name: &'static str, entries: usize, least: i32) -> Result<(), Refusal> {
        check_numbers(name, &self.lengths, entries, least)?;
        if total_bytes(&self.lengths) == self.bytes.len() {
            Ok(())
        } else {
            Err(Refusal::Bytes(name))
        }
    }

    /// Of a checked column. An entry that is as in the source comes out as null.
    fn entries(&self) -> impl Iterator<Item = Option<&[u8]>> {
        let mut rest = &self.bytes[..];
        self.lengths.iter().map(move |&length| rest.split_off(..usize::try_from(length).ok()?))
    }
}

fn check_count(column: &'static str, found: usize, wanted: usize) -> Result<(), Refusal> {
    if found == wanted { Ok(()) } else { Err(Refusal::Count { column, found, wanted }) }
}

fn check_numbers(name: &'static str, all: &[i32], count: usize, least: i32) -> Result<(), Refusal> {
    check_count(name, all.len(), count)?;
    if all.iter().copied().fold(0, i32::min) < least {
        Err(Refusal::Negative(name))
    } else {
        Ok(())
    }
}

/// The input record behind each output.
struct Sources<'a> {
    indexes: &'a [u32],
    /// Every input comes out once, so a column that is left alone can be shared.
    are_all: bool,
}

impl<'a> Sources<'a> {
    fn new(indexes: &'a [u32], inputs: usize) -> Self {
        Self { indexes, are_all: indexes.len() == inputs && indexes.is_sorted_by(|a, b| a < b) }
    }

    fn take<T>(&self, input: &Arc<T>, select: impl Fn(&T, &[u32]) -> T) -> Arc<T> {
        if self.are_all { input.clone() } else { Arc::new(select(input, self.indexes)) }
    }

    fn column(&self, own: Option<RawColumn>, input: &Arc<Column>) -> Arc<Column> {
        let Some(own) = own.filter(|own| changes_any(&own.lengths)) else {
            return self.take(input, select_entries);
        };
        if !own.lengths.contains(&AS_SOURCE) {
            return Arc::new(Column::from_parts(own.lengths, own.bytes).expect("it was checked"));
        }
        let mut merged = Column::default();
        for ((entry, &length), &source) in own.entries().zip(&own.lengths).zip(self.indexes) {
            merged.push(if length == AS_SOURCE { input.get(source as usize) } else { entry });
        }
        Arc::new(merged)
    }

    fn headers(&self, own: Option<RawHeaders>, input: &Arc<Headers>) -> Arc<Headers> {
        let Some(own) = own.filter(|own| changes_any(&own.counts)) else {
            return self.take(input, select_headers);
        };
        let mut pairs = own.names.entries().flatten().zip(own.values.entries());
        let mut merged = Headers::default();
        for (&count, &source) in own.counts.iter().zip(self.indexes) {
            match usize::try_from(count) {
                Ok(count) => merged.push(pairs.by_ref().take(count)),
                Err(_) if count == AS_SOURCE => merged.push(input.get(source as usize)),
                Err(_) => merged.push([]),
            }
        }
        Arc::new(merged)
    }
}

fn changes_any(markers: &[i32]) -> bool {
    markers.iter().any(|&marker| marker != AS_SOURCE)
}

#[cfg(test)]
mod tests;
