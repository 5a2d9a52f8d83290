//! What a server lends a tenant's pipeline, and holds it to.

use std::sync::{Arc, Mutex};

use prometheus_client::metrics::counter::Counter;
use wasmill_core::config::Grants;

use super::{Error, Result};
use crate::{
    kafka::wire::{Cluster, Dialer},
    sandbox::{Sandbox, Share, Throttle},
};

const PRINTED_BYTES: usize = 8 << 20;
/// No topic is created for a tenant that could then write more partitions than this. Patterns that
/// match each other's outputs would create topics without end.
const MAX_PARTITIONS: i64 = 1000;

#[derive(Clone)]
pub struct Tenancy {
    pub dialer: Arc<Dialer>,
    pub account: Arc<Account>,
    pub readable: Grants,
    pub writable: Grants,
    /// The most copies of each module.
    pub workers: usize,
    /// Takes what a dry run prints.
    pub printed: Arc<Mutex<Vec<u8>>>,
}

/// One tenant's use of one process, over all of its pipelines.
pub struct Account {
    pub share: Share,
    /// In seconds.
    pub cpu: Arc<Throttle>,
    /// Read and written.
    pub bytes: Throttle,
    pub records_in: Counter,
    pub records_out: Counter,
    pub bytes_in: Counter,
    pub bytes_out: Counter,
}

impl Tenancy {
    pub(super) async fn check_room(&self, cluster: &Cluster, more_partitions: i64) -> Result<()> {
        let own =
            cluster.topics(None).await?.into_iter().filter(|(name, _)| self.writable.allow(name));
        let total =
            more_partitions + own.map(|(_, view)| i64::from(view.partitions())).sum::<i64>();
        if total > MAX_PARTITIONS {
            return Err(Error::refused(format_args!(
                "with its missing outputs, the topics that this tenant may write would have {total} \
                 partitions, and none is created past {MAX_PARTITIONS}. Ask the operator to create them"
            )));
        }
        Ok(())
    }

    /// Whether a dry run has printed as much as one reply may hold.
    pub(super) fn has_printed_enough(&self) -> bool {
        self.printed.lock().unwrap().len() > PRINTED_BYTES
    }
}

impl Account {
    pub fn new(sandbox: &Sandbox, cores: f64, bytes_per_second: f64) -> Self {
        let cpu = Arc::new(Throttle::new(cores));
        let (records_in, records_out, bytes_in, bytes_out) = Default::default();
        let (share, bytes) =
            (sandbox.share().held_to(cpu.clone()), Throttle::new(bytes_per_second));
        Self { share, cpu, bytes, records_in, records_out, bytes_in, bytes_out }
    }

    pub(super) fn count(&self, made: &super::worker::Made) {
        self.records_in.inc_by(made.records_in);
        self.records_out.inc_by(made.records_out);
        self.bytes_in.inc_by(made.bytes_in);
        self.bytes_out.inc_by(made.bytes_out);
        self.bytes.spend((made.bytes_in + made.bytes_out) as f64);
    }
}
