//! Runs this node's part of the fleet's jobs: pipelines, and replays of them.
//!
//! Two nodes that both run a job only share its partitions, through the job's own group. So a wrong
//! placement costs no correctness, and there is no consensus to keep.

mod board;
mod instance;
mod job;
mod listening;
mod logs;
mod placement;
mod reports;

use std::{
    collections::{BTreeMap, BTreeSet},
    convert::Infallible,
    sync::{Arc, Mutex},
    time::Duration,
};

pub use board::{Board, STEP_SECONDS};
pub use logs::LogTap;
pub use reports::JobReport;
use tokio::{
    sync::{Notify, OwnedSemaphorePermit, Semaphore, watch},
    task::JoinSet,
};
use tokio_util::sync::CancellationToken;
use tracing::Instrument;
use wasmill_core::position::Purpose;

use self::{
    instance::{Instance, JobId, Spec},
    job::Job,
    logs::Log,
    placement::Placement,
    reports::Reporter,
};
use super::{
    Node, Result,
    api::PipelineState,
    bundle::{Bundle, Terms},
    lock,
    store::{Name, Pipeline, Standing, State, owned_by},
};
use crate::{
    kafka::control::{Member, MemberEvent},
    pipeline::Setup,
};

/// A node that cannot confirm for this long that it knows the store stops its jobs, since one may
/// have been paused or have lost a grant.
pub const LEASE: Duration = Duration::from_secs(20);
const TICK: Duration = Duration::from_secs(1);
const TIDY_INTERVAL: Duration = Duration::from_secs(60);
const LEAVE_PATIENCE: Duration = Duration::from_secs(2);
const KEEP_PATIENCE: Duration = Duration::from_secs(60);
/// Each holds its files in memory meanwhile.
const PREPARING_FOR_A_TENANT: usize = 4;

pub struct Fleet {
    pub board: Mutex<Board>,
    slots: Mutex<BTreeSet<usize>>,
    jobs: Mutex<BTreeMap<JobId, Arc<Job>>>,
    /// There is something to tell the others.
    stirred: Notify,
    /// How many of the board's three topics have yet to be read to their ends.
    backlogs: watch::Sender<u8>,
    preparing: Mutex<BTreeMap<String, Arc<Semaphore>>>,
}

impl Default for Fleet {
    fn default() -> Self {
        let (board, slots, jobs, stirred, preparing) = Default::default();
        Self { board, slots, jobs, stirred, backlogs: watch::Sender::new(3), preparing }
    }
}

impl Fleet {
    pub async fn opened(&self) {
        let _ = self.backlogs.subscribe().wait_for(|left| *left == 0).await;
    }

    async fn turn_to_prepare(&self, tenant: &str) -> Option<OwnedSemaphorePermit> {
        let open = || Arc::new(Semaphore::new(PREPARING_FOR_A_TENANT));
        let turns = lock(&self.preparing).entry(tenant.into()).or_insert_with(open).clone();
        turns.acquire_owned().await.ok()
    }
}

pub async fn run(node: &Arc<Node>, stop: CancellationToken) -> Result<()> {
    let mut reporter = Reporter::new(node);
    let ended = tokio::select! {
        ended = place(node, stop) => ended,
        never = reporter.run() => match never {},
        never = listening::listen(node) => match never {},
        never = keep_commits(node) => match never {},
    };
    reporter.leave().await;
    ended
}

async fn place(node: &Arc<Node>, stop: CancellationToken) -> Result<()> {
    if stop.run_until_cancelled(node.opened()).await.is_none() {
        node.requests.close();
        return Ok(());
    }
    let (group, properties) =
        (node.topics.prefix.clone() + "nodes", &node.options.host.member_properties);
    let (member, mut events) = Member::new(&node.dialer, &group, properties, None)?;
    member.subscribe(&[&node.topics.slots])?;
    let (mut changes, mut tidy) = (node.store.changes(), tokio::time::interval(TIDY_INTERVAL));
    let (mut instances, mut tasks) = (BTreeMap::new(), JoinSet::new());
    let mut has_lease = true;
    let ended = loop {
        let state = node.store.state();
        node.accounts.follow_quotas(&state);
        if std::mem::replace(&mut has_lease, node.store.is_fresher_than(LEASE)) && !has_lease {
            tracing::warn!(
                "the store has been out of reach for {LEASE:?}; stopping every pipeline"
            );
        }
        let mut wanted = if has_lease { wanted(node, &state) } else { BTreeMap::new() };
        instances.retain(|id, specs: &mut watch::Sender<Option<Spec>>| {
            // One that was told to stop is on its way out, and is started anew once it has gone.
            let spec = wanted.remove(id).filter(|_| specs.borrow().is_some());
            specs.send_if_modified(|old| *old != spec && (*old = spec, true).1);
            !specs.is_closed()
        });
        for (id, spec) in wanted {
            instances.insert(id.clone(), spawn(node, id, spec, &mut tasks));
        }
        tokio::select! {
            () = stop.cancelled() => break Ok(()),
            Some(event) = events.recv() => if let Err(error) = move_slots(node, event) {
                break Err(error);
            },
            Some(_) = tasks.join_next() => instances.retain(|_, specs| !specs.is_closed()),
            _ = changes.changed() => {}
            _ = tidy.tick() => lock(&node.fleet.board).tidy(&state),
            () = tokio::time::sleep(TICK) => {}
        }
    };
    node.requests.close();
    instances.values().for_each(|specs| drop(specs.send_replace(None)));
    lock(&node.fleet.slots).clear();
    drop(events);
    let _ = tokio::time::timeout(LEAVE_PATIENCE, member.leave()).await;
    while tasks.join_next().await.is_some() {}
    ended
}

