//! Estimates how many stored bytes a plan has to read, from a sample of each topic.

use std::{collections::BTreeMap, time::Duration};

use wasmill_core::{
    config::FetchTuning,
    progress::{Cursor, LaneId},
};

use super::Survey;
use crate::kafka::wire::{FetchEvent, Fetcher};

const SAMPLE_BYTES: i32 = 16 << 10;
const SAMPLE_PATIENCE: Duration = Duration::from_secs(2);

impl Survey {
    /// `None` if some topic gave no sample in time.
    pub async fn backlog_bytes(&self) -> Option<u64> {
        let mut topics = BTreeMap::new();
        for (partition, planned) in
            self.plan.partitions.iter().filter(|(_, planned)| planned.lag() > 0)
        {
            topics.entry(&partition.topic).or_insert((partition, planned, 0)).2 += planned.lag();
        }
        let samples = Vec::from_iter(topics.into_values());
        let tuning = FetchTuning { partition_max_bytes: SAMPLE_BYTES, ..FetchTuning::default() };
        let mut fetcher = Fetcher::new(self.context.source.cluster.clone(), tuning, 1);
        for (lane, (partition, planned, _)) in (0..).zip(&samples) {
            let first = Cursor::at(planned.start.cursor.offset.max(planned.log.start));
            fetcher.add(LaneId(lane), (*partition).clone(), planned.log.topic_id.clone(), first);
        }
        let estimate = async {
            let mut bytes = 0.0;
            while !fetcher.is_empty() {
                let FetchEvent::Records(lane, segment) = fetcher.next().await else { return None };
                fetcher.remove(lane);
                bytes += segment.bytes_per_offset() * samples[lane.0 as usize].2 as f64;
            }
            Some(bytes as u64)
        };
        tokio::time::timeout(SAMPLE_PATIENCE, estimate).await.ok()?
    }
}
