//! A module's log, stdout and stderr, which all end up in the host's log within one allowance.

use std::{
    io,
    pin::Pin,
    sync::{Arc, Mutex, MutexGuard},
    task::{Context, Poll},
    time::{Duration, Instant},
};

use bytes::Bytes;
use tokio::io::AsyncWrite;
use tracing::Level;
use wasmill_core::TopicPartition;
use wasmtime_wasi::{
    cli::{IsTerminal, StdoutStream},
    p2::{OutputStream, Pollable, StreamError, StreamResult},
};

use super::{
    fault::one_line,
    limits::{LOG_BURST_BYTES, LOG_BYTES_PER_SECOND, LOG_LINE_WEIGHT, MESSAGE_BYTES},
    meter::Meter,
};

/// The most that one write to stdout or stderr may hold.
const WRITE_BYTES: usize = 4096;
const DROP_NOTICE_INTERVAL: Duration = Duration::from_secs(10);

/// What all instances of a module may still log.
pub struct Allowance {
    module: Arc<str>,
    bucket: Mutex<Bucket>,
}

struct Bucket {
    bytes: f64,
    filled: Instant,
    last_notice: Option<Instant>,
}

impl Allowance {
    pub fn new(module: Arc<str>) -> Self {
        let bucket =
            Bucket { bytes: LOG_BURST_BYTES as f64, filled: Instant::now(), last_notice: None };
        Self { module, bucket: Mutex::new(bucket) }
    }

    /// Whether another line may be written. The last line may overdraw.
    fn is_open(&self) -> bool {
        let mut bucket = lock(&self.bucket);
        let now = Instant::now();
        let earned = (now - bucket.filled).as_secs_f64() * LOG_BYTES_PER_SECOND as f64;
        (bucket.bytes, bucket.filled) = ((bucket.bytes + earned).min(LOG_BURST_BYTES as f64), now);
        let is_open = bucket.bytes > 0.0;
        if !is_open && bucket.last_notice.is_none_or(|at| now - at > DROP_NOTICE_INTERVAL) {
            bucket.last_notice = Some(now);
            drop(bucket);
            let limit = LOG_BYTES_PER_SECOND >> 10;
            tracing::warn!(module = %self.module, "dropping log lines beyond {limit} KiB a second");
        }
        is_open
    }

    fn spend(&self, bytes: usize) {
        lock(&self.bucket).bytes -= (bytes + LOG_LINE_WEIGHT) as f64;
    }
}

/// One instance's way to the log.
pub struct Console {
    allowance: Arc<Allowance>,
    meter: Arc<Meter>,
    call: Mutex<Call>,
}

#[derive(Default)]
struct Call {
    place: Option<Place>,
    /// The unfinished lines of stdout and stderr.
    partial: [Vec<u8>; 2],
    /// The end of stderr, where a module with no SDK reports its panic.
    stderr: Vec<u8>,
}

/// The records in hand.
pub struct Place {
    pub source: TopicPartition,
    pub offsets: Arc<[i64]>,
    pub stride: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stream {
    Stdout,
    Stderr,
}

impl Console {
    pub fn new(allowance: Arc<Allowance>, meter: Arc<Meter>) -> Arc<Self> {
        Arc::new(Self { allowance, meter, call: Mutex::default() })
    }

    pub fn begin_call(&self, place: Place) {
        lock(&self.call).place = Some(place);
    }

    /// Logs unfinished lines, and returns the last of what the call wrote to stderr.
    pub fn end_call(&self) -> Option<String> {
        let mut call = lock(&self.call);
        for stream in [Stream::Stdout, Stream::Stderr] {
            self.end_line(&mut call, stream);
        }
        let stderr = std::mem::take(&mut *call).stderr;
        (!stderr.trim_ascii().is_empty())
            .then(|| String::from_utf8_lossy(stderr.trim_ascii()).into())
    }

    pub fn is_enabled(&self, level: Level) -> bool {
        level <= tracing::level_filters::LevelFilter::current() && self.allowance.is_open()
    }

    /// `index` counts from the first record offered.
    pub fn log(&self, level: Level, index: Option<usize>, text: &str) {
        self.emit(level, lock(&self.call).place.as_ref(), index, text);
    }

    pub fn pipe(self: &Arc<Self>, stream: Stream) -> Pipe {
        Pipe { console: self.clone(), stream }
    }

    fn print(&self, stream: Stream, bytes: &[u8]) {
        let mut call = lock(&self.call);
        if stream == Stream::Stderr {
            call.stderr.extend_from_slice(bytes);
            let excess = call.stderr.len().saturating_sub(MESSAGE_BYTES / 2);
            call.stderr.drain(..excess);
        }
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            let partial = &mut call.partial[stream as usize];
            let room = (MESSAGE_BYTES + 1).saturating_sub(partial.len());
            partial.extend_from_slice(&piece[..piece.len().min(room)]);
            if piece.ends_with(b"\n") && !self.end_line(&mut call, stream) {
                return;
            }
        }
    }

    /// Returns whether more lines are welcome.
    fn end_line(&self, call: &mut Call, stream: Stream) -> bool {
        let line = std::mem::take(&mut call.partial[stream as usize]);
        if line.is_empty() {
            return true;
        }
        let index = call.place.as_ref().and_then(|place| match place.offsets.len() {
            1 => Some(0),
            _ => self.meter.checkpoint().filter(|_| place.stride == 1),
        });
        let level = if stream == Stream::Stdout { Level::INFO } else { Level::WARN };
        self.emit(level, call.place.as_ref(), index, &String::from_utf8_lossy(&line))
    }

    fn emit(&self, level: Level, place: Option<&Place>, index: Option<usize>, text: &str) -> bool {
        if !self.is_enabled(level) {
            return false;
        }
        let text = one_line(text);
        self.allowance.spend(text.len());
        if text.is_empty() {
            return true;
        }
        let module = &self.allowance.module;
        let topic = place.map(|place| tracing::field::display(&place.source.topic));
        let partition = place.map(|place| place.source.partition);
        let offset = place.zip(index).and_then(|(place, index)| place.offsets.get(index).copied());
        match level {
            Level::ERROR => tracing::error!(%module, topic, partition, offset, "{text}"),
            Level::WARN => tracing::warn!(%module, topic, partition, offset, "{text}"),
            Level::INFO => tracing::info!(%module, topic, partition, offset, "{text}"),
            _ => tracing::debug!(%module, topic, partition, offset, "{text}"),
        }
        true
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("nothing panics under the lock")
}

/// A module's stdout or stderr. It never blocks.
#[derive(Clone)]
pub struct Pipe {
    console: Arc<Console>,
    stream: Stream,
}

impl IsTerminal for Pipe {
    fn is_terminal(&self) -> bool {
        false
    }
}

impl StdoutStream for Pipe {
    fn async_stream(&self) -> Box<dyn AsyncWrite + Send + Sync> {
        Box::new(self.clone())
    }

    fn p2_stream(&self) -> Box<dyn OutputStream> {
        Box::new(self.clone())
    }
}

#[wasmtime_wasi::async_trait]
impl Pollable for Pipe {
    async fn ready(&mut self) {}
}

impl OutputStream for Pipe {
    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        if bytes.len() > WRITE_BYTES {
            return Err(StreamError::trap("wrote more than `check-write` allows"));
        }
        self.console.print(self.stream, &bytes);
        Ok(())
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        Ok(WRITE_BYTES)
    }
}

impl AsyncWrite for Pipe {
    fn poll_write(self: Pin<&mut Self>, _: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.console.print(self.stream, bytes);
        Poll::Ready(Ok(bytes.len()))
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
