//! `plan`, `replay` and `reset`, on a deployed pipeline.

use std::time::Duration;

use tokio_util::sync::CancellationToken;
use wasmill_core::{
    config::{FilePositions, Flags},
    position::Purpose,
};

use super::{
    caller::{Given, Named},
    *,
};
use crate::pipeline::{self, PlanReport, ResetReport, Setup};

const MAX_RUNNING_REPLAYS: usize = 4;
/// Of a start or a stop, which is stored.
const MAX_RANGE_BYTES: usize = 16 << 10;
const DRY_RUN_RECORDS: usize = 20;
const MAX_DRY_RUN_RECORDS: usize = 1000;
const DRY_RUN_PATIENCE: Duration = Duration::from_secs(30);

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(plan))
        .routes(routes!(start_replay, list_replays))
        .routes(routes!(cancel_replay))
        .routes(routes!(dry_run))
        .routes(routes!(reset))
}

/// Show where each partition would start and stop: in a replay of a range or, given none, in the pipeline
#[utoipa::path(post, path = "/pipelines/{name}/plan", request_body = Range, responses((status = OK, body = PlanReport)))]
async fn plan(named: Named, Given(request): Given<StartReplay>) -> Reply<PlanReport> {
    let range =
        Some(request.range).filter(|it| it.start.is_some() || it.stop.is_some() || it.dead_letters);
    let bundle = named.bundle(named.pipeline.current()).await?;
    let (setup, _) = bundle.setup(range.as_ref(), false).await?;
    Ok(Json(bundle.survey(setup).await?.plan_report().await))
}

/// Process a range or the dead letters again, beside the live pipeline
#[utoipa::path(post, path = "/pipelines/{name}/replays", request_body = StartReplay, responses((status = OK, body = StartedReplay)))]
async fn start_replay(named: Named, Given(request): Given<StartReplay>) -> Reply<StartedReplay> {
    let (StartReplay { range, again, allow_stale }, version) = (request, named.pipeline.current());
    if [&range.start, &range.stop, &range.timezone]
        .into_iter()
        .flatten()
        .any(|it| it.len() > MAX_RANGE_BYTES)
    {
        return Err(Error::invalid(format_args!(
            "a position may have at most {MAX_RANGE_BYTES} bytes"
        )));
    }
    let is_same =
        |replay: &&Replay| (&replay.range, replay.version) == (&range, version.info.version);
    if let Some(running) = named.pipeline.running_replays().find(is_same) {
        return Ok(Json(StartedReplay { replay: Some(running.clone()) }));
    }
    let bundle = named.bundle(version).await?;
    let (setup, _) = bundle.setup(Some(&range), false).await?;
    let live = bundle.live_config()?.sink.routes;
    let is_guarded = !allow_stale && setup.config.sink.routes.iter().any(|it| live.contains(it));
    if bundle.survey(setup).await?.admit_replay(again, is_guarded).await?.is_none() {
        return Ok(Json(StartedReplay { replay: None }));
    }
    let state = named.edit("replay", |pipeline| {
        if pipeline.running_replays().count() >= MAX_RUNNING_REPLAYS {
            let limit = MAX_RUNNING_REPLAYS;
            return Err(Error::conflict(format_args!(
                "{limit} replays are running; wait, or cancel one"
            )));
        }
        if pipeline.current != version.info.version {
            return Err(Error::conflict("another version was deployed meanwhile; try again"));
        }
        let id = pipeline.replays.last().map_or(0, |last| last.id) + 1;
        let (error, ended_at, offsets, offsets_done) = Default::default();
        let (records_in, records_out, bad_records) = Default::default();
        pipeline.replays.push(Replay {
            id,
            state: ReplayState::Running,
            version: pipeline.current,
            range: range.clone(),
            started_at: Time::now(),
            error,
            ended_at,
            offsets,
            offsets_done,
            records_in,
            records_out,
            bad_records,
        });
        pipeline.trim();
        let stop = range.stop.as_deref().unwrap_or("latest");
        let what = range
            .start
            .as_ref()
            .map_or("dead letters".into(), |start| format!("{start} to {stop}"));
        Ok(format!(", replay {id}: {what}"))
    });
    let state = state.await?;
    Ok(Json(StartedReplay {
        replay: state.pipeline(&named.name)?.replays.iter().rfind(is_same).cloned(),
    }))
}