fn move_slots(node: &Node, event: MemberEvent) -> Result<()> {
    let mut slots = lock(&node.fleet.slots);
    match event {
        MemberEvent::Failed(error) => return Err(error.into()),
        MemberEvent::Assigned(given) if given.is_empty() => return Ok(()),
        MemberEvent::Assigned(given) => slots.extend(given.iter().map(|it| it.partition as usize)),
        MemberEvent::Revoked { partitions, .. } => {
            partitions.iter().for_each(|it| _ = slots.remove(&(it.partition as usize)));
        }
    }
    tracing::info!("this node has {} of the fleet's slots", slots.len());
    node.fleet.stirred.notify_one();
    Ok(())
}

fn wanted(node: &Node, state: &State) -> BTreeMap<JobId, Spec> {
    let (own, board) = (lock(&node.fleet.slots).clone(), lock(&node.fleet.board));
    let others = board.nodes().filter(|(name, _)| **name != node.name);
    let others =
        others.flat_map(|(name, peer)| peer.slots.iter().map(|&slot| (name.as_str(), slot)));
    let (placement, mut wanted) = (Placement::new(&own, others), BTreeMap::new());
    for tenant in state.tenants.values().filter(|tenant| tenant.standing == Standing::Active) {
        let terms = Terms::of(node, state, tenant, []);
        for (name, pipeline) in owned_by(&state.pipelines, &tenant.name) {
            let mut add = |replay, version, launch, range| {
                let Some(version) = pipeline.version(version).cloned() else { return };
                let secrets = state.secrets_named(&tenant.name, &version.secrets);
                let terms = Terms { secrets, ..terms.clone() };
                let spec = Spec { name: name.clone(), version, launch, terms, replay: range };
                wanted.insert((pipeline.id.clone(), replay), spec);
            };
            if !pipeline.paused && placement.is_here(&pipeline.id, pipeline.instances) {
                add(None, pipeline.current, pipeline.launch, None);
            }
            for replay in pipeline.running_replays() {
                if placement.is_here(&format!("{}/{}", pipeline.id, replay.id), 1) {
                    add(Some(replay.id), replay.version, 0, Some(replay.range.clone()));
                }
            }
        }
    }
    wanted
}

fn spawn(
    node: &Arc<Node>,
    id: JobId,
    spec: Spec,
    tasks: &mut JoinSet<()>,
) -> watch::Sender<Option<Spec>> {
    let (job, (tenant, pipeline)) = (Job::new(Log::new(&node.name, id.1)), &spec.name);
    let span = tracing::error_span!("job", %tenant, %pipeline, replay = id.1);
    job.log.attach(&span);
    lock(&node.fleet.jobs).insert(id.clone(), job.clone());
    let (sender, specs) = watch::channel(Some(spec));
    let (instance, node) =
        (Instance { node: node.clone(), id, job: job.clone(), specs }, node.clone());
    tasks.spawn(async move {
        Box::pin(instance.supervise()).instrument(span).await;
        job.end();
        node.fleet.stirred.notify_one();
    });
    sender
}

/// Kafka forgets a group that stays empty, so those of stopped pipelines are visited now and then.
async fn keep_commits(node: &Node) -> Infallible {
    let interval = node.options.keep_interval;
    tokio::time::sleep(interval / 10).await;
    loop {
        let (state, own) = (node.store.state(), lock(&node.fleet.slots).clone());
        for (name, pipeline) in &state.pipelines {
            let job = lock(&node.fleet.jobs).get(&(pipeline.id.clone(), None)).cloned();
            if job.is_none_or(|job| job.phase().state == PipelineState::Failed)
                && Placement::new(&own, [].into_iter()).is_here(&pipeline.id, 1)
                && let Ok(Err(error)) =
                    tokio::time::timeout(KEEP_PATIENCE, keep(node, name, pipeline)).await
            {
                tracing::warn!(tenant = %name.0, pipeline = %name.1, "cannot renew its commits: {error}");
            }
        }
        tokio::time::sleep(interval).await;
    }
}

async fn keep(node: &Node, name: &Name, pipeline: &Pipeline) -> Result<()> {
    let (state, version) = (node.store.state(), pipeline.current());
    let terms = Terms::of(node, &state, state.tenant(&name.0)?, &version.secrets);
    let bundle = Bundle::fetch(node, terms, &name.1, version).await?;
    Ok(bundle.context(Setup::new(bundle.live_config()?, Purpose::Run))?.keep_commits().await?)
}
