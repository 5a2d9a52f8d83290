//! From a survey to a running pipeline, and the leaving of its group at the end.

use std::{sync::Arc, time::Instant};

use tokio_util::sync::CancellationToken;
use wasmill_core::{
    config::OnDataLoss,
    position::{Loss, Why},
};

use super::*;
use crate::{
    pipeline::{Error, Survey},
    sandbox::{Program, Sandbox, Share},
};

/// Runs until the stop is reached, something fails, or `stop` is cancelled.
pub async fn run(
    survey: Survey,
    sandbox: &Sandbox,
    program: Program,
    stop: CancellationToken,
) -> Result<Ending> {
    let Some(ready) = stop.run_until_cancelled(Ready::new(survey, sandbox, program)).await else {
        return Ok(Ending::Stopped);
    };
    let (ending, seat) = ready?.run(None, stop).await;
    if let Some(seat) = seat {
        seat.leave().await;
    }
    ending
}

/// A pipeline whose modules have started and whose outputs exist. It has not joined its group.
pub struct Ready {
    survey: Survey,
    program: Program,
    share: Share,
    workers: usize,
    first_worker: Box<Worker>,
    topology: Topology,
}

impl Ready {
    pub async fn new(survey: Survey, sandbox: &Sandbox, program: Program) -> Result<Self> {
        check_losses(&survey)?;
        let context = &survey.context;
        let (share, workers) = match &context.setup.tenancy {
            Some(tenancy) => (tenancy.account.share.clone(), tenancy.workers),
            None => (sandbox.share(), sandbox.workers()),
        };
        let first_worker = share.run(Worker::new(context, &program).start()).await?;
        let topology =
            context.at_launch(|| survey.topology.clone().with_targets(context, None)).await?;
        Ok(Self { survey, program, share, workers, first_worker, topology })
    }

    pub fn context(&self) -> &Arc<Context> {
        &self.survey.context
    }

    /// Takes over the seat of a pipeline that has stopped cleanly, if there is one and it fits, and
    /// at the end gives up its own.
    pub async fn run(
        self,
        mut seat: Option<Seat>,
        stop: CancellationToken,
    ) -> (Result<Ending>, Option<Seat>) {
        if let Some(unfit) = seat.take_if(|seat| !seat.fits(&self.survey.context.setup)) {
            unfit.leave().await;
        }
        let mut driver = match launch(self, seat) {
            Ok(driver) => driver,
            Err(error) => return (Err(error), None),
        };
        let ending = driver.drive(&stop).await;
        driver.report(Instant::now());
        (ending, driver.membership.into_seat(&driver.context.setup))
    }
}

fn launch(ready: Ready, seat: Option<Seat>) -> Result<Driver> {
    let Ready { survey, program, share, workers, first_worker, topology } = ready;
    let context = survey.context.clone();
    let (setup, config) = (&context.setup, &context.setup.config);
    announce(&survey);

    let now = Instant::now();
    let mut driver = Driver {
        topology: Arc::new(topology),
        fetcher: Fetcher::new(context.source.cluster.clone(), config.source.tuning, workers),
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
        membership: membership::State::new(&survey, seat)?,
        working: working::State::new(program, share, workers, first_worker),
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
