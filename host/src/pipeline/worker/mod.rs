//! The work on records, done on the sandbox's pool: decode, run the modules, encode.

mod emit;
mod verdict;

use std::{
    collections::BTreeMap,
    ops::Range,
    sync::Arc,
    time::{Duration, Instant},
};

use wasmill_core::{
    TopicPartition,
    batch::{
        Batch, Blame, Packer,
        dead_letter::restore,
        kafka::{Chunk, Decoder},
    },
    progress::{Parcel, Ticket},
};

use self::emit::{Emitter, Input};
use super::{Context, Error, Result, topology::Topology};
use crate::{
    kafka::wire::Fetched,
    sandbox::{Chain, Program},
};

/// A task ends early after this long or this much output, so that commits go on and memory is bounded.
const TASK_TIME: Duration = Duration::from_millis(100);
const TASK_OUTPUT_BYTES: usize = 1 << 20;
/// A larger buffer for decompressed records is given back after use.
const KEPT_SCRATCH_BYTES: usize = 4 << 20;

/// Records of one partition to work on.
pub struct Task {
    pub ticket: Ticket,
    pub partition: TopicPartition,
    pub fetched: Arc<Fetched>,
    pub range: Range<i64>,
    pub bad_in_a_row: u64,
    /// Records whose outputs a broker has refused, by offset.
    pub condemned: BTreeMap<i64, Blame>,
}

pub struct Done {
    pub task: Task,
    /// The task's range is dealt with up to here.
    pub end: i64,
    pub parcels: Vec<(TopicPartition, Parcel)>,
    pub made: Made,
    /// What stops the pipeline at `end`.
    pub failure: Option<Error>,
}

impl Done {
    /// How many acknowledgements it waits for: one for each record, and one for its text.
    pub fn outputs(&self) -> usize {
        self.parcels.iter().map(|(_, parcel)| parcel.count()).sum::<usize>()
            + usize::from(!self.made.text.is_empty())
    }

    pub fn byte_len(&self) -> usize {
        self.parcels.iter().map(|(_, parcel)| parcel.byte_len()).sum::<usize>()
            + self.made.text.len()
    }
}

/// What a task made besides parcels.
#[derive(Default)]
pub struct Made {
    pub text: Vec<u8>,
    /// Where each output ends in `text`; kept only under a limit.
    pub text_ends: Vec<usize>,
    pub records_in: u64,
    pub bytes_in: u64,
    pub records_out: u64,
    pub bytes_out: u64,
    pub bad_records: u64,
    pub dead_letters: u64,
    pub bad_in_a_row: u64,
    /// Describes the first bad record that the pipeline went on from.
    pub first_bad: Option<String>,
}

pub struct Worker {
    context: Arc<Context>,
    chain: Chain,
    program_hash: String,
    packer: Packer,
    chunk: Chunk,
    scratch: Vec<u8>,
}

impl Worker {
    pub fn new(context: &Arc<Context>, program: &Program) -> Box<Self> {
        let sink = &context.setup.config.sink;
        Box::new(Self {
            context: context.clone(),
            chain: program.chain(&sink.routes),
            program_hash: super::replay::program_hash(program),
            packer: Packer::new(sink.tuning),
            chunk: Chunk::default(),
            scratch: Vec::new(),
        })
    }

    /// Has the modules take their settings, before anything is read.
    pub async fn start(mut self: Box<Self>) -> Result<Box<Self>> {
        self.chain.start().await.map_err(|fault| Error::Refused(fault.into()))?;
        Ok(self)
    }

    /// Tasks for which time or room runs out come back with nothing done.
    pub async fn run(
        mut self: Box<Self>,
        topology: Arc<Topology>,
        tasks: Vec<Task>,
    ) -> (Box<Self>, Vec<Done>) {
        let (deadline, mut output_bytes) = (Instant::now() + TASK_TIME, 0);
        let mut all = Vec::with_capacity(tasks.len());
        for task in tasks {
            let has_turn =
                all.is_empty() || output_bytes < TASK_OUTPUT_BYTES && Instant::now() < deadline;
            let done = self.work(&topology, task, has_turn.then_some(deadline)).await;
            output_bytes += done.byte_len();
            all.push(done);
        }
        if self.scratch.capacity() > KEPT_SCRATCH_BYTES {
            (self.scratch, self.chunk) = Default::default();
        }
        (self, all)
    }