/// List a pipeline's replays
#[utoipa::path(get, path = "/pipelines/{name}/replays", responses((status = OK, body = Replays)))]
async fn list_replays(named: Named) -> Json<Replays> {
    Json(Replays { replays: views::replays(&named.caller.node.board(), &named.pipeline) })
}

/// Stop a replay. Started again, it goes on from where it was
#[utoipa::path(delete, path = "/pipelines/{name}/replays/{id}", responses((status = OK, body = Replay)))]
async fn cancel_replay(named: Named) -> Reply<Replay> {
    let replays = views::replays(&named.caller.node.board(), &named.pipeline);
    let replay = replays.into_iter().find(|it| named.caller.part("id").parse() == Ok(it.id));
    let replay = replay.ok_or_else(|| Error::not_found("there is no such replay"))?;
    let replay = Replay { state: ReplayState::Cancelled, ended_at: Some(Time::now()), ..replay };
    let cancelled = named.edit("cancel replay", |pipeline| {
        let mut replays = pipeline.replays.iter_mut();
        let running = replays.find(|it| it.id == replay.id && it.state == ReplayState::Running);
        *running.ok_or_else(|| Error::conflict("this replay has ended already"))? = replay.clone();
        Ok(format!(", replay {}", replay.id))
    });
    cancelled.await?;
    Ok(Json(replay))
}

/// Show the first outputs of a replay; nothing is written or committed
#[utoipa::path(post, path = "/pipelines/{name}/dry-run", request_body = DryRun, responses((status = OK, body = DryRunRecords)))]
async fn dry_run(
    named: Named,
    Given(DryRun { range, limit }): Given<DryRun>,
) -> Reply<DryRunRecords> {
    let limit = limit.unwrap_or(DRY_RUN_RECORDS);
    if !(1..=MAX_DRY_RUN_RECORDS).contains(&limit) {
        return Err(Error::invalid(format_args!(
            "the limit must be from 1 to {MAX_DRY_RUN_RECORDS}"
        )));
    }
    let bundle = named.bundle(named.pipeline.current()).await?;
    let (setup, program) = bundle.setup(Some(&range), true).await?;
    let survey = bundle.survey(Setup { limit: Some(limit), ..setup }).await?;
    let printed =
        survey.context.setup.tenancy.as_ref().map(|it| it.printed.clone()).unwrap_or_default();
    let running =
        pipeline::run(survey, &named.caller.node.sandbox, program, CancellationToken::new());
    let ended = tokio::time::timeout(DRY_RUN_PATIENCE, Box::pin(running)).await;
    let slow = |_| {
        Error::invalid(format_args!(
            "a dry run may take {DRY_RUN_PATIENCE:?}; give a smaller range"
        ))
    };
    ended.map_err(slow)??;
    let text = std::mem::take(&mut *crate::server::lock(&printed));
    let records = serde_json::Deserializer::from_slice(&text).into_iter().map_while(|it| it.ok());
    Ok(Json(DryRunRecords { records: records.collect() }))
}

/// Move the stored progress of a pipeline that is paused or has failed
#[utoipa::path(post, path = "/pipelines/{name}/reset", request_body = Reset, responses((status = OK, body = ResetReport)))]
async fn reset(named: Named, Given(Reset { start, timezone }): Given<Reset>) -> Reply<ResetReport> {
    let state = named.caller.node.summary(&named.caller.state, &named.name)?.state;
    if !matches!(state, PipelineState::Paused | PipelineState::Suspended | PipelineState::Failed) {
        return Err(Error::conflict("the pipeline is running; pause it first"));
    }
    let version = named.pipeline.current();
    let bundle = named.bundle(version).await?;
    let config =
        bundle.config(&Flags { start, timezone, ..Flags::default() }, FilePositions::StartOnly)?;
    let (start, usual) = (config.source.start.to_string(), bundle.live_config()?.source.start);
    let survey =
        bundle.survey(Setup { create_topics: true, ..Setup::new(config, Purpose::Reset) }).await?;
    let report = survey.reset(&version.group, &usual).await?;
    let noted = named.edit("reset", |pipeline| {
        pipeline.launch += 1;
        Ok(format!(", to {start}"))
    });
    noted.await.map(|_| Json(report))
}
