//! Dead letters: the source record, whole, followed by Kafka Connect's error headers.

use std::{fmt, str::FromStr};

use super::{Batch, Header, Packer, Target, TimestampType, Unfit, kafka::Record};
use crate::{TopicPartition, config::Codec};

const TOPIC: &[u8] = b"__connect.errors.topic";
const PARTITION: &[u8] = b"__connect.errors.partition";
const OFFSET: &[u8] = b"__connect.errors.offset";
const PIPELINE: &[u8] = b"__connect.errors.connector.name";
const STAGE: &[u8] = b"__connect.errors.stage";
const CLASS: &[u8] = b"__connect.errors.class.name";
const MESSAGE: &[u8] = b"__connect.errors.exception.message";
const STACK_TRACE: &[u8] = b"__connect.errors.exception.stacktrace";
/// The source's timestamp, where the dead-letter topic would refuse it as the record's.
const TIMESTAMP: &[u8] = b"wasmill.source.timestamp";

/// The longest message and stack trace; they are cut further if the topic needs it.
const MAX_TEXT_BYTES: usize = 16 << 10;

/// Why a source record is bad.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Blame {
    pub stage: BlamedStage,
    /// A module's file name, or the topic that would not take an output.
    pub culprit: String,
    pub message: String,
    pub stack_trace: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BlamedStage {
    Deserializer,
    Transform,
    Produce,
}

impl Blame {
    pub fn of_output(topic: &str, reason: impl fmt::Display) -> Self {
        let (culprit, message) = (topic.to_owned(), reason.to_string());
        Self { stage: BlamedStage::Produce, culprit, message, stack_trace: None }
    }
}

impl fmt::Display for Blame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { culprit, message, .. } = self;
        match self.stage {
            BlamedStage::Produce => {
                write!(f, "topic {culprit} would not take its output: {message}")
            }
            _ => write!(f, "module {culprit} rejected it: {message}"),
        }
    }
}

impl BlamedStage {
    fn connect_name(self) -> &'static str {
        match self {
            Self::Deserializer => "VALUE_CONVERTER",
            Self::Transform => "TRANSFORMATION",
            Self::Produce => "KAFKA_PRODUCE",
        }
    }
}

pub struct DeadLetter<'a> {
    pub input: &'a Batch,
    pub index: usize,
    pub pipeline: &'a str,
    pub blame: &'a Blame,
}

impl DeadLetter<'_> {
    /// Packs it as an output of the record at `offset`, with its texts cut until it fits.
    pub fn pack(
        &self,
        packer: &mut Packer,
        target: &Target,
        codec: Codec,
        now_millis: i64,
        offset: i64,
    ) -> Result<(), Unfit> {
        let Self { input, index, pipeline, blame } = *self;
        let original = Record::of(&input.records, index);
        let keeps_timestamp = target.allows_timestamp(original.timestamp, now_millis);
        let numbers = [input.source.partition.into(), input.offsets[index], original.timestamp];
        let [partition, source_offset, timestamp] = numbers.map(|number: i64| number.to_string());
        let stack_trace = blame.stack_trace.as_deref().unwrap_or_default();
        let mut room = MAX_TEXT_BYTES;
        loop {
            let message = &blame.message[..blame.message.floor_char_boundary(room)];
            let stack_trace = &stack_trace[..stack_trace.floor_char_boundary(room - message.len())];
            let headers = [
                (TOPIC, &*input.source.topic),
                (PARTITION, &partition),
                (OFFSET, &source_offset),
                (PIPELINE, pipeline),
                (STAGE, blame.stage.connect_name()),
                (CLASS, &blame.culprit),
                (MESSAGE, message),
                (STACK_TRACE, stack_trace),
                (TIMESTAMP, &timestamp),
            ]
            .map(|(name, value)| (name, Some(value.as_bytes())));
            let record = match keeps_timestamp {
                true => Record { extra_headers: &headers[..headers.len() - 1], ..original },
                false => Record { extra_headers: &headers, timestamp: now_millis, ..original },
            };
            match target.check(record, codec, now_millis) {
                Err(Unfit::TooLarge { .. }) if room > 0 => room /= 2,
                checked => {
                    let partition = target.partition_for(record.key(), input.source.partition);
                    packer.push(target, partition, record, checked?, offset);
                    return Ok(());
                }
            }
        }
    }
}

/// Source records of one partition, as they were before they became dead letters.
pub struct Restored {
    pub batch: Batch,
    /// Each one's offset in the dead-letter topic.
    pub letter_offsets: Vec<i64>,
}

/// Restores a pipeline's dead letters, in order. Other records in the topic are left out.
pub fn restore(letters: &Batch, pipeline: &str) -> Vec<Restored> {
    let mut runs: Vec<Restored> = Vec::new();
    let mut headers = Vec::new();
    for (index, &letter_offset) in letters.offsets.iter().enumerate() {
        headers.clear();
        headers.extend(letters.records.headers.get(index));
        // The source record may have been a dead letter itself, so the last such header is ours.
        let Some(first) = headers.iter().rposition(|(name, _)| *name == TOPIC) else { continue };
        let (own, added) = headers.split_at(first);
        let place =
            || Some((text(added, TOPIC)?, number(added, PARTITION)?, number(added, OFFSET)?));
        let Some((topic, partition, offset)) = place() else { continue };
        if text(added, PIPELINE) != Some(pipeline) || partition < 0 {
            continue;
        }
        let continues = |run: &Restored| {
            (&*run.batch.source.topic, run.batch.source.partition) == (topic, partition)
        };
        if !runs.last().is_some_and(continues) {
            let mut batch = Batch::new(TopicPartition::new(topic, partition));
            batch.timestamp_type = TimestampType::CreateTime;
            runs.push(Restored { batch, letter_offsets: Vec::new() });
        }
        let (run, records) = (runs.last_mut().expect("one was just added"), &letters.records);
        let timestamp = number(added, TIMESTAMP).unwrap_or(records.timestamps[index]);
        let (key, value) = (records.keys.get(index), records.values.get(index));
        run.batch.records.writer().push(timestamp, key, value, own.iter().copied());
        run.batch.offsets.push(offset);
        run.letter_offsets.push(letter_offset);
    }
    runs
}

/// What a dead letter's headers say of it.
pub struct Cause<'a> {
    pub topic: &'a str,
    pub partition: i32,
    pub offset: i64,
    pub stage: &'a str,
    pub culprit: &'a str,
    pub message: &'a str,
    pub stack_trace: Option<&'a str>,
}

impl<'a> Cause<'a> {
    /// `None` unless these are the headers of one of this pipeline's dead letters.
    pub fn of(headers: &[Header<'a>], pipeline: &str) -> Option<Self> {
        let added = &headers[headers.iter().rposition(|(name, _)| *name == TOPIC)?..];
        (text(added, PIPELINE)? == pipeline).then_some(Self {
            topic: text(added, TOPIC)?,
            partition: number(added, PARTITION)?,
            offset: number(added, OFFSET)?,
            stage: text(added, STAGE)?,
            culprit: text(added, CLASS)?,
            message: text(added, MESSAGE)?,
            stack_trace: text(added, STACK_TRACE).filter(|trace| !trace.is_empty()),
        })
    }
}

fn text<'a>(headers: &[Header<'a>], name: &[u8]) -> Option<&'a str> {
    str::from_utf8(headers.iter().find(|header| header.0 == name)?.1?).ok()
}

fn number<T: FromStr>(headers: &[Header], name: &[u8]) -> Option<T> {
    text(headers, name)?.parse().ok()
}
