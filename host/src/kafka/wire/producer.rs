//! Sends each output partition's batches to its leader: idempotently, or in transactions.

use std::{
    collections::{BTreeSet, HashMap, HashSet, VecDeque},
    sync::Arc,
    time::Instant,
};

use futures_util::{FutureExt, StreamExt, future::BoxFuture, stream::FuturesUnordered};
use wasmill_core::{
    TopicPartition,
    batch::kafka::ProducerStamp,
    config::ProduceTuning,
    progress::{Origin, Outbox, Parcel, Reply, Report},
};

use super::{
    Cluster, GroupCommit,
    link::Link,
    produce::{Framed, Replies, produce},
    transaction::{Session, Transactions, idempotent_session},
};
use crate::{
    kafka::{Backoff, Error, Result},
    waiting::{finish, sleep_until},
};

const MAX_REQUESTS_IN_FLIGHT: usize = 5;
/// A request takes no further batch past this size.
const REQUEST_BYTES: usize = 1 << 20;

pub enum ProducerEvent {
    Delivered(Vec<Origin>),
    /// One output was refused alone. What is behind it goes on, unless [`Producer::close`] is called.
    Refused {
        partition: TopicPartition,
        origin: Origin,
        reason: String,
    },
    /// These will not be sent, since their partition is closed.
    Abandoned(Vec<Origin>),
    /// A topic refused a batch that its known limits allow.
    LimitsChanged,
    Committed,
    /// The transaction is given up, with everything in it. Its commit may have happened.
    Aborted(Error),
    Failed(Error),
}

enum Step {
    Began(Result<Session>),
    Enrolled(Result<()>, Vec<TopicPartition>),
    Committed(Result<()>),
}

pub struct Producer {
    cluster: Cluster,
    tuning: ProduceTuning,
    transactions: Option<Transactions>,
    session: Option<Session>,
    /// The one call to a coordinator that is under way.
    step: Option<BoxFuture<'static, Step>>,
    step_backoff: Backoff,
    /// Partitions in the open transaction.
    enrolled: HashSet<TopicPartition>,
    commit: Option<GroupCommit>,
    queues: HashMap<TopicPartition, Queue>,
    /// The queues that hold something.
    busy: BTreeSet<TopicPartition>,
    bytes: usize,
    /// Each with its number of requests in flight.
    brokers: HashMap<Arc<str>, (Link, usize)>,
    requests: FuturesUnordered<BoxFuture<'static, (Arc<str>, Replies)>>,
    events: VecDeque<ProducerEvent>,
    flush: bool,
    /// When to look again for something to send.
    look_at: Option<Instant>,
    trouble: Option<Error>,
}

struct Queue {
    outbox: Outbox,
    /// Where its batches in flight went. It turns to another broker only once they are answered.
    broker: Option<Arc<str>>,
    backoff: Backoff,
    retry_at: Instant,
    closed: bool,
}

impl Producer {
    /// With a group, outputs are written in transactions that commit that group's offsets.
    pub fn new(cluster: Cluster, tuning: ProduceTuning, transaction_group: Option<&str>) -> Self {
        Self {
            transactions: transaction_group
                .map(|group| Transactions::new(&cluster, group, tuning.transaction_timeout)),
            step_backoff: cluster.backoff(),
            cluster,
            tuning,
            session: None,
            step: None,
            enrolled: HashSet::new(),
            commit: None,
            queues: HashMap::new(),
            busy: BTreeSet::new(),
            bytes: 0,
            brokers: HashMap::new(),
            requests: FuturesUnordered::new(),
            events: VecDeque::new(),
            flush: false,
            look_at: Some(Instant::now()),
            trouble: None,
        }
    }

    /// The memory that undelivered outputs hold.
    pub fn byte_len(&self) -> usize {
        self.bytes
    }

    /// The last setback, until something is delivered.
    pub fn trouble(&self) -> Option<&Error> {
        self.trouble.as_ref()
    }

    pub fn push(&mut self, partition: TopicPartition, parcel: Parcel) {
        let now = Instant::now();
        let queue = self.queues.entry(partition.clone()).or_insert_with(|| {
            let (outbox, backoff) = (Outbox::new(self.tuning), self.cluster.backoff());
            Queue { outbox, broker: None, backoff, retry_at: now, closed: false }
        });
        if queue.closed {
            return self.events.push_back(ProducerEvent::Abandoned(parcel.origins));
        }
        queue.change(&mut self.bytes, |outbox| outbox.push(parcel, now));
        self.busy.insert(partition);
        self.look_at = Some(now);
    }

    /// While set, no batch lingers.
    pub fn set_flush(&mut self, flush: bool) {
        if flush && !self.flush {
            self.look_at = Some(Instant::now());
        }
        self.flush = flush;
    }

