//! Sends what the modules made towards its topics, or to stdout.

use std::{io::Write, ops::Range};

use wasmill_core::batch::{
    ANY_PARTITION, Batch, Blame, Destinations, Header, Outputs, Packer, Unfit, WORTH_SENDING_BYTES,
    dead_letter::Restored,
    kafka::{Record, WholeBatch},
    text::write_outputs,
};

use super::{Made, Task};
use crate::pipeline::{Error, Result, Setup, topology::Topology};

/// Source records for the modules.
#[derive(Clone, Copy)]
pub struct Input<'a> {
    pub batch: &'a Batch,
    /// Each record's offset in the partition that is read. A dead letter's is not its source's.
    pub offsets: &'a [i64],
    pub whole: &'a [WholeBatch],
}

impl<'a> Input<'a> {
    pub fn of_letters(letters: &'a Restored) -> Self {
        Self { batch: &letters.batch, offsets: &letters.letter_offsets, whole: &[] }
    }
}

pub struct Emitter<'a> {
    pub setup: &'a Setup,
    pub task: &'a Task,
    pub packer: &'a mut Packer,
    pub now_millis: i64,
    pub made: Made,
    topology: &'a Topology,
    provenance: Option<Provenance<'a>>,
    /// For each output of the call in hand.
    places: Vec<Place>,
}

#[derive(Clone, Copy, Default)]
struct Place {
    partition: i32,
    body_len: u32,
}

struct Provenance<'a> {
    program_hash: &'a str,
    digits: Vec<u8>,
}

impl Provenance<'_> {
    fn headers<'a>(&'a mut self, input: &'a Batch, source: usize) -> [Header<'a>; 4] {
        self.digits.clear();
        let _ = write!(self.digits, "{}", input.source.partition);
        let middle = self.digits.len();
        let _ = write!(self.digits, "{}", input.offsets[source]);
        let (partition, offset) = self.digits.split_at(middle);
        [
            (b"wasmill.source.topic", Some(input.source.topic.as_bytes())),
            (b"wasmill.source.partition", Some(partition)),
            (b"wasmill.source.offset", Some(offset)),
            (b"wasmill.modules", Some(self.program_hash.as_bytes())),
        ]
    }
}

/// Has `use_record` see an output as it is written.
#[inline(always)]
fn with_record<T>(
    provenance: &mut Option<Provenance>,
    (input, outputs, index): (&Batch, &Outputs, usize),
    use_record: impl FnOnce(Record) -> T,
) -> T {
    let headers;
    let mut record = Record::of(&outputs.records, index);
    if let Some(provenance) = provenance {
        headers = provenance.headers(input, outputs.sources[index] as usize);
        record.extra_headers = &headers;
    }
    use_record(record)
}

impl<'a> Emitter<'a> {
    pub fn new(
        setup: &'a Setup,
        topology: &'a Topology,
        packer: &'a mut Packer,
        program_hash: &'a str,
        task: &'a Task,
    ) -> Self {
        Self {
            setup,
            task,
            packer,
            now_millis: jiff::Timestamp::now().as_millisecond(),
            made: Made { bad_in_a_row: task.bad_in_a_row, ..Made::default() },
            topology,
            provenance: setup
                .config
                .sink
                .provenance
                .then(|| Provenance { program_hash, digits: Vec::new() }),
            places: Vec::new(),
        }
    }

    /// The memory that the outputs so far hold.
    pub fn held_bytes(&self) -> usize {
        self.packer.packed_bytes() + self.made.text.len()
    }

