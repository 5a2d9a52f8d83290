//! Records arriving from the source, and records that turn out to be gone.

use std::{sync::Arc, time::Instant};

use wasmill_core::{
    config::OnDataLoss,
    position::{Log, Loss},
    progress::{Cursor, LaneId},
};

use super::{Chore, Driver};
use crate::{
    kafka::{
        self,
        wire::{Fate, FetchEvent},
    },
    pipeline::Error,
};

/// One to work on and one to follow it.
const QUEUED_SEGMENTS: usize = 2;

impl Driver {
    pub(super) fn on_fetch_event(&mut self, event: FetchEvent) {
        match event {
            FetchEvent::Records(id, fetched) => {
                let Some(lane) = self.lanes.get_mut(&id).filter(|_| !self.closing.contains(&id))
                else {
                    return;
                };
                self.context.metrics.fetches.inc();
                if let (None, Some(stop)) =
                    (lane.horizon, self.goal.as_ref().and_then(|goal| goal.future_stop))
                {
                    lane.horizon = fetched.first_batch_reaching(stop);
                }
                let end = self.fetcher.bounds(id).map_or(lane.end, |bounds| bounds.end);
                (lane.end, lane.fetched_at) = (end, Instant::now());
                if lane.stop.is_some_and(|stop| fetched.end().offset >= stop) {
                    self.fetcher.remove(id);
                }
                lane.queue.push_back(Arc::new(fetched));
                self.wake(id);
            }
            FetchEvent::OutOfRange(id, cursor) => self.locate(id, cursor),
            FetchEvent::Truncated { lane: id, read, to, end } => {
                let Some(lane) = self.lanes.get_mut(&id) else { return };
                lane.end = end;
                lane.loss = Some(Loss::Truncated { partition: lane.partition.clone(), read, to });
                self.wake(id);
            }
            FetchEvent::Failed(error) => self.stop(Err(error.into())),
        }
    }

    /// Gives a lane its next thing to do. Call after anything about it has changed.
    pub(super) fn wake(&mut self, id: LaneId) {
        let Some(lane) = self.lanes.get_mut(&id).filter(|_| !self.closing.contains(&id)) else {
            return;
        };
        if lane.stop.is_some_and(|stop| lane.read >= stop) {
            lane.queue.clear();
            return self.fetcher.remove(id);
        }
        while lane.queue.pop_front_if(|segment| segment.end().offset <= lane.read).is_some() {}
        self.fetcher.pause(id, lane.queue.len() >= QUEUED_SEGMENTS);
        if lane.busy {
            return;
        }
        if lane.queue.is_empty() {
            if let Some(loss) = lane.loss.take() {
                self.pass_loss(id, &loss);
            }
        } else if lane.read < lane.limit() {
            lane.busy = true;
            self.working.ready.push_back(id);
        }
    }

    /// A broker does not say where its log lies when it calls an offset out of range.
    fn locate(&mut self, id: LaneId, cursor: Cursor) {
        let Some(lane) = self.lanes.get(&id) else { return };
        let (partition, topic_id) = (lane.partition.clone(), lane.topic_id.clone());
        self.spawn(|context| async move {
            let cluster = &context.source.cluster;
            tokio::time::sleep(cluster.backoff().step()).await;
            let log = async {
                cluster.topics(Some(std::slice::from_ref(&partition.topic))).await?;
                if cluster.fate(&partition.topic, &topic_id) != Fate::Present {
                    return Ok(None);
                }
                Ok(context.logs([(partition.clone(), topic_id)]).await?.remove(&partition))
            };
            Chore::Located(id, cursor, log.await)
        });
    }

    pub(super) fn on_located(
        &mut self,
        id: LaneId,
        cursor: Cursor,
        log: kafka::Result<Option<Log>>,
    ) {
        let Some(lane) = self.lanes.get_mut(&id).filter(|_| !self.closing.contains(&id)) else {
            return;
        };
        match log {
            Ok(Some(log)) => {
                lane.end = log.end;
                lane.loss = Loss::outside(&lane.partition, cursor.offset, &log);
                if lane.loss.is_none() {
                    // The offset is there, so it was the epoch that the leader did not know.
                    self.fetcher.add(
                        id,
                        lane.partition.clone(),
                        log.topic_id,
                        Cursor::at(cursor.offset),
                    );
                }
                self.wake(id);
            }
            Ok(None) => self.check_topics(),
            Err(error) if error.is_transient() => self.locate(id, cursor),
            Err(error) => self.stop(Err(error.into())),
        }
    }

    /// Moves a lane over a gap or back to a truncation, once all before it has been worked on.
    fn pass_loss(&mut self, id: LaneId, loss: &Loss) {
        let Some(mut cursor) = loss.resume_at().filter(|_| self.accept_loss(loss)) else { return };
        let Some(lane) = self.lanes.get_mut(&id) else { return };
        if let (Some(stop), Some(goal)) = (lane.stop, &mut self.goal) {
            // A truncated log may never reach the stop again, and a gap may reach past it.
            let is_truncated = matches!(loss, Loss::Truncated { .. });
            let stop = if is_truncated { stop.min(lane.end.max(cursor.offset)) } else { stop };
            cursor = if cursor.offset < stop { cursor } else { Cursor::at(stop) };
            lane.stop = Some(stop);
            goal.set_stop(&lane.partition, stop);
        }
        lane.read = cursor.offset;
        lane.ledger.open(cursor, 0, None);
        self.fetcher.add(id, lane.partition.clone(), lane.topic_id.clone(), cursor);
        self.note_progress(id);
        self.wake(id);
    }

    /// Whether the pipeline goes on after this loss.
    pub(super) fn accept_loss(&mut self, loss: &Loss) -> bool {
        match self.context.setup.config.source.on_data_loss {
            OnDataLoss::Fail => self.stop(Err(Error::data_loss(loss))),
            OnDataLoss::Continue => self.count_loss(loss),
        }
        self.stopping.is_none()
    }

    pub(super) fn count_loss(&self, loss: &Loss) {
        let (metrics, records) = (&self.context.metrics, loss.records());
        metrics.data_losses.inc();
        metrics.lost_records.inc_by(records);
        let count = if records > 0 { format!(" ({records} records)") } else { String::new() };
        tracing::warn!("data was lost{count}: {loss}; going on from the first unread record");
    }
}
