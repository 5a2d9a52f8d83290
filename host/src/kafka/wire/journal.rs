//! Single records on single partitions: what a server's store and reports are made of.

use std::{sync::Arc, time::Duration};

use jiff::Timestamp;
use wasmill_core::{
    TopicPartition,
    batch::{
        Batch, Records,
        kafka::{Chunk, Decoder, OpenBatch, ProducerStamp, Record},
    },
    config::{Codec, FetchTuning},
    progress::{Cursor, LaneId, Reply},
};

use super::{
    Cluster,
    cluster::Leader,
    fetch::{Answer, Ask, fetch},
    link::Link,
    produce::{Framed, produce_at},
    transaction::{Session, Transactions},
};
use crate::kafka::{Error, Result};

/// Entries are sent in batches of about this size; one entry may be larger.
const BATCH_BYTES: usize = 256 << 10;
const TRANSACTION_TIMEOUT: Duration = Duration::from_secs(60);

/// A key, and its value or a tombstone.
pub type Entry = (String, Option<Vec<u8>>);

/// One partition, with a connection to its leader. Each call is one try.
pub struct Journal {
    cluster: Cluster,
    partition: TopicPartition,
    link: Option<Link>,
}

/// Committed records from an offset on.
pub struct Page {
    pub batches: Vec<Batch>,
    pub next: i64,
    /// Nothing more was committed when the broker answered.
    pub is_last: bool,
    pub has_open_transaction: bool,
}

impl Page {
    /// Offset, key and value.
    pub fn entries(&self) -> impl Iterator<Item = (i64, &[u8], Option<&[u8]>)> {
        self.batches.iter().flat_map(|Batch { offsets, records, .. }| {
            let key = |index| records.keys.get(index).unwrap_or_default();
            offsets.iter().enumerate().map(move |(at, &to)| (to, key(at), records.values.get(at)))
        })
    }
}

impl Journal {
    pub fn new(cluster: &Cluster, partition: TopicPartition) -> Self {
        Self { cluster: cluster.clone(), partition, link: None }
    }

    /// For when a call has had no answer.
    pub fn reconnect(&mut self) {
        self.link = None;
        self.cluster.mark_stale(&self.partition.topic);
    }

    /// Waits up to `wait` for a record. `None` if the offset is outside the log.
    pub async fn read(&mut self, offset: i64, wait: Duration) -> Result<Option<Page>> {
        let (link, leader) = self.leader().await?;
        let (partition, cursor) = (self.partition.clone(), Cursor::at(offset));
        let ask = Ask { lane: LaneId(0), partition, cursor, leader };
        let answer = fetch(&link, FetchTuning::default(), wait, vec![ask]).await.pop();
        let answer = answer.map_or_else(|| Err(Error::transient("no answer")), |(_, it)| it);
        let Answer::Records(segment, bounds) = self.noted(answer)? else { return Ok(None) };
        let (mut batches, mut next) = (Vec::new(), offset);
        if let Some(segment) = segment {
            let (mut scratch, mut chunk) = (Vec::new(), Chunk::default());
            let mut decoder = Decoder::new(&segment, offset..i64::MAX, &mut scratch);
            let mut room = 4 * FetchTuning::default().max_bytes as usize;
            while room > 0 && decoder.next(&mut chunk).map_err(Error::permanent)? {
                room = room.saturating_sub(chunk.batch.records.byte_len());
                batches.push(std::mem::take(&mut chunk).batch);
            }
            next = decoder.position();
        }
        let (is_last, has_open_transaction) = (next >= bounds.stable, bounds.stable < bounds.end);
        Ok(Some(Page { batches, next, is_last, has_open_transaction }))
    }

    /// Outside any transaction, and so not to be tried again where a repeat would do harm.
    pub async fn append(&mut self, entries: &[Entry]) -> Result<()> {
        let stamp = ProducerStamp { id: -1, epoch: -1, sequence: -1, transactional: false };
        for batch in batches(entries) {
            self.send(None, &batch, stamp).await?;
        }
        Ok(())
    }