    /// Sends nothing more to a partition that has just refused a record.
    pub fn close(&mut self, partition: &TopicPartition) {
        if let Some(queue) = self.queues.get_mut(partition) {
            queue.closed = true;
            self.events.push_back(ProducerEvent::Abandoned(
                queue.change(&mut self.bytes, Outbox::abandon),
            ));
        }
    }

    /// Ends the transaction. Everything pushed must be delivered, and nothing is pushed until it ends.
    pub fn commit(&mut self, commit: GroupCommit) {
        self.commit = Some(commit);
        self.look_at = Some(Instant::now());
    }

    /// Forgets all undelivered outputs, and gives up the open transaction.
    pub fn reset(&mut self) {
        self.end_session();
        self.queues.clear();
        self.busy.clear();
        self.events.retain(|event| matches!(event, ProducerEvent::Failed(_)));
        (self.bytes, self.commit) = (0, None);
    }

    /// Cancel safe.
    pub async fn next(&mut self) -> ProducerEvent {
        loop {
            if let Some(event) = self.events.pop_front() {
                return event;
            }
            if self.look_at.take_if(|at| *at <= Instant::now()).is_some() {
                self.start_step();
                while self.session.is_some_and(|session| self.send_round(session)) {}
            }
            tokio::select! {
                Some((address, replies)) = self.requests.next() => self.receive(&address, replies),
                step = finish(&mut self.step) => self.end_step(step),
                () = sleep_until(self.look_at) => {}
            }
        }
    }

    fn end_session(&mut self) {
        (self.session, self.step, self.look_at) = (None, None, Some(Instant::now()));
        self.requests.clear();
        self.brokers.clear();
        self.enrolled.clear();
    }

    fn start_step(&mut self) {
        if self.step.is_some() {
            return;
        }
        let (cluster, transactions) = (self.cluster.clone(), self.transactions.clone());
        self.step = match (self.session, transactions) {
            (None, None) if self.busy.is_empty() => None,
            (None, transactions) => {
                let wait = self.trouble.as_ref().map(|_| self.step_backoff.step());
                let begin = async move {
                    tokio::time::sleep(wait.unwrap_or_default()).await;
                    Step::Began(match transactions {
                        Some(transactions) => transactions.new_session().await,
                        None => idempotent_session(&cluster).await,
                    })
                };
                Some(begin.boxed())
            }
            (Some(_), None) => None,
            (Some(session), Some(transactions)) => {
                if let Some(commit) = self.commit.take() {
                    Some(
                        async move { Step::Committed(transactions.commit(session, commit).await) }
                            .boxed(),
                    )
                } else {
                    let new: Vec<_> =
                        self.busy.iter().filter(|p| !self.enrolled.contains(p)).cloned().collect();
                    (!new.is_empty()).then(|| {
                        async move { Step::Enrolled(transactions.enrol(session, &new).await, new) }.boxed()
                    })
                }
            }
        };
    }

    fn end_step(&mut self, step: Step) {
        self.look_at = Some(Instant::now());
        match step {
            Step::Began(Ok(session)) => self.session = Some(session),
            Step::Began(Err(error)) if error.is_transient() => self.trouble = Some(error),
            Step::Enrolled(Ok(()), partitions) => self.enrolled.extend(partitions),
            Step::Committed(Ok(())) => {
                self.enrolled.clear();
                self.note_success();
                self.events.push_back(ProducerEvent::Committed);
            }
            Step::Began(Err(error))
            | Step::Enrolled(Err(error), _)
            | Step::Committed(Err(error)) => {
                self.start_over(error);
            }
        }
    }

    fn note_success(&mut self) {
        self.trouble = None;
        self.step_backoff.reset();
    }

    fn start_over(&mut self, error: Error) {
        self.trouble = Some(error.clone());
        if !error.is_transient() {
            self.reset();
            self.events.push_back(ProducerEvent::Failed(error));
        } else if self.transactions.is_some() {
            self.reset();
            self.events.push_back(ProducerEvent::Aborted(error));
        } else {
            tracing::info!("{error}; sending what is unacknowledged again, as a new producer");
            self.end_session();
            let now = Instant::now();
            self.queues.values_mut().for_each(|queue| queue.outbox.restart(now));
        }
    }

