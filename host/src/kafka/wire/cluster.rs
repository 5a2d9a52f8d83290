//! What is known of brokers, topics and leaders.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use futures_util::{StreamExt, stream::FuturesUnordered};
use kafka_protocol::{
    ResponseError,
    messages::{MetadataRequest, MetadataResponse, metadata_request::MetadataRequestTopic},
};
use tokio::{sync::Notify, time::sleep};
use tokio_util::task::AbortOnDropHandle;
use wasmill_core::{TopicPartition, progress::TopicId};

use super::{
    Dialer,
    calls::{Call, check, topic_name},
    link::Link,
};
use crate::kafka::{Backoff, Error, Result};

/// A broker can lag behind the cluster, so a topic must be missing for this long to count as deleted.
const MISSING_UNTIL_DELETED: Duration = Duration::from_secs(2);
/// How long one broker has to answer before the next is asked as well.
const HEAD_START: Duration = Duration::from_millis(500);

#[derive(Clone)]
pub struct Cluster {
    shared: Arc<Shared>,
    _refresher: Arc<AbortOnDropHandle<()>>,
}

struct Shared {
    dialer: Arc<Dialer>,
    state: Mutex<State>,
    became_stale: Notify,
}

#[derive(Default)]
struct State {
    /// The broker that answered last. Keeping to one keeps the view from going back in time.
    contact: Option<Link>,
    brokers: HashMap<i32, Arc<str>>,
    controller: i32,
    /// By address, for lookups.
    kept_links: HashMap<String, Link>,
    topics: HashMap<Arc<str>, Known>,
    stale: BTreeSet<Arc<str>>,
}

enum Known {
    Present(Arc<TopicView>),
    Missing { since: Instant, confirmed: Instant },
}

#[derive(Debug)]
pub struct TopicView {
    pub id: TopicId,
    pub(super) uuid: uuid::Uuid,
    /// Node and epoch, by partition.
    leaders: Vec<(i32, i32)>,
}

impl TopicView {
    pub fn partitions(&self) -> i32 {
        self.leaders.len() as i32
    }
}

pub(super) struct Leader {
    pub address: Arc<str>,
    pub epoch: i32,
    pub topic: Arc<TopicView>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Present,
    Deleted,
    Recreated,
}

impl Cluster {
    pub fn new(dialer: Arc<Dialer>) -> Self {
        let shared =
            Arc::new(Shared { dialer, state: Mutex::default(), became_stale: Notify::new() });
        let refresher = AbortOnDropHandle::new(tokio::spawn(shared.clone().refresh_stale()));
        Self { shared, _refresher: Arc::new(refresher) }
    }

    pub fn backoff(&self) -> Backoff {
        Backoff::of(&self.shared.dialer.settings)
    }

    pub(super) fn request_timeout(&self) -> Duration {
        self.shared.dialer.settings.request_timeout
    }

    /// Asks for these topics, or with `None` for all but Kafka's own. Missing ones are left out.
    pub async fn topics(
        &self,
        names: Option<&[Arc<str>]>,
    ) -> Result<BTreeMap<Arc<str>, Arc<TopicView>>> {
        self.shared.topics(names).await
    }

    /// How many brokers the last answer about topics named.
    pub fn brokers(&self) -> usize {
        self.shared.state.lock().unwrap().brokers.len()
    }

    /// Has the topic looked up again soon.
    pub fn mark_stale(&self, topic: &Arc<str>) {
        if self.shared.state.lock().unwrap().stale.insert(topic.clone()) {
            self.shared.became_stale.notify_one();
        }
    }

    /// What has become of the topic that had this id, as far as is known.
    pub fn fate(&self, topic: &str, id: &TopicId) -> Fate {
        match self.shared.state.lock().unwrap().topics.get(topic) {
            Some(Known::Present(view)) if view.id.contradicts(id) => Fate::Recreated,
            Some(known) if known.is_deleted() => Fate::Deleted,
            _ => Fate::Present,
        }
    }

    /// Where a partition is served; if that is unknown, it is looked up for next time.
    pub(super) fn leader(&self, partition: &TopicPartition) -> Result<Leader> {
        let find = || {
            let state = self.shared.state.lock().unwrap();
            let Known::Present(topic) = state.topics.get(&partition.topic)? else { return None };
            let &(node, epoch) = topic.leaders.get(partition.partition as usize)?;
            Some(Leader { address: state.brokers.get(&node)?.clone(), epoch, topic: topic.clone() })
        };
        find().ok_or_else(|| {
            self.mark_stale(&partition.topic);
            Error::transient(format!("{partition} has no leader"))
        })
    }

    pub(super) fn link(&self, address: &str) -> Link {
        Link::new(self.shared.dialer.clone(), address.into())
    }

    /// A link that is shared, for requests that a broker answers at once.
    pub(super) fn kept_link(&self, address: &str) -> Link {
        let links = &mut self.shared.state.lock().unwrap().kept_links;
        links.entry(address.into()).or_insert_with(|| self.link(address)).clone()
    }

    pub(super) fn drop_kept_links(&self) {
        self.shared.state.lock().unwrap().kept_links.clear();
    }

    pub(super) async fn controller(&self) -> Result<Link> {
        self.topics(Some(&[])).await?;
        let state = self.shared.state.lock().unwrap();
        let address = state.brokers.get(&state.controller);
        Ok(self.link(address.ok_or_else(|| Error::transient("the cluster has no controller"))?))
    }

