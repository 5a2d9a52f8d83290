//! The faults, and a seeded schedule of them.

use std::time::Duration;

use fastrand::Rng;

use crate::harness::proxy::ApiKey;

pub const BROKERS: i32 = 3;
pub const INSTANCES: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    Instance(usize, Harm),
    KillBroker {
        broker: i32,
        down: Duration,
    },
    /// Of that partition of the input and the outputs, to the next broker or the one after it.
    MoveLeaders {
        partition: i32,
        step: i32,
    },
    AddPartition,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Harm {
    /// SIGKILL, and a new process.
    Kill,
    /// SIGSTOP for so long.
    Freeze(Duration),
    /// Every connection is cut at its next request, for so long.
    CutOff(Duration),
    /// The broker takes the next request of this kind, and the reply is lost.
    CutReply(ApiKey),
    /// Every request is this late, for two seconds.
    Delay(Duration),
}

impl Fault {
    pub fn kind(self) -> &'static str {
        match self {
            Self::Instance(_, Harm::Kill) => "instance killed",
            Self::Instance(_, Harm::Freeze(_)) => "instance frozen",
            Self::Instance(_, Harm::CutOff(_)) => "instance cut off",
            Self::Instance(_, Harm::CutReply(_)) => "reply cut",
            Self::Instance(_, Harm::Delay(_)) => "requests delayed",
            Self::KillBroker { .. } => "broker killed",
            Self::MoveLeaders { .. } => "leaders moved",
            Self::AddPartition => "partition added",
        }
    }
}

/// Each fault with the pause after it. Every 20 faults hold all kinds, in a shuffled order.
pub fn schedule(seed: u64, count: usize) -> Vec<(Fault, Duration)> {
    let mut random = Rng::with_seed(seed);
    let mut faults = Vec::new();
    while faults.len() < count {
        let mut kinds: Vec<_> = (0..20).collect();
        random.shuffle(&mut kinds);
        faults.extend(
            kinds
                .into_iter()
                .map(|kind| (pick(kind, &mut random), Duration::from_millis(random.u64(50..700)))),
        );
    }
    faults.truncate(count);
    faults
}

fn pick(kind: u8, random: &mut Rng) -> Fault {
    let instance = random.usize(..INSTANCES);
    // Some are shorter than the session and transaction timeouts of 3 s, and some longer.
    let time = Duration::from_millis(random.u64(200..5_000));
    let harm = match kind {
        0 => return Fault::KillBroker { broker: random.i32(1..=BROKERS), down: time },
        1 => return Fault::AddPartition,
        2..5 => return Fault::MoveLeaders { partition: random.i32(0..3), step: random.i32(0..2) },
        5..8 => Harm::Kill,
        8..11 => Harm::Freeze(time),
        11..13 => Harm::CutOff(time),
        13..15 => Harm::Delay(time / 10),
        15 | 16 => Harm::CutReply(ApiKey::Produce),
        17 => Harm::CutReply(ApiKey::Fetch),
        18 => Harm::CutReply(ApiKey::TxnOffsetCommit),
        _ => Harm::CutReply(ApiKey::EndTxn),
    };
    Fault::Instance(instance, harm)
}

#[test]
fn the_seed_fixes_the_schedule() {
    assert_eq!(schedule(7, 50), schedule(7, 50));
    assert_ne!(schedule(7, 50), schedule(8, 50));
}
