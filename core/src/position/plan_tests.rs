use proptest::{collection::vec, prelude::*};

use super::*;
use crate::{
    config::IfNoOffset,
    progress::{Commit, Cursor, TopicId},
    seeded,
};

fn partition(index: usize) -> TopicPartition {
    TopicPartition::new("orders", index as i32)
}

fn facts(ends: &[i64]) -> Facts {
    let log = |end| Log { topic_id: TopicId::from_bytes([1; 16]), start: 0, end };
    let logs = ends.iter().enumerate().map(|(index, &end)| (partition(index), log(end)));
    Facts { logs: logs.collect(), stop_lookup: Some(Offsets::new()), ..Facts::default() }
}

fn request(purpose: Purpose, start: Position, stop: Option<Position>) -> Request {
    Request { purpose, start, stop, if_no_offset: IfNoOffset::Earliest }
}

fn run(start: Position) -> Request {
    request(Purpose::Run, start, None)
}

fn found(request: &Request, facts: &mut Facts) -> Plan {
    loop {
        let plan = request.plan(facts).unwrap();
        if plan.sealed {
            return plan;
        }
        facts
            .commits
            .extend(plan.founding_step(&facts.commits, request.purpose == Purpose::Replay));
    }
}

fn starts(plan: &Plan) -> Vec<i64> {
    plan.partitions.values().map(|planned| planned.start.cursor.offset).collect()
}

fn foreign(offset: i64) -> Commit {
    Commit { cursor: Cursor::at(offset), stamp: None }
}

fn time(millis: i64) -> Position {
    Position::Time(
        jiff::Timestamp::from_millisecond(millis)
            .unwrap()
            .to_zoned_datetime(jiff::tz::TimeZone::UTC),
    )
}

proptest! {
    #![proptest_config(seeded(500))]

    /// Each crash lands an arbitrary part of one commit, and the log grows before the next launch.
    #[test]
    fn a_first_start_survives_a_crash_at_every_step(count in 1..6usize, crashes in vec(any::<u8>(), 0..8)) {
        let (request, mut facts) = (run(Position::Latest), facts(&vec![10; count]));
        let mut first_stored = Offsets::new();
        for landed in crashes.into_iter().chain([u8::MAX; 2]) {
            let plan = request.plan(&facts).unwrap();
            prop_assert!(!plan.sealed || facts.commits.len() == count, "read before all was stored");
            for (partition, commit) in plan.founding_step(&facts.commits, false) {
                if !plan.sealed && landed & 1 << partition.partition != 0 {
                    first_stored.entry(partition.clone()).or_insert(commit.cursor.offset);
                    facts.commits.insert(partition, commit);
                }
            }
            facts.logs.values_mut().for_each(|log| log.end += 1);
        }
        let plan = request.plan(&facts).unwrap();
        prop_assert!(plan.sealed && plan.partitions.values().all(|planned| planned.start.loss.is_none()));
        prop_assert_eq!(starts(&plan), first_stored.into_values().collect::<Vec<_>>());
    }

    #[test]
    fn ranges_cut_at_any_times_give_every_record_once(
        logs in vec(vec(0..20i64, 0..12), 1..4),
        mut cuts in vec(0..22i64, 0..5),
    ) {
        cuts.sort();
        let lookup = |position: &Position| -> Offsets {
            let Position::Time(at) = position else { return Offsets::new() };
            let first = |log: &Vec<i64>| log.iter().position(|&t| t >= at.timestamp().as_millisecond());
            let found = logs.iter().enumerate().filter_map(|(i, log)| Some((partition(i), first(log)? as i64)));
            found.collect()
        };
        let ends: Vec<_> = logs.iter().map(|log| log.len() as i64).collect();
        let points: Vec<_> = [Position::Earliest].into_iter().chain(cuts.into_iter().map(time)).chain([Position::Latest]).collect();
        let mut read = vec![Vec::new(); logs.len()];
        for [start, stop] in points.array_windows() {
            let mut facts = Facts { start_lookup: lookup(start), stop_lookup: Some(lookup(stop)), ..facts(&ends) };
            let plan = found(&request(Purpose::Replay, start.clone(), Some(stop.clone())), &mut facts);
            for (offsets, planned) in read.iter_mut().zip(plan.partitions.values()) {
                offsets.extend(planned.start.cursor.offset..planned.stop.unwrap());
            }
        }
        prop_assert_eq!(read, ends.iter().map(|&end| (0..end).collect::<Vec<_>>()).collect::<Vec<_>>());
    }
}

