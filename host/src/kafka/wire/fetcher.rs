//! Keeps one Fetch going to each leader, within a bound on memory.

use std::{
    collections::{BTreeMap, HashMap, VecDeque},
    ops::Deref,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use futures_util::{
    FutureExt, StreamExt,
    future::{AbortHandle, Abortable, BoxFuture, abortable},
    stream::FuturesUnordered,
};
use wasmill_core::{
    TopicPartition,
    batch::kafka::Segment,
    config::FetchTuning,
    progress::{Cursor, LaneId, TopicId},
};

use super::{
    Bounds, Cluster,
    fetch::{Answer, Ask, fetch},
    link::Link,
};
use crate::{
    kafka::{Backoff, Error, Result},
    waiting::sleep_until,
};

/// While a partition is left out, the others' long poll is this short, so that it is not kept waiting.
const SHORT_WAIT: Duration = Duration::from_millis(20);

/// A segment that counts against the fetcher's memory until it is dropped.
pub struct Fetched {
    segment: Segment,
    held_bytes: Arc<AtomicUsize>,
}

impl Deref for Fetched {
    type Target = Segment;

    fn deref(&self) -> &Segment {
        &self.segment
    }
}

impl Drop for Fetched {
    fn drop(&mut self) {
        self.held_bytes.fetch_sub(self.segment.byte_len(), Relaxed);
    }
}

/// After anything but `Records`, the lane is no longer fetched.
pub enum FetchEvent {
    Records(LaneId, Fetched),
    OutOfRange(LaneId, Cursor),
    Truncated { lane: LaneId, read: i64, to: Cursor, end: i64 },
    Failed(Error),
}

type Answers = (Arc<str>, Vec<(LaneId, Result<Answer>)>);

/// What to ask of one broker, each with the turn that it was last served in, and how long to wait.
type Wanted = (Vec<(u64, Ask)>, Duration);

pub struct Fetcher {
    cluster: Cluster,
    tuning: FetchTuning,
    max_held_bytes: usize,
    held_bytes: Arc<AtomicUsize>,
    lanes: BTreeMap<LaneId, Lane>,
    brokers: HashMap<Arc<str>, Broker>,
    fetches: FuturesUnordered<Abortable<BoxFuture<'static, Answers>>>,
    events: VecDeque<FetchEvent>,
    /// Counts replies that had records.
    turn: u64,
    /// When to look again for something to fetch.
    look_at: Option<Instant>,
}

struct Lane {
    partition: TopicPartition,
    topic_id: TopicId,
    cursor: Cursor,
    bounds: Bounds,
    in_flight: bool,
    paused: bool,
    /// The turn in which it last got records. The longest unserved is asked for first, so none
    /// starves, and a batch past the size limits comes once its partition is in front.
    served: u64,
    backoff: Backoff,
    trouble: Option<(Error, Instant)>,
}

struct Broker {
    link: Link,
    fetch: Option<(AbortHandle, Vec<LaneId>)>,
}

impl Fetcher {
    /// `consumers` is how many segments are worked on at once.
    pub fn new(cluster: Cluster, tuning: FetchTuning, consumers: usize) -> Self {
        let (reply, segment) = (tuning.max_bytes as usize, tuning.partition_max_bytes as usize);
        Self {
            cluster,
            tuning,
            max_held_bytes: (3 * reply).max((2 * consumers + 2) * segment.min(reply)).max(1 << 20),
            held_bytes: Arc::default(),
            lanes: BTreeMap::new(),
            brokers: HashMap::new(),
            fetches: FuturesUnordered::new(),
            events: VecDeque::new(),
            turn: 0,
            look_at: None,
        }
    }

    pub fn add(
        &mut self,
        id: LaneId,
        partition: TopicPartition,
        topic_id: TopicId,
        cursor: Cursor,
    ) {
        // A long poll for other partitions would keep this one waiting.
        if let Ok(leader) = self.cluster.leader(&partition)
            && self.brokers.get(&leader.address).is_some_and(|broker| broker.fetch.is_some())
            && let Some(Broker { fetch: Some((fetch, asked)), .. }) =
                self.brokers.remove(&leader.address)
        {
            fetch.abort();
            self.land(&asked);
        }
        let (bounds, backoff) = (Bounds::default(), self.cluster.backoff());
        let (in_flight, paused, served, trouble) = (false, false, 0, None);
        let lane = Lane {
            partition,
            topic_id,
            cursor,
            bounds,
            in_flight,
            paused,
            served,
            backoff,
            trouble,
        };
        self.lanes.insert(id, lane);
        self.look_at = Some(Instant::now());
    }

    pub fn remove(&mut self, id: LaneId) {
        self.lanes.remove(&id);
    }

    pub fn pause(&mut self, id: LaneId, paused: bool) {
        if let Some(lane) = self.lanes.get_mut(&id) {
            if lane.paused && !paused {
                self.look_at = Some(Instant::now());
            }
            lane.paused = paused;
        }
    }

    pub fn is_empty(&self) -> bool {
        self.lanes.is_empty()
    }

    /// Whether fetching waits for segments to be dropped.
    pub fn is_full(&self) -> bool {
        self.held_bytes.load(Relaxed) >= self.max_held_bytes
    }

    /// As of the lane's last fetch.
    pub fn bounds(&self, id: LaneId) -> Option<Bounds> {
        self.lanes.get(&id).map(|lane| lane.bounds)
    }

    /// Why some partition cannot be fetched, if one cannot.
    pub fn trouble(&self) -> Option<&Error> {
        self.lanes.values().find_map(|lane| lane.trouble.as_ref()).map(|(error, _)| error)
    }

    /// Cancel safe. Call again after dropping a segment, so that the room is used.
    pub async fn next(&mut self) -> FetchEvent {
        loop {
            if let Some(event) = self.events.pop_front() {
                return event;
            }
            let has_room = !self.is_full();
            if has_room && self.look_at.is_some_and(|at| at <= Instant::now()) {
                self.send();
            }
            tokio::select! {
                Some(answers) = self.fetches.next() => {
                    if let Ok(answers) = answers {
                        self.receive(answers);
                    }
                }
                () = sleep_until(self.look_at.filter(|_| has_room)) => {}
            }
        }
    }

    fn send(&mut self) {
        let now = Instant::now();
        let mut wanted: HashMap<Arc<str>, Wanted> = HashMap::new();
        for (&id, lane) in self.lanes.iter_mut().filter(|(_, lane)| !lane.in_flight) {
            let is_due = lane.trouble.as_ref().is_none_or(|(_, retry_at)| *retry_at <= now);
            let leader = self.cluster.leader(&lane.partition).and_then(|leader| {
                let recreated = leader.topic.id.contradicts(&lane.topic_id);
                if recreated {
                    Err(Error::transient("the topic was recreated"))
                } else {
                    Ok(leader)
                }
            });
            match leader {
                Ok(leader) => {
                    let new = || (Vec::new(), self.tuning.max_wait);
                    let (asks, wait) = wanted.entry(leader.address.clone()).or_insert_with(new);
                    if is_due && !lane.paused {
                        let (partition, cursor) = (lane.partition.clone(), lane.cursor);
                        asks.push((lane.served, Ask { lane: id, partition, cursor, leader }));
                    } else {
                        *wait = SHORT_WAIT.min(*wait);
                    }
                }
                Err(error) if is_due => lane.trouble = Some((error, now + lane.backoff.step())),
                Err(_) => {}
            }
        }
        for (address, (mut asks, wait)) in wanted {
            let new = || Broker { link: self.cluster.link(&address), fetch: None };
            let broker = self.brokers.entry(address.clone()).or_insert_with(new);
            if broker.fetch.is_some() || asks.is_empty() {
                continue;
            }
            asks.sort_by_key(|(served, _)| *served);
            let asks: Vec<_> = asks.into_iter().map(|(_, ask)| ask).collect();
            let asked: Vec<_> = asks.iter().map(|ask| ask.lane).collect();
            for id in &asked {
                self.lanes.entry(*id).and_modify(|lane| lane.in_flight = true);
            }
            let answers =
                fetch(&broker.link, self.tuning, wait, asks).map(|answers| (address, answers));
            let (answers, handle) = abortable(answers.boxed());
            broker.fetch = Some((handle, asked));
            self.fetches.push(answers);
        }
        let retries = self.lanes.values().filter_map(|lane| lane.trouble.as_ref());
        self.look_at = retries.map(|(_, retry_at)| *retry_at).filter(|&at| at > now).min();
    }

    fn land(&mut self, asked: &[LaneId]) {
        for id in asked {
            self.lanes.entry(*id).and_modify(|lane| lane.in_flight = false);
        }
    }

    fn receive(&mut self, (address, answers): Answers) {
        let now = Instant::now();
        self.look_at = Some(now);
        if let Some((_, asked)) =
            self.brokers.get_mut(&address).and_then(|broker| broker.fetch.take())
        {
            self.land(&asked);
        }
        for (id, answer) in answers {
            let Some(lane) = self.lanes.get_mut(&id) else { continue };
            let last_event = match answer {
                Ok(Answer::Records(segment, bounds)) => {
                    (lane.bounds, lane.trouble) = (bounds, None);
                    lane.backoff.reset();
                    if let Some(segment) = segment {
                        self.turn += 1;
                        (lane.cursor, lane.served) = (segment.end(), self.turn);
                        self.held_bytes.fetch_add(segment.byte_len(), Relaxed);
                        let fetched = Fetched { segment, held_bytes: self.held_bytes.clone() };
                        self.events.push_back(FetchEvent::Records(id, fetched));
                    }
                    continue;
                }
                Err(error) if error.is_transient() => {
                    self.cluster.mark_stale(&lane.partition.topic);
                    lane.trouble = Some((error, now + lane.backoff.step()));
                    continue;
                }
                Ok(Answer::OutOfRange) => FetchEvent::OutOfRange(id, lane.cursor),
                Ok(Answer::Truncated(to, Bounds { end, .. })) => {
                    FetchEvent::Truncated { lane: id, read: lane.cursor.offset, to, end }
                }
                Err(error) => FetchEvent::Failed(error),
            };
            self.lanes.remove(&id);
            self.events.push_back(last_event);
        }
    }
}
