//! From a survey to a running pipeline, and the leaving of its group at the end.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use tokio_util::sync::CancellationToken;
use wasmill_core::{
    config::OnDataLoss,
    position::{Loss, Why},
};

use super::*;
use crate::{
    pipeline::{Error, Survey},
    sandbox::{Program, Sandbox},
};

/// Past this, the group is left to notice by itself that the member has gone.
const LEAVE_PATIENCE: Duration = Duration::from_secs(2);

/// Runs until the stop is reached, something fails, or `stop` is cancelled.
pub async fn run(
    survey: Survey,
    sandbox: &Sandbox,
    program: Program,
    stop: CancellationToken,
) -> Result<Ending> {
    let Some(launched) = stop.run_until_cancelled(launch(survey, sandbox, program)).await else {
        return Ok(Ending::Stopped);
    };
    let mut driver = launched?;
    let ending = driver.drive(&stop).await;
    driver.report(Instant::now());
    if let Some(member) = driver.membership.into_member() {
        let _ = tokio::time::timeout(LEAVE_PATIENCE, member.leave()).await;
    }
    ending
}

async fn launch(survey: Survey, sandbox: &Sandbox, program: Program) -> Result<Driver> {
    check_losses(&survey)?;
    let context = survey.context.clone();
    let (setup, config) = (&context.setup, &context.setup.config);
    let share = sandbox.share();
    let first_worker = share.run(Worker::new(&context, &program).start()).await?;
    let topology =
        context.at_launch(|| survey.topology.clone().with_targets(&context, None)).await?;
    announce(&survey);

    let now = Instant::now();
    let mut driver = Driver {
        topology: Arc::new(topology),
        fetcher: Fetcher::new(
            context.source.cluster.clone(),
            config.source.tuning,
            sandbox.workers(),
        ),
        producer: Producer::new(
            context.sink.cluster.clone(),
            config.sink.tuning,
            setup.transaction_group(),
        ),
        chores: FuturesUnordered::new(),
        lanes: BTreeMap::new(),
        next_lane: 0,
        unsettled: BTreeSet::new(),
        closing: BTreeSet::new(),
        goal: config.source.stop.is_some().then(|| Goal::new(&survey.plan, survey.future_stop)),
        membership: membership::State::new(&survey)?,
        working: working::State::new(program, share, sandbox.workers(), first_worker),
        delivering: delivering::State::new(setup.limit),
        committing: committing::State::new(&survey, now),
        discovering: discovering::State::new(&survey, now),
        reporting: reporting::State::new(now),
        stopping: None,
        tick_at: now,
        context: context.clone(),
    };
    survey.plan.lost_topics.iter().for_each(|loss| driver.count_loss(loss));
    driver.join(&survey.plan);
    Ok(driver)
}

fn check_losses(survey: &Survey) -> Result<()> {
    let of_partitions = survey.plan.partitions.values().filter_map(|planned| {
        let is_done = planned.stop.is_some_and(|stop| planned.start.cursor.offset >= stop);
        // A range that is delivered has lost nothing to retention.
        planned.start.loss.as_ref().filter(|loss| !(is_done && matches!(loss, Loss::Gap { .. })))
    });
    match survey.plan.lost_topics.iter().chain(of_partitions).next() {
        Some(loss) if survey.context.setup.config.source.on_data_loss == OnDataLoss::Fail => {
            Err(Error::data_loss(loss))
        }
        _ => Ok(()),
    }
}

fn announce(survey: &Survey) {
    let (request, partitions) = (&survey.context.request, || survey.plan.partitions.values());
    if let Some(unmatched) = survey.unmatched_pattern() {
        tracing::warn!("{unmatched}; waiting for one to appear");
    } else if survey.plan.sealed || partitions().all(|planned| planned.start.why == Why::Committed)
    {
        tracing::info!("resuming from the group's commits");
    } else {
        let passed: i64 = partitions()
            .map(|planned| (planned.start.cursor.offset - planned.log.start).max(0))
            .sum();
        tracing::info!("first start at {}, which passes over {passed} records", request.start);
    }
    match (&request.stop, survey.future_stop) {
        (Some(stop), Some(_)) => {
            tracing::info!("stopping at {stop}, which is in the future; waiting for it")
        }
        (Some(stop), None) => {
            let backlog: i64 = partitions().map(|planned| planned.lag()).sum();
            tracing::info!("stopping at {stop}, with {backlog} offsets to read");
        }
        (None, _) => {}
    }
}
