//! Uploaded files, in chunks that fit any broker.

use std::time::Duration;

use bytes::Bytes;

use super::{Blob, Store};
use crate::{
    kafka::{
        self, retry,
        wire::{Entry, Journal, Lookup},
    },
    server::{Error, Result, keys, topics},
};

/// Names the format of the chunks.
const KEY_PREFIX: &str = "v1";
const CHUNK_BYTES: usize = 512 << 10;
const READ_PATIENCE: Duration = Duration::from_secs(30);
const WAIT: Duration = Duration::from_millis(500);

impl Blob {
    /// `from` is [`Store::end_of_files`].
    pub fn new(bytes: &[u8], from: i64) -> Self {
        Self { id: keys::new_id(), sha256: keys::sha256(bytes), size: bytes.len(), from }
    }

    fn keys(&self) -> impl Iterator<Item = String> {
        (0..self.size.div_ceil(CHUNK_BYTES))
            .map(|index| format!("{KEY_PREFIX}/{}/{index}", self.id))
    }

    pub(super) fn chunks(&self, bytes: &[u8]) -> impl Iterator<Item = Entry> {
        self.keys().zip(bytes.chunks(CHUNK_BYTES).map(|chunk| Some(chunk.to_vec())))
    }

    pub(super) fn tombstones(&self) -> impl Iterator<Item = Entry> {
        self.keys().map(|key| (key, None))
    }
}

impl Store {
    pub async fn end_of_files(&self) -> Result<i64> {
        Ok(topics::offset(&self.admin, &self.topics.files, Lookup::End).await?.unwrap_or_default())
    }

    pub async fn file(&self, blob: &Blob) -> Result<Bytes> {
        let reading = retry(self.cluster.backoff(), drop, || self.try_file(blob));
        let bytes = tokio::time::timeout(READ_PATIENCE, reading).await.unwrap_or(Ok(None))?;
        let blob = blob.clone();
        let is_whole = move |bytes: &Vec<u8>| keys::sha256(bytes) == blob.sha256;
        let checked = tokio::task::spawn_blocking(move || bytes.filter(is_whole)).await;
        checked.ok().flatten().map(Bytes::from).ok_or_else(|| {
            let topic = &self.topics.files.topic;
            Error::unavailable(format_args!(
                "a file of this pipeline cannot be read from topic {topic}"
            ))
        })
    }

    /// The chunks are in order, and their transaction may end a moment after the pipeline's record shows.
    async fn try_file(&self, blob: &Blob) -> kafka::Result<Option<Vec<u8>>> {
        let mut journal = Journal::new(&self.cluster, self.topics.files.clone());
        let (mut keys, mut bytes, mut from) = (blob.keys().peekable(), Vec::new(), blob.from);
        while keys.peek().is_some() {
            let Some(page) = journal.read(from, WAIT).await? else { return Ok(None) };
            for (_, key, value) in page.entries() {
                if keys.next_if(|wanted| wanted.as_bytes() == key).is_some() {
                    bytes.extend_from_slice(value.unwrap_or_default());
                }
            }
            from = page.next;
        }
        Ok(Some(bytes))
    }
}
