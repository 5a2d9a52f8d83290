//! A pipeline's history, logs and dead letters.

use std::{cmp::Reverse, collections::BTreeSet, time::Duration};

use serde::Deserialize;
use utoipa::IntoParams;
use wasmill_core::{
    TopicPartition,
    batch::{Batch, dead_letter::Cause},
    config::TopicTemplate,
};

use super::{
    caller::{Named, Params},
    *,
};
use crate::{
    kafka::wire::{Journal, Lookup},
    server::{fleet::STEP_SECONDS, topics},
};

const MAX_LINES: usize = 1000;
const MAX_DEAD_LETTERS: usize = 200;
/// How far from each partition's end dead letters are looked for. Other pipelines may share the topic.
const SEARCHED_OFFSETS: i64 = 1000;
const SEARCH_PATIENCE: Duration = Duration::from_secs(10);
const SHOWN_BYTES: usize = 4 << 10;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(history)).routes(routes!(logs)).routes(routes!(dead_letters))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Limit {
    pub limit: Option<usize>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct After {
    /// The cursor of an earlier reply. If absent, the newest lines are given.
    after: Option<i64>,
}

/// Show throughput and lag over the last ten minutes
#[utoipa::path(get, path = "/pipelines/{name}/history", responses((status = OK, body = History)))]
async fn history(named: Named) -> Json<History> {
    let points = named.caller.node.board().history(&named.pipeline.id);
    Json(History { step_seconds: STEP_SECONDS, points })
}

/// Show what a pipeline and its modules have logged, on any node
#[utoipa::path(get, path = "/pipelines/{name}/logs", params(After, Limit), responses((status = OK, body = Logs)))]
async fn logs(
    named: Named,
    Params(After { after }): Params<After>,
    Params(Limit { limit }): Params<Limit>,
) -> Json<Logs> {
    let limit = limit.unwrap_or(200).clamp(1, MAX_LINES);
    let lines = named.caller.node.board().lines(&named.pipeline.id, after, limit);
    let cursor = lines.last().map(|(offset, _)| *offset).or(after).unwrap_or(-1);
    Json(Logs { lines: lines.into_iter().map(|(_, line)| line).collect(), cursor })
}

/// Show a pipeline's newest dead letters, with their errors
#[utoipa::path(get, path = "/pipelines/{name}/dead-letters", params(Limit), responses((status = OK, body = DeadLetters)))]
async fn dead_letters(named: Named, Params(Limit { limit }): Params<Limit>) -> Reply<DeadLetters> {
    let searching = search(&named, limit.unwrap_or(20).clamp(1, MAX_DEAD_LETTERS));
    let found = tokio::time::timeout(SEARCH_PATIENCE, searching).await;
    let slow = |_| Error::unavailable("the dead-letter topic could not be read in time");
    Ok(Json(DeadLetters { dead_letters: found.map_err(slow)?? }))
}

async fn search(named: &Named, limit: usize) -> Result<Vec<DeadLetter>> {
    let (node, partitions) = (&named.caller.node, dead_letter_partitions(named).await?);
    let starts = node.admin.offsets(&partitions, Lookup::Start).await?;
    let (pipeline, mut found) = (format!("{}.{}", named.name.0, named.name.1), Vec::new());
    for (partition, end) in node.admin.offsets(&partitions, Lookup::End).await? {
        let range = (starts[&partition].max(end - SEARCHED_OFFSETS), end);
        let searching = topics::scan(Journal::new(&node.cluster, partition), range, |page| {
            for batch in &page.batches {
                found.extend((0..batch.len()).filter_map(|index| letter(batch, index, &pipeline)));
                found.sort_by_key(|letter| Reverse((letter.time, letter.offset)));
                found.truncate(limit);
            }
        });
        searching.await?;
    }
    Ok(found)
}

async fn dead_letter_partitions(named: &Named) -> Result<Vec<TopicPartition>> {
    let (node, version) = (&named.caller.node, named.pipeline.current());
    let Some(template) = version.info.dead_letter_topic.clone().map(TopicTemplate) else {
        return Ok(Vec::new());
    };
    let mut names = BTreeSet::<Arc<str>>::new();
    if template.is_fixed() {
        names.insert(template.0.into());
    } else {
        let commits = node.admin.stored(&version.group).await?.commits;
        names.extend(commits.keys().map(|source| template.for_source(&source.topic).into()));
    }
    let grants = &named.caller.tenant()?.read;
    names.iter().try_for_each(|name| grants.check("read", name)).map_err(Error::forbidden)?;
    if names.is_empty() {
        return Ok(Vec::new());
    }
    let views = node.cluster.topics(Some(&Vec::from_iter(names))).await?;
    let all = views.iter().flat_map(|(name, view)| {
        (0..view.partitions()).map(|partition| TopicPartition::new(name.clone(), partition))
    });
    Ok(all.collect())
}

fn letter(Batch { records, .. }: &Batch, index: usize, pipeline: &str) -> Option<DeadLetter> {
    let cause = Cause::of(&Vec::from_iter(records.headers.get(index)), pipeline)?;
    let text =
        |bytes: &[u8]| String::from_utf8_lossy(&bytes[..bytes.len().min(SHOWN_BYTES)]).into_owned();
    let value = records.values.get(index);
    Some(DeadLetter {
        time: Time::at_millis(records.timestamps[index]),
        topic: text(cause.topic.as_bytes()),
        partition: cause.partition,
        offset: cause.offset,
        stage: text(cause.stage.as_bytes()),
        module: text(cause.culprit.as_bytes()),
        error: text(cause.message.as_bytes()),
        stack_trace: cause.stack_trace.map(|trace| text(trace.as_bytes())),
        key: records.keys.get(index).map(text),
        value: value.map(text),
        value_bytes: value.map_or(0, <[u8]>::len),
    })
}
