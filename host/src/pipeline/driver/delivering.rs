//! Outputs on their way to topics and stdout, and what comes back.

use std::{
    collections::{BTreeMap, HashMap},
    io,
    time::Instant,
};

use futures_util::FutureExt;
use wasmill_core::{
    TopicPartition,
    batch::Blame,
    progress::{Origin, Ticket},
};

use super::{Chore, Driver, Ending};
use crate::{
    kafka::wire::ProducerEvent,
    pipeline::{
        Error,
        printer::Printer,
        worker::{Done, Made, Task, Worker},
    },
};

pub struct State {
    printer: Printer,
    pub printing_bytes: usize,
    /// How many more outputs may be printed.
    limit: Option<usize>,
    /// Under exactly-once, records whose outputs a broker refused. The transaction is done again
    /// with these as bad records, so that none of their outputs is written.
    pub condemned: HashMap<TopicPartition, BTreeMap<i64, Blame>>,
    /// Since when outputs have waited with none acknowledged.
    pub waiting_since: Instant,
}

impl State {
    pub fn new(limit: Option<usize>) -> Self {
        let (printer, condemned) = Default::default();
        Self { printer, printing_bytes: 0, limit, condemned, waiting_since: Instant::now() }
    }
}

impl Driver {
    /// The lane's ledger must be waiting for these outputs already.
    pub(super) fn deliver(&mut self, done: Done) {
        let Done { task, parcels, made, .. } = done;
        if self.unsettled.is_empty() {
            self.delivering.waiting_since = Instant::now();
        }
        self.count(&made);
        for (partition, parcel) in parcels {
            self.producer.push(partition, parcel);
        }
        let Made { mut text, text_ends, .. } = made;
        if text.is_empty() {
            return;
        }
        if let Some(left) = &mut self.delivering.limit {
            let printed = text_ends.len().min(*left);
            text.truncate(text_ends[..printed].last().copied().unwrap_or(0));
            *left -= printed;
        }
        let (ticket, first_offset, bytes) = (task.ticket, task.range.start, text.len());
        self.delivering.printing_bytes += bytes;
        let printed = match &self.context.setup.tenancy {
            None => self.delivering.printer.print(text).left_future(),
            Some(tenancy) => {
                tenancy.printed.lock().unwrap().append(&mut text);
                if tenancy.has_printed_enough() {
                    self.delivering.limit = Some(0);
                }
                std::future::ready(Ok(())).right_future()
            }
        };
        self.chores.push(
            printed
                .map(move |result| Chore::Printed { ticket, first_offset, bytes, result })
                .boxed(),
        );
        if self.delivering.limit == Some(0) {
            self.stop(Ok(Ending::Finished));
        }
    }

    pub(super) fn on_printed(
        &mut self,
        ticket: Ticket,
        first_offset: i64,
        bytes: usize,
        result: io::Result<()>,
    ) {
        self.delivering.printing_bytes -= bytes;
        let origin = Origin { ticket, offsets: vec![first_offset] };
        let Err(error) = result else { return self.settle(&origin) };
        self.give_up(&origin);
        self.stop(match error.kind() {
            io::ErrorKind::BrokenPipe => Ok(Ending::OutputClosed),
            _ => Err(Error::failed(format_args!("cannot write to stdout: {error}"))),
        });
    }

    pub(super) fn on_producer_event(&mut self, event: ProducerEvent) {
        match event {
            ProducerEvent::Delivered(origins) => {
                origins.iter().for_each(|origin| self.settle(origin))
            }
            ProducerEvent::Abandoned(origins) => {
                origins.iter().for_each(|origin| self.give_up(origin))
            }
            ProducerEvent::Refused { partition, origin, reason } => {
                self.on_refused(&partition, &origin, reason)
            }
            ProducerEvent::LimitsChanged => self.discover_soon(),
            ProducerEvent::Committed => self.on_committed(Ok(())),
            ProducerEvent::Aborted(error) => {
                tracing::warn!(
                    "{error}; giving up the transaction, and going on from the last commit"
                );
                self.context.metrics.aborted_transactions.inc();
                self.rewind();
            }
            ProducerEvent::Failed(error) => self.fail_sink(error.into()),
        }
    }

    pub(super) fn flush_if_needed(&mut self) {
        let is_ending = !self.closing.is_empty()
            || self.goal.is_some() && self.fetcher.is_empty() && self.working.is_idle();
        let is_held_up =
            self.committing.holds_outputs || self.fetcher.is_full() || self.is_output_full();
        self.producer.set_flush(is_ending || is_held_up);
    }

    fn settle(&mut self, Origin { ticket, offsets }: &Origin) {
        self.delivering.waiting_since = Instant::now();
        if let Some(lane) = self.lanes.get_mut(&ticket.lane) {
            lane.ledger.settle(ticket.number, offsets.len());
            self.note_progress(ticket.lane);
        }
    }

    fn give_up(&mut self, origin: &Origin) {
        if let Some(lane) = self.lanes.get_mut(&origin.ticket.lane) {
            lane.ledger.bar(origin.offsets[0]);
        }
        self.settle(origin);
    }

    fn on_refused(&mut self, output: &TopicPartition, origin: &Origin, reason: String) {
        self.discover_soon();
        let (ticket, offset) = (origin.ticket, origin.offsets[0]);
        let Some(lane) = self.lanes.get_mut(&ticket.lane) else { return };
        let (partition, blame) = (lane.partition.clone(), Blame::of_output(&output.topic, &reason));
        let is_dead_letter = self
            .topology
            .all_destinations()
            .filter_map(|to| to.dead_letters.as_ref())
            .any(|target| target.topic == output.topic);
        let failure = if is_dead_letter {
            Some(Error::failed(format_args!(
                "topic {} would not take the dead letter of {partition} offset {offset}: {reason}. \
                 Change that topic's settings",
                output.topic
            )))
        } else if self.context.setup.transaction_group().is_some() {
            self.delivering.condemned.entry(partition).or_default().insert(offset, blame);
            self.context.metrics.aborted_transactions.inc();
            return self.rewind();
        } else {
            let Some(stretch) = lane.ledger.kept(ticket.number) else { return };
            if !stretch.refused.insert(offset) {
                return self.settle(origin);
            }
            let (fetched, range, condemned) =
                (stretch.fetched.clone(), offset..offset + 1, BTreeMap::new());
            let task = Task { ticket, partition, fetched, range, bad_in_a_row: 0, condemned };
            let mut done = Worker::set_aside(&self.context, &self.topology, task, &blame);
            lane.ledger.extend(ticket.number, done.outputs());
            let failure = done.failure.take();
            self.deliver(done);
            failure
        };
        match failure {
            None => self.settle(origin),
            Some(failure) if self.context.setup.transaction_group().is_some() => {
                self.fail_sink(failure)
            }
            Some(failure) => {
                self.producer.close(output);
                self.give_up(origin);
                self.stop(Err(failure));
            }
        }
    }
}
