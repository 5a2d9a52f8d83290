//! Follows the fleet's reports, logs and usage onto the board.

use std::{convert::Infallible, time::Duration};

use serde::de::DeserializeOwned;
use wasmill_core::TopicPartition;

use super::board::HISTORY;
use crate::{
    kafka::{
        self, retry,
        wire::{Journal, Lookup},
    },
    server::{Node, api::Time, lock, store::decode, topics},
};

const WAIT: Duration = Duration::from_secs(2);
const READ_PATIENCE: Duration = Duration::from_secs(5);

pub async fn listen(node: &Node) -> Infallible {
    let (board, topics) = (&node.fleet.board, &node.topics);
    let reports = follow(node, &topics.reports, Some(HISTORY), |_, _, report, is_live| {
        lock(board).take_report(report, is_live);
    });
    let logs = follow(node, &topics.logs, None, |offset, key, line, _| {
        lock(board).take_line(key.split('/').next().unwrap_or_default(), offset, line);
    });
    let usage = follow(node, &topics.usage, None, |_, key, metered, is_live| {
        let Some((tenant, sender)) = key.split_once('/') else { return };
        let before = lock(board).take_usage(tenant, sender, metered);
        if is_live && sender != node.name {
            node.accounts.charge(tenant, &before, &metered);
        }
    });
    tokio::join!(reports, logs, usage).0
}

/// `take` gets each record's offset, key and value, and whether the backlog has been passed.
/// With no `since`, the backlog is the whole topic.
async fn follow<T: DeserializeOwned>(
    node: &Node,
    partition: &TopicPartition,
    since: Option<Duration>,
    mut take: impl FnMut(i64, &str, T, bool),
) -> Infallible {
    let (mut journal, mut backoff) =
        (Journal::new(&node.cluster, partition.clone()), node.cluster.backoff());
    let mut has_caught_up = false;
    loop {
        let found = retry(backoff, drop, || first_offset(node, partition, since)).await;
        let mut next = found.inspect_err(|error| tracing::warn!("{error}")).ok();
        let mut is_live = false;
        while let Some(from) = next {
            let wait = if is_live { WAIT } else { Duration::ZERO };
            let Ok(Ok(page)) = tokio::time::timeout(READ_PATIENCE, journal.read(from, wait)).await
            else {
                journal.reconnect();
                tokio::time::sleep(backoff.step()).await;
                continue;
            };
            backoff.reset();
            next = page.as_ref().map(|page| page.next);
            for (offset, key, value) in page.iter().flat_map(|page| page.entries()) {
                // While a fleet is upgraded, some nodes speak a newer format.
                if let Some(value) = value.and_then(|value| decode(value).ok()) {
                    take(offset, &String::from_utf8_lossy(key), value, is_live);
                }
            }
            is_live |= page.is_some_and(|page| page.is_last);
            if is_live && !std::mem::replace(&mut has_caught_up, true) {
                node.fleet.backlogs.send_modify(|left| *left -= 1);
            }
        }
        tokio::time::sleep(WAIT).await;
    }
}

async fn first_offset(
    node: &Node,
    partition: &TopicPartition,
    since: Option<Duration>,
) -> kafka::Result<i64> {
    let now = Time::now().0.as_millisecond();
    let first = since.map_or(Lookup::Start, |age| Lookup::Time(now - age.as_millis() as i64));
    // Looked up first, so that it cannot pass a record that comes between the two.
    let end = topics::offset(&node.admin, partition, Lookup::End).await?;
    Ok(topics::offset(&node.admin, partition, first).await?.or(end).unwrap_or_default())
}
