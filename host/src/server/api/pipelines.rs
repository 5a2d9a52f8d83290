//! Listing, pausing and deleting pipelines.

use std::time::Duration;

use super::{
    caller::{Caller, Named},
    *,
};
use crate::kafka::wire::Lookup;

/// A status shows no positions rather than wait for a broker that is down.
const LOOKUP_PATIENCE: Duration = Duration::from_secs(2);

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_pipelines))
        .routes(routes!(status, delete_pipeline))
        .routes(routes!(pause))
        .routes(routes!(resume))
}

/// List pipelines
#[utoipa::path(get, path = "/pipelines", responses((status = OK, body = Pipelines)))]
async fn list_pipelines(caller: Caller) -> Reply<Pipelines> {
    caller.scope.as_ref().map(|_| caller.tenant()).transpose()?;
    let (state, board) = (&caller.state, caller.node.board());
    let own = state.pipelines.iter().filter(|(name, _)| caller.may_see(&name.0));
    let pipelines = own.map(|(name, pipeline)| views::summary(state, &board, name, pipeline));
    Ok(Json(Pipelines { pipelines: pipelines.collect() }))
}

/// Show a pipeline's state, versions, positions and replays
#[utoipa::path(get, path = "/pipelines/{name}", responses((status = OK, body = Status)))]
async fn status(named: Named) -> Reply<Status> {
    let mut status = reported_status(&named);
    if status.partitions.is_empty() {
        let stored = tokio::time::timeout(LOOKUP_PATIENCE, stored_positions(&named)).await;
        status.partitions = stored.ok().and_then(Result::ok).unwrap_or_default();
        status.summary.lag = status.partitions.iter().map(|it| it.lag).reduce(i64::saturating_add);
    }
    Ok(Json(status))
}

fn reported_status(Named { caller, name, pipeline }: &Named) -> Status {
    let (board, mut nodes, mut partitions) = (caller.node.board(), Vec::new(), Vec::new());
    for (node, report) in board.reports(&pipeline.id, None) {
        let (phase, node) = (report.phase.clone(), node.clone());
        let place =
            |it: &PartitionPosition| PartitionPosition { node: Some(node.clone()), ..it.clone() };
        partitions.extend(report.partitions.iter().map(place));
        let (state, version, restarts) = (phase.state, phase.version, phase.restarts);
        nodes.push(InstanceStatus { node, state, version, restarts, error: phase.error });
    }
    partitions.sort_by(|a, b| {
        (&a.topic, a.partition, b.current).cmp(&(&b.topic, b.partition, a.current))
    });
    partitions.dedup_by(|a, b| (&a.topic, a.partition) == (&b.topic, b.partition));
    Status {
        summary: views::summary(&caller.state, &board, name, pipeline),
        group: pipeline.current().group.clone(),
        versions: pipeline.versions.iter().rev().map(|version| version.info.clone()).collect(),
        nodes,
        partitions,
        replays: views::replays(&board, pipeline),
    }
}

async fn stored_positions(named: &Named) -> Result<Vec<PartitionPosition>> {
    let (admin, tenant) = (&named.caller.node.admin, named.caller.tenant()?);
    let mut commits = admin.stored(&named.pipeline.current().group).await?.commits;
    commits.retain(|partition, _| tenant.read.allow(&partition.topic));
    let ends = admin.offsets(&Vec::from_iter(commits.keys().cloned()), Lookup::End).await?;
    let positions = commits.iter().map(|(partition, commit)| {
        let (committed, end) = (commit.cursor.offset, ends[partition]);
        PartitionPosition {
            topic: partition.topic.to_string(),
            partition: partition.partition,
            current: committed,
            committed,
            end,
            lag: (end - committed).max(0),
            node: None,
        }
    });
    Ok(positions.collect())
}

/// Stop a pipeline, and keep its progress
#[utoipa::path(post, path = "/pipelines/{name}/pause", responses((status = OK, body = Summary)))]
async fn pause(named: Named) -> Reply<Summary> {
    let state = named.edit("pause", |pipeline| {
        pipeline.paused = true;
        Ok(String::new())
    });
    named.caller.node.summary(&*state.await?, &named.name)
}

/// Start a paused or failed pipeline again
#[utoipa::path(post, path = "/pipelines/{name}/resume", responses((status = OK, body = Summary)))]
async fn resume(named: Named) -> Reply<Summary> {
    let (node, name) = (&named.caller.node, &named.name);
    let has_failed = node.summary(&named.caller.state, name)?.state == PipelineState::Failed;
    let state = named.edit("resume", |pipeline| {
        pipeline.launch += u32::from(std::mem::take(&mut pipeline.paused) || has_failed);
        Ok(String::new())
    });
    node.summary(&*state.await?, name)
}

/// Stop a pipeline and forget it. Its group's commits stay until Kafka expires them
#[utoipa::path(delete, path = "/pipelines/{name}", responses((status = OK, body = Nothing)))]
async fn delete_pipeline(Named { caller, name, .. }: Named) -> Reply<Nothing> {
    let written = caller.node.store.write(caller.change(&name.0, "delete"), |state| {
        state.pipeline(&name)?;
        state.pipelines.remove(&name);
        Ok(format!("pipeline {}", name.1))
    });
    written.await.map(|_| Json(Nothing {}))
}