    async fn send(
        &mut self,
        transactions: Option<&Transactions>,
        batch: &OpenBatch,
        stamp: ProducerStamp,
    ) -> Result<i64> {
        let (link, _) = self.leader().await?;
        let bytes = batch.seal(Codec::Lz4, usize::MAX).frame(stamp);
        let batch = Framed { partition: self.partition.clone(), sequence: stamp.sequence, bytes };
        let (id, timeout) = (transactions.map(Transactions::id), self.cluster.request_timeout());
        let stored = produce_at(&link, id, timeout, batch).await;
        match self.noted(stored)? {
            (Reply::Stored, offset) => Ok(offset),
            (Reply::Refused(why), _) => Err(Error::permanent(format!("{}: {why}", self.partition))),
            _ => Err(Error::transient(format!("{}: another writer came first", self.partition))),
        }
    }

    async fn leader(&mut self) -> Result<(Link, Leader)> {
        if self.cluster.leader(&self.partition).is_err() {
            self.cluster.topics(Some(std::slice::from_ref(&self.partition.topic))).await?;
        }
        let leader = self.cluster.leader(&self.partition)?;
        self.link.take_if(|link| *link.address() != *leader.address);
        let link = self.link.get_or_insert_with(|| self.cluster.link(&leader.address));
        Ok((link.clone(), leader))
    }

    fn noted<T>(&self, result: Result<T>) -> Result<T> {
        result.inspect_err(|_| self.cluster.mark_stale(&self.partition.topic))
    }
}

/// A transactional id that all writers share, so that each one to begin fences the others.
pub struct SoleWriter(Transactions);

pub struct Transaction<'a> {
    transactions: &'a Transactions,
    session: Session,
}

impl SoleWriter {
    pub fn new(cluster: &Cluster, id: &str) -> Self {
        Self(Transactions::with_id(cluster, id, "", TRANSACTION_TIMEOUT))
    }

    /// Returns once every earlier transaction has ended, one way or the other.
    pub async fn begin(&self) -> Result<Transaction<'_>> {
        Ok(Transaction { transactions: &self.0, session: self.0.new_session().await? })
    }
}

impl Transaction<'_> {
    /// At most once for each journal. Returns the first entry's offset, if there is one.
    pub async fn append(&self, journal: &mut Journal, entries: &[Entry]) -> Result<Option<i64>> {
        if entries.is_empty() {
            return Ok(None);
        }
        self.transactions.enrol(self.session, std::slice::from_ref(&journal.partition)).await?;
        let Session { id, epoch } = self.session;
        let mut stamp = ProducerStamp { id: id.0, epoch, sequence: 0, transactional: true };
        let mut first = None;
        for batch in batches(entries) {
            first.get_or_insert(journal.send(Some(self.transactions), &batch, stamp).await?);
            stamp.sequence += batch.count() as i32;
        }
        Ok(first)
    }

    /// After an error it may have been committed all the same.
    pub async fn commit(self) -> Result<()> {
        let nothing = super::GroupCommit { commits: Default::default(), member: Arc::new(|| None) };
        self.transactions.commit(self.session, nothing).await
    }
}

fn batches(entries: &[Entry]) -> impl Iterator<Item = OpenBatch> {
    let (mut entries, now) = (entries.iter().peekable(), Timestamp::now().as_millisecond());
    let size = |(key, value): &Entry| key.len() + value.as_ref().map_or(0, Vec::len);
    std::iter::from_fn(move || {
        let mut batch = OpenBatch::default();
        while let Some((key, value)) =
            entries.next_if(|it| batch.count() == 0 || batch.byte_len() + size(it) <= BATCH_BYTES)
        {
            let mut records = Records::default();
            records.writer().push(now, Some(key.as_bytes()), value.as_deref(), []);
            let record = Record::of(&records, 0);
            batch.push(record, record.body_len());
        }
        (batch.count() > 0).then_some(batch)
    })
}
