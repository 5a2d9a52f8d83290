//! Changes to the store, one at a time in the whole fleet.
//!
//! A write takes the one transactional id, which fences every other writer, reads to the end, decides
//! and commits. Its records, files and audit entry are in one transaction.

use std::{
    collections::BTreeMap,
    sync::Arc,
    time::{Duration, Instant},
};

use bytes::Bytes;

use super::{State, Store, encode};
use crate::{
    kafka::{
        self, Backoff,
        wire::{Cluster, Entry, Journal, SoleWriter},
    },
    sandbox::one_line,
    server::{
        Error, Result,
        api::{AuditEntry, Time},
        topics::Topics,
    },
};

const WRITE_PATIENCE: Duration = Duration::from_secs(45);
const COURTESY: Duration = Duration::from_secs(5);
/// Writers that fence each other wait longer and longer, until one gets through.
const FIRST_RETRY: Duration = Duration::from_millis(5);
const LAST_RETRY: Duration = Duration::from_secs(2);

pub(super) struct Writer {
    id: SoleWriter,
    state: Journal,
    files: Journal,
    audit: Journal,
}

impl Writer {
    pub fn new(cluster: &Cluster, topics: &Topics) -> Self {
        let [state, files, audit] = [&topics.state, &topics.files, &topics.audit]
            .map(|partition| Journal::new(cluster, partition.clone()));
        Self {
            id: SoleWriter::new(cluster, &format!("{}store", topics.prefix)),
            state,
            files,
            audit,
        }
    }
}

/// Who does what, for the audit log.
pub struct Change<'a> {
    pub actor: &'a str,
    pub tenant: &'a str,
    pub action: &'a str,
    /// The contents of the blobs that it may add, by id.
    pub uploads: BTreeMap<String, Bytes>,
}

enum Setback {
    Refused(Error),
    Kafka(kafka::Error),
}

impl From<kafka::Error> for Setback {
    fn from(error: kafka::Error) -> Self {
        Self::Kafka(error)
    }
}

impl Store {
    /// `edit` may be called several times, and describes what it did. Returns a state that holds it.
    pub async fn write(
        &self,
        change: Change<'_>,
        edit: impl Fn(&mut State) -> Result<String> + Sync,
    ) -> Result<Arc<State>> {
        let mut last = "other writes took too long".to_owned();
        let writing = async {
            let mut writer = self.writer.lock().await;
            let (mut backoff, mut in_doubt) = (Backoff::new(FIRST_RETRY, LAST_RETRY), Vec::new());
            let offset = loop {
                match self.attempt(&mut writer, &change, &edit, &mut in_doubt).await {
                    Ok(offset) => break offset,
                    Err(Setback::Kafka(error)) if error.is_transient() => last = error.to_string(),
                    Err(Setback::Kafka(error)) => return Err(error.into()),
                    Err(Setback::Refused(error)) => return Err(error),
                }
                tokio::time::sleep(backoff.step().mul_f64(0.5 + fastrand::f64())).await;
            };
            // A commit is answered before its markers are written, and until then no reader sees it.
            last = "it was committed, but this node cannot read it back".into();
            loop {
                match self.sync().await {
                    Ok(view) if view.next > offset => return Ok(view.state),
                    _ => tokio::time::sleep(FIRST_RETRY).await,
                }
            }
        };
        let written = tokio::time::timeout(WRITE_PATIENCE, writing).await;
        written.unwrap_or_else(|_| {
            Err(Error::unavailable(format_args!(
                "the store did not confirm the change ({last}); look whether it was made, then try again"
            )))
        })
    }

    /// Returns the offset of its first record, or -1 if nothing changes. `in_doubt` holds those of
    /// earlier attempts whose commit got no clear answer.
    async fn attempt(
        &self,
        writer: &mut Writer,
        change: &Change<'_>,
        edit: &(impl Fn(&mut State) -> Result<String> + Sync),
        in_doubt: &mut Vec<(i64, AuditEntry)>,
    ) -> std::result::Result<i64, Setback> {
        // To begin is to abort another node's write, so that is done only for a change that stands a
        // chance, and to a write that has had its time.
        if in_doubt.is_empty() {
            let began = Instant::now();
            let view = loop {
                match self.sync().await.map_err(kafka::Error::transient)? {
                    view if view.is_being_written && began.elapsed() < COURTESY => {
                        tokio::time::sleep(FIRST_RETRY).await
                    }
                    view => break view,
                }
            };
            edit(&mut State::clone(&view.state)).map_err(Setback::Refused)?;
        }
        let transaction = writer.id.begin().await?;
        let view = self.sync().await.map_err(kafka::Error::transient)?;
        for (offset, audit) in in_doubt.iter() {
            let page = writer.state.read(*offset, Duration::ZERO).await?;
            if page.is_some_and(|page| page.entries().any(|(at, ..)| at == *offset)) {
                log(audit);
                return Ok(*offset);
            }
        }
        let mut state = State::clone(&view.state);
        let detail = edit(&mut state).map_err(Setback::Refused)?;
        let entries = state.changes_from(&view.state);
        let Some(offset) = transaction.append(&mut writer.state, &entries).await? else {
            return Ok(-1);
        };
        if offset != view.next {
            return Err(kafka::Error::transient("the store changed while it was read").into());
        }
        transaction.append(&mut writer.files, &files(&view.state, &state, change)).await?;
        let [actor, tenant, action] = [change.actor, change.tenant, change.action].map(Into::into);
        let audit =
            AuditEntry { time: Time::now(), actor, tenant, action, detail: one_line(&detail) };
        transaction
            .append(&mut writer.audit, &[(audit.tenant.clone(), Some(encode(&audit)))])
            .await?;
        in_doubt.push((offset, audit.clone()));
        transaction.commit().await?;
        log(&audit);
        Ok(offset)
    }
}

fn files(before: &State, after: &State, change: &Change<'_>) -> Vec<Entry> {
    let (before, after) = (before.blobs(), after.blobs());
    let added = after.difference(&before).flat_map(|blob| blob.chunks(&change.uploads[&blob.id]));
    added.chain(before.difference(&after).flat_map(|blob| blob.tombstones())).collect()
}

fn log(AuditEntry { actor, tenant, action, detail, .. }: &AuditEntry) {
    tracing::info!(%actor, %tenant, "audit: {action}: {detail}");
}