    /// Sends one request to each broker that has batches waiting; false if none has.
    fn send_round(&mut self, Session { id, epoch }: Session) -> bool {
        let (now, transactional) = (Instant::now(), self.transactions.is_some());
        let mut rounds: HashMap<Arc<str>, (Vec<Framed>, usize)> = HashMap::new();
        let mut look_again =
            |at: Instant| self.look_at = Some(self.look_at.map_or(at, |set| set.min(at)));
        // From a random place, so that full requests leave out no partition for long.
        let skip = fastrand::usize(..=self.busy.len());
        for partition in self.busy.iter().skip(skip).chain(self.busy.iter().take(skip)) {
            let Some(queue) = self.queues.get_mut(partition) else { continue };
            let is_enrolled = !transactional || self.enrolled.contains(partition);
            let Some(ready_at) = queue.outbox.ready_at(now, self.flush).filter(|_| is_enrolled)
            else {
                continue;
            };
            if ready_at.max(queue.retry_at) > now {
                look_again(ready_at.max(queue.retry_at));
                continue;
            }
            if !queue.outbox.has_in_flight() {
                let leader = self
                    .cluster
                    .leader(partition)
                    .inspect_err(|error| self.trouble = Some(error.clone()));
                queue.broker = leader.ok().map(|leader| leader.address);
            }
            let Some(address) = queue.broker.clone() else {
                queue.retry_at = now + queue.backoff.step();
                look_again(queue.retry_at);
                continue;
            };
            let in_flight = self.brokers.get(&address).map_or(0, |(_, in_flight)| *in_flight);
            let (batches, bytes) = rounds.entry(address).or_default();
            if in_flight < MAX_REQUESTS_IN_FLIGHT
                && *bytes < REQUEST_BYTES
                && let Some((batch, sequence)) = queue.change(&mut self.bytes, Outbox::poll_send)
            {
                *bytes += batch.byte_len();
                let bytes = batch.frame(ProducerStamp { id: id.0, epoch, sequence, transactional });
                batches.push(Framed { partition: partition.clone(), sequence, bytes });
            }
        }
        rounds.retain(|_, (batches, _)| !batches.is_empty());
        let sent = !rounds.is_empty();
        for (address, (mut batches, _)) in rounds {
            batches.sort_unstable_by(|a, b| a.partition.cmp(&b.partition));
            let new = || (self.cluster.link(&address), 0);
            let (link, in_flight) = self.brokers.entry(address.clone()).or_insert_with(new);
            *in_flight += 1;
            let transactional_id = self.transactions.as_ref().map(Transactions::id);
            let replies = produce(link, transactional_id, self.cluster.request_timeout(), batches);
            self.requests.push(replies.map(|replies| (address, replies)).boxed());
        }
        sent
    }

    fn receive(&mut self, address: &str, replies: Replies) {
        let now = Instant::now();
        self.look_at = Some(now);
        if let Some((_, in_flight)) = self.brokers.get_mut(address) {
            *in_flight -= 1;
        }
        for (partition, sequence, reply) in replies {
            let Some(queue) = self.queues.get_mut(&partition) else { continue };
            let reply = match reply {
                Ok(reply) => reply,
                Err(error) if error.is_transient() => {
                    self.cluster.mark_stale(&partition.topic);
                    if queue.retry_at <= now {
                        queue.retry_at = now + queue.backoff.step();
                    }
                    self.trouble = Some(error);
                    Reply::Retry
                }
                Err(error) => return self.start_over(error),
            };
            queue.outbox.handle_reply(sequence, reply);
            if !self.report(&partition, now) {
                let unclear = format!("the broker lost track of this producer on {partition}");
                return self.start_over(Error::Transient(unclear));
            }
        }
    }

    /// False if the partition's sequences can no longer be trusted.
    fn report(&mut self, partition: &TopicPartition, now: Instant) -> bool {
        while let Some(queue) = self.queues.get_mut(partition) {
            let report = queue.change(&mut self.bytes, |outbox| outbox.poll_report(now));
            if queue.outbox.byte_len() == 0 {
                self.busy.remove(partition);
            }
            let event = match report {
                None => break,
                Some(Report::Unclear) => return false,
                Some(Report::Halved) => ProducerEvent::LimitsChanged,
                Some(Report::Refused(origin, reason)) => {
                    ProducerEvent::Refused { partition: partition.clone(), origin, reason }
                }
                Some(Report::Delivered(origins)) => {
                    queue.backoff.reset();
                    if self.transactions.is_none() {
                        self.note_success();
                    }
                    ProducerEvent::Delivered(origins)
                }
            };
            self.events.push_back(event);
        }
        true
    }
}

impl Queue {
    /// Changes the outbox, and keeps the producer's total in step.
    fn change<T>(&mut self, total: &mut usize, change: impl FnOnce(&mut Outbox) -> T) -> T {
        *total -= self.outbox.byte_len();
        let result = change(&mut self.outbox);
        *total += self.outbox.byte_len();
        result
    }
}
