//! A ledger and an outbox against a model broker that loses requests and replies, and refuses
//! records. A separate checker looks at the broker's log after every step.

use std::{
    collections::{BTreeSet, VecDeque},
    time::{Duration, Instant},
};

use proptest::{collection::vec, prelude::*};

use super::*;
use crate::{
    batch::{
        Records,
        kafka::{Chunk, Decoder, OpenBatch, ProducerStamp, Record, SealedBatch, Segment},
    },
    config::ProduceTuning,
    seeded,
};

#[derive(Clone, Debug)]
enum Step {
    Read { records: i64, sealed: bool },
    Send,
    Serve,
    LoseRequest,
    LoseReply,
    Answer { newest: bool },
    Idle,
}

fn step() -> impl Strategy<Value = Step> {
    prop_oneof![
        4 => (0..6i64, any::<bool>()).prop_map(|(records, sealed)| Step::Read { records, sealed }),
        8 => Just(Step::Send),
        6 => Just(Step::Serve),
        1 => Just(Step::LoseRequest),
        1 => Just(Step::LoseReply),
        6 => any::<bool>().prop_map(|newest| Step::Answer { newest }),
        1 => Just(Step::Idle),
    ]
}

/// One partition, with Kafka's rules for an idempotent producer. A record's timestamp names it.
#[derive(Default)]
struct Broker {
    log: Vec<i64>,
    recent: VecDeque<i32>,
    expected: Option<i32>,
    refuses: BTreeSet<i64>,
}

impl Broker {
    fn produce(&mut self, batch: &SealedBatch, sequence: i32) -> Reply {
        let bytes = batch.frame(ProducerStamp { id: 1, epoch: 0, sequence, transactional: false });
        let (segment, mut chunk) =
            (Segment::scan(&bytes, vec![]).unwrap().unwrap(), Chunk::default());
        Decoder::new(&segment, 0..i64::MAX, &mut Vec::new()).next(&mut chunk).unwrap();
        let records = &chunk.batch.records.timestamps;
        if records.iter().any(|record| self.refuses.contains(record)) {
            return Reply::Refused("too large".into());
        }
        if self.recent.iter().rev().take(5).any(|&seen| seen == sequence) {
            return Reply::Stored;
        }
        if self.expected.is_some_and(|expected| expected != sequence) {
            return Reply::OutOfSequence;
        }
        self.log.extend(records.iter());
        self.recent.push_back(sequence);
        self.expected = Some(sequence + records.len() as i32);
        Reply::Stored
    }
}

struct World {
    now: Instant,
    broker: Broker,
    outbox: Outbox,
    ledger: Ledger<()>,
    read: i64,
    requests: VecDeque<(SealedBatch, i32)>,
    replies: VecDeque<(i32, Reply)>,
    blamed: BTreeSet<i64>,
    restarted: bool,
}

impl World {
    fn take(&mut self, step: Step) {
        match step {
            Step::Read { records, sealed } => self.read(records, sealed),
            Step::Send if self.outbox.ready_at(self.now, true).is_some() => {
                self.requests.extend(self.outbox.poll_send());
            }
            Step::Send => {}
            Step::Serve | Step::LoseRequest | Step::LoseReply => {
                let Some((batch, sequence)) = self.requests.pop_front() else { return };
                let served = !matches!(step, Step::LoseRequest);
                let reply = served.then(|| self.broker.produce(&batch, sequence));
                let reply = reply.filter(|_| matches!(step, Step::Serve));
                self.replies.push_back((sequence, reply.unwrap_or(Reply::Retry)));
            }
            Step::Answer { newest: true } => self.answer(self.replies.len().wrapping_sub(1)),
            Step::Answer { newest: false } => self.answer(0),
            Step::Idle => self.now += Duration::from_secs(10),
        }
    }

    fn read(&mut self, count: i64, sealed: bool) {
        let offsets: Vec<_> = (self.read..self.read + count).collect();
        self.read += count;
        let ticket = Ticket { lane: LaneId(0), number: self.ledger.next_number() };
        self.ledger.open(Cursor::at(self.read), offsets.len(), ());
        let (mut records, mut batch) = (Records::default(), OpenBatch::default());
        for (index, &offset) in offsets.iter().enumerate() {
            records.writer().push(offset, None, None, []);
            batch.push(Record::of(&records, index), 3);
        }
        if count > 0 {
            let origins = vec![Origin { ticket, offsets }];
            let mut parcel = Parcel { content: Content::Open(batch), origins, max_bytes: 9_999 };
            if sealed {
                parcel.seal(crate::config::Codec::None);
            }
            self.outbox.push(parcel, self.now);
        }
    }

    fn answer(&mut self, index: usize) {
        let Some((sequence, reply)) = self.replies.remove(index) else { return };
        self.outbox.handle_reply(sequence, reply);
        while let Some(report) = self.outbox.poll_report(self.now) {
            match report {
                Report::Delivered(origins) => {
                    for origin in origins {
                        self.ledger.settle(origin.ticket.number, origin.offsets.len());
                    }
                }
                Report::Refused(origin, _) => {
                    assert!(self.blamed.insert(origin.offsets[0]));
                    self.ledger.settle(origin.ticket.number, 1);
                }
                Report::Halved => {}
                Report::Unclear => {
                    self.outbox.restart(self.now);
                    (self.broker.expected, self.restarted) = (None, true);
                    self.broker.recent.clear();
                }
            }
        }
    }

    fn check(&self) {
        assert!(self.blamed.is_subset(&self.broker.refuses), "an innocent record was blamed");
        let mut seen = BTreeSet::new();
        let firsts: Vec<_> = self.broker.log.iter().filter(|&&r| seen.insert(r)).collect();
        assert!(firsts.is_sorted(), "out of order: {:?}", self.broker.log);
        assert!(self.restarted || firsts.len() == self.broker.log.len(), "stored twice");
        for offset in 0..self.ledger.committable().offset {
            assert!(seen.contains(&offset) || self.blamed.contains(&offset), "{offset} is lost");
        }
    }
}

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn nothing_is_lost_reordered_or_wrongly_blamed(steps in vec(step(), 0..200), refuses in vec(0..80i64, 0..3)) {
        let mut world = World {
            now: Instant::now(),
            broker: Broker { refuses: refuses.into_iter().collect(), ..Broker::default() },
            outbox: Outbox::new(ProduceTuning { codec: crate::config::Codec::None, ..Default::default() }),
            ledger: Ledger::new(Cursor::at(0)),
            read: 0,
            requests: VecDeque::new(),
            replies: VecDeque::new(),
            blamed: BTreeSet::new(),
            restarted: false,
        };
        for step in steps {
            world.take(step);
            world.check();
        }
        for step in [Step::Send, Step::Serve, Step::Answer { newest: false }].iter().cycle().take(900) {
            world.take(step.clone());
        }
        world.check();
        prop_assert_eq!(world.ledger.committable().offset, world.read);
        prop_assert_eq!(world.outbox.byte_len(), 0);
    }
}

#[test]
fn no_commit_passes_an_abandoned_output() {
    let mut ledger = Ledger::new(Cursor::at(0));
    ledger.open(Cursor::at(10), 2, ());
    ledger.open(Cursor::at(20), 0, ());
    ledger.bar(4);
    ledger.settle(0, 1);
    assert_eq!(ledger.committable().offset, 0);
    ledger.settle(0, 1);
    assert_eq!(ledger.committable().offset, 4);
}