#[test]
fn another_start_is_refused_and_group_offsets_carries_on() {
    let mut facts = facts(&[10]);
    let first = found(&run(Position::Latest), &mut facts);
    assert!(matches!(run(Position::Earliest).plan(&facts), Err(Refusal::OtherProgress { .. })));
    let carried = run(Position::GroupOffsets).plan(&facts).unwrap();
    assert_eq!((starts(&carried), carried.starts), (vec![10], first.starts));
}

#[test]
fn unstamped_commits_are_another_consumer_s_alone_and_an_operator_s_among_stamped_ones() {
    let mut facts = facts(&[10, 10]);
    found(&run(Position::Latest), &mut facts);
    facts.commits.insert(partition(1), foreign(3));
    assert_eq!(starts(&run(Position::Latest).plan(&facts).unwrap()), [10, 3]);
    facts.commits.insert(partition(0), foreign(3));
    assert!(matches!(run(Position::Latest).plan(&facts), Err(Refusal::OtherProgress { .. })));
}

#[test]
fn a_partition_with_no_commit_is_new_unless_it_had_one() {
    let mut before = facts(&[10, 10]);
    found(&run(Position::Latest), &mut before);
    let mut after = Facts { commits: before.commits, ..facts(&[10, 10, 5]) };
    after.commits.remove(&partition(1));
    let plan = run(Position::Latest).plan(&after).unwrap();
    assert_eq!(starts(&plan), [10, 0, 0]);
    let losses: Vec<_> = plan.partitions.into_values().map(|planned| planned.start.loss).collect();
    assert_eq!(losses, [None, Some(Loss::Progress(partition(1))), None]);
}

#[test]
fn partitions_left_out_are_resumed_by_a_run_and_not_read_by_a_replay() {
    let start = Position::Offsets([(partition(0), 4)].into());
    let mut live = facts(&[10, 10, 10]);
    live.commits.insert(partition(1), foreign(7));
    assert_eq!(starts(&found(&run(start.clone()), &mut live)), [4, 7, 0]);

    let (replay, mut own) =
        (request(Purpose::Replay, start, Some(Position::Latest)), facts(&[10, 10]));
    found(&replay, &mut own);
    let resumed = replay.plan(&Facts { commits: own.commits, ..facts(&[99, 99]) }).unwrap();
    let ranges: Vec<_> =
        resumed.partitions.values().map(|p| (p.start.cursor.offset, p.stop)).collect();
    assert_eq!(ranges, [(4, Some(10))]);
}

#[test]
fn a_topic_recreated_with_its_commits_gone_is_a_loss_and_read_from_its_beginning() {
    let mut facts = facts(&[10]);
    facts.register.topics.insert("orders".into(), TopicId::from_bytes([2; 16]));
    let plan = run(Position::Latest).plan(&facts).unwrap();
    assert_eq!(
        (starts(&plan), plan.lost_topics),
        (vec![0], vec![Loss::Recreated("orders".into())])
    );
}

#[test]
fn a_topic_that_appeared_after_a_start_with_none_is_read_from_its_beginning() {
    let mut facts = facts(&[10]);
    facts.register.empty_start = Some(Position::Latest.fingerprint());
    assert_eq!(starts(&run(Position::Latest).plan(&facts).unwrap()), [0]);
}
