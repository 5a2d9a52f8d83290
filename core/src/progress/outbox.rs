//! What may be sent to one output partition, so that a broker stores each batch once and in order.

use std::{
    collections::VecDeque,
    time::{Duration, Instant},
};

use super::{Content, Origin, Parcel};
use crate::{batch::kafka::SealedBatch, config::ProduceTuning};

/// A broker recognises a repeat among a producer's last five batches.
const WINDOW: usize = 5;
/// A broker that does not know a producer takes any sequence from it, so a later batch could
/// overtake a refused one. Only a recent acknowledgement shows that it does know.
const KNOWN_FOR: Duration = Duration::from_secs(5);

/// A broker's answer to one batch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reply {
    Stored,
    /// It may or may not be stored; the same bytes can be sent again.
    Retry,
    /// The broker expected another sequence, or does not know the producer.
    OutOfSequence,
    /// Not stored, because of what it holds.
    Refused(String),
}

#[derive(Debug, PartialEq, Eq)]
pub enum Report {
    Delivered(Vec<Origin>),
    /// This one record was refused alone. Nothing behind it has been stored.
    Refused(Origin, String),
    /// A batch was refused, and is tried in halves: the topic's limits may have changed.
    Halved,
    /// Sequences can no longer be trusted: take a new producer, and [`Outbox::restart`].
    Unclear,
}

#[derive(Debug)]
struct Attempt {
    parcel: Parcel,
    sequence: i32,
    state: State,
    /// An earlier send of it may have been stored.
    doubtful: bool,
}

#[derive(Debug, PartialEq)]
enum State {
    Due,
    InFlight,
    Answered(Reply),
}

#[derive(Debug)]
pub struct Outbox {
    tuning: ProduceTuning,
    /// Batches with a sequence, at most `WINDOW`. Their bytes do not change.
    attempts: VecDeque<Attempt>,
    /// Each with the time that it came.
    waiting: VecDeque<(Parcel, Instant)>,
    next_sequence: i32,
    known_until: Option<Instant>,
    bytes: usize,
}

impl Outbox {
    pub fn new(tuning: ProduceTuning) -> Self {
        let (attempts, waiting) = Default::default();
        Self { tuning, attempts, waiting, next_sequence: 0, known_until: None, bytes: 0 }
    }

    /// The memory that it holds; 0 when everything is delivered.
    pub fn byte_len(&self) -> usize {
        self.bytes
    }

    pub fn has_in_flight(&self) -> bool {
        self.attempts.iter().any(|attempt| attempt.state == State::InFlight)
    }

    pub fn push(&mut self, mut parcel: Parcel, now: Instant) {
        if let Some((last, _)) = self.waiting.back_mut() {
            let before = last.byte_len();
            if last.absorb(&mut parcel, self.tuning.batch_bytes) {
                self.bytes += last.byte_len() - before;
                return;
            }
        }
        self.bytes += parcel.byte_len();
        self.waiting.push_back((parcel, now));
    }

    /// When [`poll_send`](Self::poll_send) has a batch, if no reply is needed first.
    /// With `flush`, nothing lingers.
    pub fn ready_at(&self, now: Instant, flush: bool) -> Option<Instant> {
        let states = || self.attempts.iter().map(|attempt| &attempt.state);
        let known = self.known_until.is_some_and(|until| now < until);
        if states().any(|state| matches!(state, State::Answered(_)))
            || !known && self.has_in_flight()
        {
            return None;
        }
        if states().any(|state| *state == State::Due) {
            return Some(now);
        }
        let (next, since) = self.waiting.front().filter(|_| self.attempts.len() < WINDOW)?;
        let can_grow = matches!(next.content, Content::Open(_)) && self.waiting.len() == 1;
        Some(if can_grow && !flush { *since + self.tuning.linger } else { now })
    }

    /// The next batch and its sequence. Call only when it is ready.
    pub fn poll_send(&mut self) -> Option<(SealedBatch, i32)> {
        if !self.attempts.iter().any(|attempt| attempt.state == State::Due) {
            let (mut parcel, _) = self.waiting.pop_front()?;
            self.bytes -= parcel.byte_len();
            parcel.seal(self.tuning.codec);
            self.bytes += parcel.byte_len();
            let sequence = self.next_sequence;
            self.next_sequence = sequence.wrapping_add(parcel.count() as i32) & i32::MAX;
            self.attempts.push_back(Attempt {
                parcel,
                sequence,
                state: State::Due,
                doubtful: false,
            });
        }
        let attempt = self.attempts.iter_mut().find(|attempt| attempt.state == State::Due)?;
        attempt.state = State::InFlight;
        Some((attempt.parcel.seal(self.tuning.codec), attempt.sequence))
    }

    /// Replies may come in any order.
    pub fn handle_reply(&mut self, sequence: i32, reply: Reply) {
        if let Some(attempt) = self.attempts.iter_mut().find(|a| a.sequence == sequence) {
            attempt.state = State::Answered(reply);
        }
    }

    /// Call after each reply, until it gives `None` or [`Report::Unclear`].
    pub fn poll_report(&mut self, now: Instant) -> Option<Report> {
        let State::Answered(reply) = &self.attempts.front()?.state else { return None };
        match reply.clone() {
            Reply::Stored => {
                let parcel = self.attempts.pop_front()?.parcel;
                self.bytes -= parcel.byte_len();
                self.known_until = Some(now + KNOWN_FOR);
                Some(Report::Delivered(parcel.origins))
            }
            _ if self.has_in_flight() => None,
            Reply::Retry => {
                for attempt in &mut self.attempts {
                    (attempt.state, attempt.doubtful) = (State::Due, true);
                }
                self.known_until = None;
                None
            }
            Reply::Refused(reason) if self.attempts.iter().all(Attempt::is_surely_not_stored) => {
                self.refuse_first(reason, now)
            }
            Reply::Refused(_) | Reply::OutOfSequence => Some(Report::Unclear),
        }
    }

    /// Begins again for a new producer. What was unanswered may be stored twice.
    pub fn restart(&mut self, now: Instant) {
        self.take_back(now);
        (self.next_sequence, self.known_until) = (0, None);
    }

    /// Gives up everything that waits behind a refused record.
    pub fn abandon(&mut self) -> Vec<Origin> {
        let parcels = self.waiting.drain(..).map(|(parcel, _)| parcel);
        let abandon = |parcel: Parcel| {
            self.bytes -= parcel.byte_len();
            parcel.origins
        };
        parcels.flat_map(abandon).collect()
    }

    fn refuse_first(&mut self, reason: String, now: Instant) -> Option<Report> {
        self.next_sequence = self.attempts.front()?.sequence;
        self.known_until = None;
        self.take_back(now);
        let (mut parcel, _) = self.waiting.pop_front()?;
        self.bytes -= parcel.byte_len();
        if parcel.count() == 1 {
            return Some(Report::Refused(parcel.origins.pop()?, reason));
        }
        for half in parcel.halve(self.tuning.codec).into_iter().rev() {
            self.bytes += half.byte_len();
            self.waiting.push_front((half, now));
        }
        Some(Report::Halved)
    }

    fn take_back(&mut self, now: Instant) {
        while let Some(attempt) = self.attempts.pop_back() {
            self.waiting.push_front((attempt.parcel, now));
        }
    }
}

impl Attempt {
    fn is_surely_not_stored(&self) -> bool {
        let turned_down =
            matches!(self.state, State::Answered(Reply::Refused(_) | Reply::OutOfSequence));
        turned_down && !self.doubtful
    }
}