    async fn work(&mut self, topology: &Topology, task: Task, deadline: Option<Instant>) -> Done {
        let Self { context, chain, program_hash, packer, chunk, scratch } = self;
        let setup = &context.setup;
        let mut emitter = Emitter::new(setup, topology, packer, program_hash, &task);
        let mut decoder = Decoder::new(&task.fetched, task.range.clone(), scratch);
        let mut reached = task.range.start;
        let outcome = async {
            let Some(deadline) = deadline else { return Ok(()) };
            let corrupt = |cause| Error::failed(format_args!("{}: {cause}", task.partition));
            while decoder.next(chunk).map_err(corrupt)? {
                chunk.batch.source = task.partition.clone();
                // Taking up a large batch again means decompressing it again.
                let room = TASK_OUTPUT_BYTES.max(decoder.held_bytes());
                let is_spent =
                    |emitter: &Emitter| emitter.held_bytes() >= room || Instant::now() >= deadline;
                let letters = setup.dead_letters.then(|| restore(&chunk.batch, setup.name()));
                let inputs = match &letters {
                    None => vec![Input {
                        batch: &chunk.batch,
                        offsets: &chunk.batch.offsets,
                        whole: &chunk.whole,
                    }],
                    Some(runs) => runs.iter().map(Input::of_letters).collect(),
                };
                for input in inputs {
                    if !process(chain, &mut emitter, input, &mut reached, is_spent).await? {
                        return Ok(());
                    }
                }
                reached = decoder.position();
                if is_spent(&emitter) {
                    return Ok(());
                }
            }
            reached = decoder.position();
            Ok(())
        };
        let failure = outcome.await.err();
        let made = emitter.made;
        Done { parcels: packer.finish(task.ticket), task, end: reached, made, failure }
    }

    /// Treats the one record in the task's range as bad, without running the modules.
    pub fn set_aside(context: &Context, topology: &Topology, task: Task, blame: &Blame) -> Done {
        let (setup, mut chunk) = (&context.setup, Chunk::default());
        let mut packer = Packer::new(setup.config.sink.tuning);
        let mut emitter = Emitter::new(setup, topology, &mut packer, "", &task);
        let decoded =
            Decoder::new(&task.fetched, task.range.clone(), &mut Vec::new()).next(&mut chunk);
        assert_eq!(decoded, Ok(true), "the record was decoded before");
        chunk.batch.source = task.partition.clone();
        let letter =
            setup.dead_letters.then(|| restore(&chunk.batch, setup.name()).pop()).flatten();
        let batch: &Batch = letter.as_ref().map_or(&chunk.batch, |letter| &letter.batch);
        let failure = emitter
            .set_aside(Input { batch, offsets: &chunk.batch.offsets, whole: &[] }, 0, blame)
            .err();
        let made = emitter.made;
        Done { parcels: packer.finish(task.ticket), end: task.range.end, task, made, failure }
    }
}

/// False if the task is spent before the input is. `reached` follows what is dealt with.
async fn process(
    chain: &mut Chain,
    emitter: &mut Emitter<'_>,
    input: Input<'_>,
    reached: &mut i64,
    is_spent: impl Fn(&Emitter) -> bool,
) -> Result<bool> {
    let mut from = 0;
    loop {
        *reached = input.offsets[from];
        let applied = chain.apply(input.batch, from).await.map_err(|fault| {
            let place = format!("at {} offset {}", input.batch.source, input.batch.offsets[from]);
            Error::Failed(anyhow::Error::new(fault).context(place))
        })?;
        let end = applied.end;
        emitter.accept(input, from, applied, reached)?;
        if end == input.batch.len() {
            return Ok(true);
        }
        (from, *reached) = (end, input.offsets[end]);
        if is_spent(emitter) {
            return Ok(false);
        }
    }
}
