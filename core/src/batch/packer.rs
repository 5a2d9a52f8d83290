//! Gathers the outputs of one job into batches for their partitions.

use std::mem;

use super::{
    Target,
    kafka::{OpenBatch, Record, SealedBatch},
};
use crate::{
    TopicPartition,
    config::ProduceTuning,
    progress::{Content, Origin, Parcel, Ticket},
};

/// A smaller batch is cheaper to join with others than to send on its own.
pub const WORTH_SENDING_BYTES: usize = 32 << 10;
/// All open batches are compressed once they hold this much together.
const MAX_OPEN_BYTES: usize = 1 << 20;
/// Emptied batches are kept for the next job, up to this much memory.
const MAX_SPARE_BYTES: usize = 3 << 20;

/// Reused from job to job, for its memory.
pub struct Packer {
    tuning: ProduceTuning,
    /// By target and partition: the place in `open`, plus one.
    places: Vec<Vec<u32>>,
    open: Vec<Slot>,
    open_bytes: usize,
    spare: Vec<OpenBatch>,
    packed: Vec<Packed>,
    packed_bytes: usize,
}

struct Slot {
    target_index: usize,
    partition: TopicPartition,
    max_bytes: usize,
    batch: OpenBatch,
    offsets: Vec<i64>,
}

struct Packed {
    partition: TopicPartition,
    max_bytes: usize,
    content: Content,
    offsets: Vec<i64>,
}

impl Packer {
    pub fn new(tuning: ProduceTuning) -> Self {
        let (places, open, spare, packed) = Default::default();
        Self { tuning, places, open, open_bytes: 0, spare, packed, packed_bytes: 0 }
    }

    /// The memory that the finished batches hold.
    pub fn packed_bytes(&self) -> usize {
        self.packed_bytes
    }

    /// Adds a record that [`Target::check`] has passed, made from the source record at `offset`.
    #[inline]
    pub fn push(
        &mut self,
        target: &Target,
        partition: i32,
        record: Record,
        body_len: usize,
        offset: i64,
    ) {
        let place = self.place(target, partition);
        let slot = &self.open[place];
        let most = self.tuning.batch_bytes.min(slot.max_bytes);
        if slot.batch.byte_len() + OpenBatch::MAX_RECORD_PREFIX + body_len > most {
            self.close(place);
        }
        let slot = &mut self.open[place];
        slot.batch.push(record, body_len);
        slot.offsets.push(offset);
        self.open_bytes += body_len + size_of::<i64>();
        if self.open_bytes >= MAX_OPEN_BYTES {
            self.close_all();
        }
    }

    /// Adds a batch as it is, if the settings and the topic allow that.
    pub fn forward(
        &mut self,
        target: &Target,
        partition: i32,
        batch: SealedBatch,
        offsets: &[i64],
    ) -> bool {
        let max_bytes = target.limits.max_bytes;
        let allowed = batch.codec() == self.tuning.codec
            && batch.byte_len() <= self.tuning.batch_bytes.min(max_bytes);
        if allowed {
            let place = self.place(target, partition);
            self.close(place);
            self.packed_bytes += batch.byte_len();
            let (partition, content) = (self.open[place].partition.clone(), Content::Sealed(batch));
            self.packed.push(Packed { partition, max_bytes, content, offsets: offsets.to_vec() });
        }
        allowed
    }

    /// Everything that was added, each partition's in order.
    pub fn finish(&mut self, ticket: Ticket) -> Vec<(TopicPartition, Parcel)> {
        self.close_all();
        self.packed_bytes = 0;
        let parcel = |Packed { partition, max_bytes, content, offsets }| {
            (partition, Parcel { content, origins: vec![Origin { ticket, offsets }], max_bytes })
        };
        self.packed.drain(..).map(parcel).collect()
    }

    #[inline]
    fn place(&mut self, target: &Target, partition: i32) -> usize {
        match self.places.get(target.index).and_then(|places| places.get(partition as usize)) {
            Some(&place @ 1..) => place as usize - 1,
            _ => self.open_slot(target, partition),
        }
    }

    fn open_slot(&mut self, target: &Target, partition: i32) -> usize {
        self.places.resize(self.places.len().max(target.index + 1), Vec::new());
        let places = &mut self.places[target.index];
        places.resize(places.len().max(target.partitions as usize), 0);
        self.open.push(Slot {
            target_index: target.index,
            partition: TopicPartition::new(target.topic.clone(), partition),
            max_bytes: target.limits.max_bytes,
            batch: self.spare.pop().unwrap_or_default(),
            offsets: Vec::new(),
        });
        places[partition as usize] = self.open.len() as u32;
        self.open.len() - 1
    }

    fn close(&mut self, place: usize) {
        let Slot { partition, max_bytes, batch, offsets, .. } = &mut self.open[place];
        if offsets.is_empty() {
            return;
        }
        self.open_bytes = self.open_bytes.saturating_sub(batch.byte_len());
        let (bytes, content) = if batch.byte_len() < WORTH_SENDING_BYTES {
            (batch.byte_len(), Content::Open(batch.clone()))
        } else {
            let sealed = batch.seal(self.tuning.codec, *max_bytes);
            (sealed.byte_len(), Content::Sealed(sealed))
        };
        batch.clear();
        self.packed_bytes += bytes + size_of_val(&offsets[..]);
        let (partition, offsets) = (partition.clone(), mem::take(offsets));
        self.packed.push(Packed { partition, max_bytes: *max_bytes, content, offsets });
    }

    fn close_all(&mut self) {
        for place in 0..self.open.len() {
            self.close(place);
        }
        self.open_bytes = 0;
        let mut spare_bytes: usize = self.spare.iter().map(OpenBatch::capacity).sum();
        for slot in self.open.drain(..) {
            self.places[slot.target_index][slot.partition.partition as usize] = 0;
            spare_bytes += slot.batch.capacity();
            if spare_bytes <= MAX_SPARE_BYTES {
                self.spare.push(slot.batch);
            }
        }
    }
}
