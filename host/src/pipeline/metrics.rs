//! What a pipeline tells Prometheus, its probes and its progress bar.

use std::{
    collections::BTreeMap,
    sync::{Mutex, atomic::AtomicU64},
};

use prometheus_client::{
    encoding::text::encode,
    metrics::{counter::Counter, family::Family, gauge::Gauge, histogram::Histogram},
    registry::{Metric, Registry},
};
use wasmill_core::TopicPartition;

type Labels = Vec<(&'static str, String)>;

pub const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";
const COMMIT_BUCKETS: [f64; 10] = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0];

pub struct Metrics {
    registry: Registry,
    /// Why the pipeline is not ready, unless it is.
    unready: Mutex<Option<String>>,
    positions: Mutex<BTreeMap<TopicPartition, PartitionGauges>>,
    pub records_in: Counter,
    pub records_out: Counter,
    pub bad_records: Counter,
    pub dead_letters: Counter,
    pub range_offsets: Gauge,
    pub range_offsets_done: Gauge,
    pub bytes_in: Counter,
    pub(super) bytes_out: Counter,
    pub(super) fetches: Counter,
    pub(super) data_losses: Counter,
    pub(super) lost_records: Counter,
    pub(super) rebalances: Counter,
    pub(super) aborted_transactions: Counter,
    pub(super) commit_seconds: Histogram,
    pub(super) max_lag: Gauge,
    pub(super) partitions: Gauge,
    module_seconds: Family<Labels, Counter<f64, AtomicU64>>,
    current_offset: Family<Labels, Gauge>,
    committed_offset: Family<Labels, Gauge>,
    lag: Family<Labels, Gauge>,
}

impl Metrics {
    pub(super) fn new(pipeline: &str) -> Self {
        let label = ("pipeline".into(), label_value(pipeline).into());
        let mut registry = Registry::with_prefix_and_labels("wasmill", [label].into_iter());
        let commit_seconds = Histogram::new(COMMIT_BUCKETS);
        registry.register("commit_seconds", "Time that a commit took", commit_seconds.clone());
        let r = &mut registry;
        Self {
            unready: Mutex::new(Some("starting".into())),
            positions: Mutex::default(),
            records_in: add(r, "records_in", "Source records processed"),
            records_out: add(r, "records_out", "Outputs made"),
            bad_records: add(r, "bad_records", "Source records that were rejected"),
            dead_letters: add(r, "dead_letters", "Dead letters made"),
            range_offsets: add(r, "range_offsets", "Offsets in a bounded run's range"),
            range_offsets_done: add(
                r,
                "range_offsets_done",
                "Offsets of the range that are delivered",
            ),
            bytes_in: add(r, "bytes_in", "Bytes of keys, values and headers processed"),
            bytes_out: add(r, "bytes_out", "Bytes of outputs made, before compression"),
            fetches: add(r, "fetches", "Fetches that brought records, counted for each partition"),
            data_losses: add(r, "data_losses", "Losses of data that the pipeline went on from"),
            lost_records: add(r, "lost_records", "Offsets that vanished before they were read"),
            rebalances: add(r, "rebalances", "Times that partitions were assigned or taken away"),
            aborted_transactions: add(
                r,
                "aborted_transactions",
                "Transactions given up and done again",
            ),
            commit_seconds,
            max_lag: add(r, "max_lag", "The largest lag of this instance's partitions"),
            partitions: add(r, "partitions", "Partitions that this instance reads"),
            module_seconds: add(r, "module_seconds", "Time spent in a module"),
            current_offset: add(r, "current_offset", "The first offset that is not yet delivered"),
            committed_offset: add(r, "committed_offset", "The offset that was last committed"),
            lag: add(r, "lag", "Offsets between the current one and the log's end"),
            registry,
        }
    }

    /// In the OpenMetrics text format.
    pub fn render(&self) -> String {
        let mut text = String::new();
        encode(&mut text, &self.registry).expect("a string takes any text");
        text
    }

    pub fn unready(&self) -> Option<String> {
        self.unready.lock().unwrap().clone()
    }

    pub(super) fn set_unready(&self, why: Option<String>) {
        *self.unready.lock().unwrap() = why;
    }

    pub(super) fn set_module_seconds(&self, stage: usize, module: &str, seconds: f64) {
        let labels = vec![("stage", stage.to_string()), ("module", label_value(module))];
        let counter = self.module_seconds.get_or_create(&labels);
        counter.inc_by((seconds - counter.get()).max(0.0));
    }

    pub(super) fn add_partition(&self, partition: &TopicPartition) -> PartitionGauges {
        let labels = partition_labels(partition);
        self.partitions.inc();
        let gauges = PartitionGauges {
            current: self.current_offset.get_or_create_owned(&labels),
            committed: self.committed_offset.get_or_create_owned(&labels),
            lag: self.lag.get_or_create_owned(&labels),
        };
        self.positions.lock().unwrap().insert(partition.clone(), gauges.clone());
        gauges
    }

    /// The partitions that this instance reads.
    pub fn positions(&self) -> BTreeMap<TopicPartition, PartitionGauges> {
        self.positions.lock().unwrap().clone()
    }

    pub(super) fn remove_partition(&self, partition: &TopicPartition) {
        self.partitions.dec();
        self.positions.lock().unwrap().remove(partition);
        for family in [&self.current_offset, &self.committed_offset, &self.lag] {
            family.remove(&partition_labels(partition));
        }
    }
}

#[derive(Clone)]
pub struct PartitionGauges {
    pub current: Gauge,
    pub committed: Gauge,
    pub lag: Gauge,
}

fn add<M: Metric + Clone + Default>(registry: &mut Registry, name: &str, help: &str) -> M {
    let metric = M::default();
    registry.register(name, help, metric.clone());
    metric
}

fn partition_labels(partition: &TopicPartition) -> Labels {
    vec![("topic", partition.topic.to_string()), ("partition", partition.partition.to_string())]
}

/// Keeps a user's text from ending the label that it stands in.
fn label_value(text: &str) -> String {
    text.replace(|c: char| c.is_control() || c == '"' || c == '\\', "_")
}
