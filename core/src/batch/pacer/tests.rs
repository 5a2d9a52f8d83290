use std::collections::BTreeSet;

use proptest::{collection::btree_set, prelude::*};

use super::*;

#[derive(Clone, Copy, Debug)]
enum Progress {
    Silent,
    Honest,
    /// Always claims to have reached the last record.
    Boastful,
}

#[derive(Clone, Debug)]
struct Module {
    bad: BTreeSet<usize>,
    progress: Progress,
    /// An instance fails once it has seen this many records.
    lifetime: usize,
    failure_cost: Duration,
}

#[derive(Default)]
struct Run {
    delivered: Vec<usize>,
    blamed: Vec<usize>,
    failures: usize,
}

fn run(module: &Module, records: usize) -> Run {
    let (mut pacer, mut run) = (Pacer::default(), Run::default());
    pacer.handle_success(1000, 1000, Duration::from_micros(10));
    let (mut next, mut seen) = (0, 1);
    while next < records {
        let Offer { records: offered, stride, needs_fresh_instance } = pacer.offer(next..records);
        assert!(offered.start == next && !offered.is_empty());
        seen = if needs_fresh_instance { 0 } else { seen };
        let fails =
            |&nth: &usize| module.bad.contains(&(next + nth)) || seen + nth >= module.lifetime;
        let Some(failed) = (0..offered.len()).find(fails) else {
            pacer.handle_success(offered.len(), offered.len(), Duration::from_micros(10));
            (next, seen) = (offered.end, seen + offered.len());
            run.delivered.extend(offered);
            continue;
        };
        let checkpoint = match module.progress {
            Progress::Silent => None,
            Progress::Honest => Some(failed / stride * stride),
            Progress::Boastful => Some(offered.len() - 1),
        };
        let failure = Failure {
            offered,
            checkpoint,
            on_fresh_instance: seen == 0,
            cost: module.failure_cost,
        };
        if pacer.handle_failure(failure) == Verdict::Blame {
            run.blamed.push(next);
            next += 1;
        }
        (seen, run.failures) = (0, run.failures + 1);
    }
    run
}

fn progress() -> impl Strategy<Value = Progress> {
    prop_oneof![Just(Progress::Silent), Just(Progress::Honest), Just(Progress::Boastful)]
}

proptest! {
    #![proptest_config(crate::seeded(256))]

    #[test]
    fn exactly_the_bad_records_are_blamed(
        bad in btree_set(0..600usize, 0..40),
        progress in progress(),
        lifetime in prop_oneof![1..700usize, Just(usize::MAX)],
        micros in prop_oneof![0..2000u64, Just(5_000_000)],
    ) {
        let module = Module { bad, progress, lifetime, failure_cost: Duration::from_micros(micros) };
        let Run { delivered, blamed, .. } = run(&module, 600);
        prop_assert!(blamed.iter().eq(&module.bad));
        prop_assert!(delivered.into_iter().eq((0..600).filter(|at| !module.bad.contains(at))));
    }

    #[test]
    fn one_bad_record_in_ten_thousand_takes_few_failures(bad in 0..10_000usize, progress in progress()) {
        let module = |failure_cost| Module { bad: [bad].into(), progress, lifetime: usize::MAX, failure_cost };
        let lies = usize::from(matches!(progress, Progress::Boastful));
        prop_assert!(run(&module(Duration::from_secs(5)), 10_000).failures <= 3 + lies);
        prop_assert!(run(&module(Duration::from_micros(500)), 10_000).failures <= 5 + lies);
    }
}

#[test]
fn a_run_of_bad_records_costs_one_call_each() {
    let failure_cost = Duration::from_secs(5);
    let module = Module {
        bad: (0..500).collect(),
        progress: Progress::Silent,
        lifetime: usize::MAX,
        failure_cost,
    };
    assert_eq!(run(&module, 500).failures, 501);
}

#[test]
fn a_slow_or_sparing_module_is_offered_less() {
    let mut pacer = Pacer::default();
    pacer.handle_success(100, 100, Duration::from_secs(1));
    assert_eq!(
        pacer.offer(0..5000),
        Offer { records: 0..10, stride: 1, needs_fresh_instance: false }
    );
    pacer.handle_success(10, 1, Duration::from_micros(1));
    assert_eq!(pacer.offer(0..5000).records, 0..2);
}