    /// For requests that any broker can answer, and that may be made twice.
    pub(super) async fn call_any<C: Call + Clone>(&self, request: C) -> Result<C::Response> {
        self.shared.call_any(request).await
    }
}

pub(super) fn address(host: &str, port: i32) -> String {
    if host.contains(':') { format!("[{host}]:{port}") } else { format!("{host}:{port}") }
}

impl Known {
    fn is_deleted(&self) -> bool {
        matches!(self, Self::Missing { since, confirmed } if *confirmed - *since >= MISSING_UNTIL_DELETED)
    }
}

impl Shared {
    async fn refresh_stale(self: Arc<Self>) {
        loop {
            self.became_stale.notified().await;
            let mut backoff = Backoff::of(&self.dialer.settings);
            loop {
                let names = Vec::from_iter(std::mem::take(&mut self.state.lock().unwrap().stale));
                if names.is_empty() {
                    break;
                }
                if let Err(error) = self.topics(Some(&names)).await {
                    tracing::debug!("{error}");
                }
                sleep(backoff.step()).await;
            }
        }
    }

    async fn topics(
        &self,
        names: Option<&[Arc<str>]>,
    ) -> Result<BTreeMap<Arc<str>, Arc<TopicView>>> {
        let ask =
            |name: &Arc<str>| MetadataRequestTopic::default().with_name(Some(topic_name(name)));
        let request = MetadataRequest::default()
            .with_topics(names.map(|names| names.iter().map(ask).collect()))
            .with_allow_auto_topic_creation(false);
        let reply = self.call_any(request).await?;
        let mut state = self.state.lock().unwrap();
        let found = state.learn(reply, names.is_some());
        if !state.stale.is_empty() {
            self.became_stale.notify_one();
        }
        found
    }

    /// Asks the last contact first, then every other known broker in turn, until one answers.
    async fn call_any<C: Call + Clone>(&self, request: C) -> Result<C::Response> {
        let (mut contact, mut others) = {
            let state = self.state.lock().unwrap();
            let known = state.brokers.values().map(|address| address.to_string());
            let all: BTreeSet<_> =
                known.chain(self.dialer.settings.brokers.iter().cloned()).collect();
            (state.contact.clone(), Vec::from_iter(all))
        };
        others
            .retain(|address| contact.as_ref().is_none_or(|contact| contact.address() != address));
        fastrand::shuffle(&mut others);
        let mut asked = FuturesUnordered::new();
        let mut failure = None;
        loop {
            let dial = |address| Link::new(self.dialer.clone(), address);
            if let Some(link) = contact.take().or_else(|| others.pop().map(dial)) {
                let reply = link.call(request.clone(), Duration::ZERO);
                asked.push(async { (reply.await, link) });
            }
            tokio::select! {
                answer = asked.next() => match answer {
                    Some((Ok(reply), link)) => {
                        self.state.lock().unwrap().contact = Some(link);
                        return Ok(reply);
                    }
                    Some((Err(error), _)) if failure.as_ref().is_none_or(Error::is_transient) => {
                        failure = Some(error);
                    }
                    Some(_) => {}
                    None => return Err(failure.unwrap_or_else(|| Error::permanent("no broker is named"))),
                },
                () = sleep(HEAD_START), if !others.is_empty() => {}
            }
        }
    }
}

impl State {
    fn learn(
        &mut self,
        reply: MetadataResponse,
        by_name: bool,
    ) -> Result<BTreeMap<Arc<str>, Arc<TopicView>>> {
        if reply.brokers.is_empty() {
            return Err(Error::transient("the broker does not know its cluster yet"));
        }
        let brokers = reply.brokers.iter().map(|b| (b.node_id.0, address(&b.host, b.port).into()));
        (self.brokers, self.controller) = (brokers.collect(), reply.controller_id.0);
        self.kept_links.retain(|kept, _| self.brokers.values().any(|address| **address == **kept));
        let (mut found, mut failure) = (BTreeMap::new(), Ok(()));
        for topic in reply.topics.into_iter().filter(|topic| by_name || !topic.is_internal) {
            let name: Arc<str> = topic.name.unwrap_or_default().as_str().into();
            if topic.error_code == ResponseError::UnknownTopicOrPartition.code() {
                self.note_missing(name);
                continue;
            }
            if topic.partitions.is_empty() {
                let doing = format!("looking up topic {name}");
                failure = check(topic.error_code, &doing).and(Err(Error::transient(doing)));
                continue;
            }
            let mut leaders = vec![(-1, -1); topic.partitions.len()];
            for partition in &topic.partitions {
                if let Some(leader) = leaders.get_mut(partition.partition_index as usize) {
                    *leader = (partition.leader_id.0, partition.leader_epoch);
                }
            }
            let id = TopicId::from_bytes(topic.topic_id.into_bytes());
            let view = Arc::new(TopicView { id, uuid: topic.topic_id, leaders });
            self.topics.insert(name.clone(), Known::Present(view.clone()));
            found.insert(name, view);
        }
        failure.map(|()| found)
    }

    fn note_missing(&mut self, name: Arc<str>) {
        let confirmed = Instant::now();
        let since = match self.topics.get(&name) {
            Some(Known::Missing { since, .. }) => *since,
            Some(Known::Present(_)) => confirmed,
            None => return,
        };
        let known = Known::Missing { since, confirmed };
        if !known.is_deleted() {
            self.stale.insert(name.clone());
        }
        self.topics.insert(name, known);
    }
}
