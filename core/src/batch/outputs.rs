use super::Records;

/// The partition of an output whose module left the choice to the host.
pub const ANY_PARTITION: i32 = -1;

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
    pub fn len(&self) -> usize {
        self.sources.len()
    }

    pub fn is_empty(&self) -> bool {
        self.sources.is_empty()
    }
}