    pub fn destinations(&self, input: &Batch) -> Result<&'a Destinations> {
        let topic = &input.source.topic;
        self.topology.destinations(topic).ok_or_else(|| {
            Error::failed(format_args!(
                "a dead letter came from topic {topic:?}, which the pipeline no longer reads. Add it to the source"
            ))
        })
    }

    /// Finds each output's partition, and blames the sources of those that their topic would refuse.
    pub fn place(
        &mut self,
        input: &Batch,
        outputs: &Outputs,
        to: &Destinations,
    ) -> Vec<(usize, Blame)> {
        let (codec, now_millis) = (self.setup.config.sink.tuning.codec, self.now_millis);
        let mut blamed = Vec::new();
        self.places.clear();
        self.places.resize(outputs.len(), Place::default());
        for (index, place) in self.places.iter_mut().enumerate() {
            let Some(target) = &to.routes[usize::from(outputs.routes[index])] else { continue };
            let placed = with_record(&mut self.provenance, (input, outputs, index), |record| {
                let partition = match outputs.partitions[index] {
                    ANY_PARTITION => target.partition_for(record.key(), input.source.partition),
                    partition if partition < target.partitions => partition,
                    partition => {
                        return Err(Unfit::Partition { partition, count: target.partitions });
                    }
                };
                Ok(Place { partition, body_len: target.check(record, codec, now_millis)? as u32 })
            });
            match placed {
                Ok(placed) => *place = placed,
                Err(unfit) => blamed.push((
                    outputs.sources[index] as usize,
                    Blame::of_output(&target.topic, unfit),
                )),
            }
        }
        blamed
    }

    /// Emits all outputs, keeping the compressed bytes of each batch that the modules left whole.
    pub fn emit_all(&mut self, input: Input, outputs: &Outputs, to: &Destinations) {
        let unchanged =
            self.provenance.is_none() && outputs.records.shares_all(&input.batch.records);
        let mut next = 0;
        for whole in input
            .whole
            .iter()
            .filter(|whole| unchanged && whole.record_bytes >= WORTH_SENDING_BYTES)
        {
            let records = whole.records.clone();
            let (route, partition) =
                (outputs.routes[records.start], self.places[records.start].partition);
            let together = records
                .clone()
                .all(|i| outputs.routes[i] == route && self.places[i].partition == partition);
            let Some(target) = to.routes[usize::from(route)].as_ref().filter(|_| together) else {
                continue;
            };
            self.emit(input, outputs, to, next..records.start);
            next = records.start;
            let batch = whole.forward(&self.task.fetched);
            if self.packer.forward(target, partition, batch, &input.offsets[records.clone()]) {
                next = records.end;
                self.made.records_out += records.len() as u64;
                self.made.bytes_out +=
                    self.places[records].iter().map(|place| u64::from(place.body_len)).sum::<u64>();
            }
        }
        self.emit(input, outputs, to, next..outputs.len());
    }

    pub fn emit(
        &mut self,
        input: Input,
        outputs: &Outputs,
        to: &Destinations,
        range: Range<usize>,
    ) {
        self.made.records_out += range.len() as u64;
        let mut start = range.start;
        for run in outputs.routes[range].chunk_by(|a, b| a == b) {
            let range = start..start + run.len();
            start = range.end;
            let Some(target) = &to.routes[usize::from(run[0])] else {
                self.print(input.batch, outputs, range);
                continue;
            };
            for index in range {
                let Place { partition, body_len } = self.places[index];
                let offset = input.offsets[outputs.sources[index] as usize];
                self.made.bytes_out += u64::from(body_len);
                with_record(&mut self.provenance, (input.batch, outputs, index), |record| {
                    self.packer.push(target, partition, record, body_len as usize, offset);
                });
            }
        }
    }

    fn print(&mut self, input: &Batch, outputs: &Outputs, range: Range<usize>) {
        let Made { text, text_ends, bytes_out, .. } = &mut self.made;
        let before = text.len();
        if self.setup.limit.is_none() {
            write_outputs(self.setup.format, input, outputs, range, text);
        } else {
            for index in range {
                write_outputs(self.setup.format, input, outputs, index..index + 1, text);
                text_ends.push(text.len());
            }
        }
        *bytes_out += (text.len() - before) as u64;
    }
}
