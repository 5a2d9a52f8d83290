//! Reads the records to try, on a thread of its own so that modules need not wait for the parser.

use std::{
    collections::HashMap,
    fs::File,
    io::{self, BufReader, Read},
    path::Path,
};

use anyhow::Context;
use tokio::sync::mpsc;
use wasmill_core::{
    TopicPartition,
    batch::{
        Batch, TimestampType,
        text::{BadLine, Format, Line, Reader},
    },
};

/// About what one fetch from Kafka brings.
const CHUNK_BYTES: usize = 256 << 10;
/// So that lines of a few bytes, each a batch of its own, do not make a huge chunk.
const LINE_WEIGHT: usize = 32;

/// Runs of batches, in the file's order.
pub struct Input(mpsc::Receiver<anyhow::Result<Vec<Batch>>>);

struct Batcher {
    /// Of lines that name none.
    topic: String,
    /// The offset of a line that names none follows that of the last line of its partition.
    next_offsets: HashMap<TopicPartition, i64>,
}

impl Input {
    pub fn open(path: &Path, format: Format, topic: String) -> anyhow::Result<Self> {
        let (name, source): (_, Box<dyn Read + Send>) = if path == "-" {
            ("stdin".into(), Box::new(io::stdin()))
        } else {
            let name = path.display().to_string();
            let file = File::open(path).with_context(|| format!("cannot read the input {name}"))?;
            (name, Box::new(file))
        };
        let mut reader = Reader::new(BufReader::with_capacity(CHUNK_BYTES, source), format);
        let mut batcher = Batcher { topic, next_offsets: HashMap::new() };
        let (chunks, receiver) = mpsc::channel(1);
        std::thread::Builder::new().name("input".into()).spawn(move || {
            while let Some(chunk) = batcher.read_chunk(&mut reader).transpose() {
                let is_last = chunk.is_err();
                let chunk = chunk.map_err(|bad| anyhow::anyhow!("{name} {bad}"));
                if chunks.blocking_send(chunk).is_err() || is_last {
                    return;
                }
            }
        })?;
        Ok(Self(receiver))
    }

    pub async fn next(&mut self) -> anyhow::Result<Option<Vec<Batch>>> {
        self.0.recv().await.transpose()
    }
}

impl Batcher {
    fn read_chunk(
        &mut self,
        reader: &mut Reader<BufReader<impl Read>>,
    ) -> Result<Option<Vec<Batch>>, BadLine> {
        let (mut batches, mut weight) = (Vec::new(), 0);
        while let Some((number, line)) = reader.next_line()? {
            if line.error.is_some() {
                let reason = "`error` belongs in the expected outputs, not in the input".into();
                return Err(BadLine { line: number, reason });
            }
            self.add(&line, &mut batches);
            weight += reader.text().len() + LINE_WEIGHT;
            // What has come through a pipe is tried at once; the next line may be a long way off.
            if weight >= CHUNK_BYTES || reader.source().buffer().trim_ascii_start().is_empty() {
                break;
            }
        }
        self.note_end(batches.last());
        Ok(Some(batches).filter(|batches| !batches.is_empty()))
    }

    fn add(&mut self, line: &Line, batches: &mut Vec<Batch>) {
        let topic = line.topic.as_deref().unwrap_or(&self.topic);
        let partition = line.partition.unwrap_or(0);
        let continues =
            |last: &Batch| *last.source.topic == *topic && last.source.partition == partition;
        if !batches.last().is_some_and(continues) {
            let batch = Batch::new(TopicPartition::new(topic, partition));
            self.note_end(batches.last());
            batches.push(Batch { timestamp_type: TimestampType::CreateTime, ..batch });
        }
        let batch = batches.last_mut().expect("one was just added");
        let offset = line.offset.or_else(|| following(batch));
        batch
            .offsets
            .push(offset.or_else(|| self.next_offsets.get(&batch.source).copied()).unwrap_or(0));
        let timestamp = line.timestamp.unwrap_or(-1);
        batch.records.writer().push(timestamp, line.key(), line.value(), line.headers());
    }

    fn note_end(&mut self, batch: Option<&Batch>) {
        self.next_offsets
            .extend(batch.and_then(|batch| Some((batch.source.clone(), following(batch)?))));
    }
}

fn following(batch: &Batch) -> Option<i64> {
    Some(batch.offsets.last()?.saturating_add(1))
}
