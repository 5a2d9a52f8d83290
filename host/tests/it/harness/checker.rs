//! Compares what a copying pipeline wrote with what it read, by the records' values alone.

use std::collections::{HashMap, HashSet};

use super::{Record, Topic};

/// The values of the records that went wrong.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Findings {
    pub lost: Vec<String>,
    pub repeated: Vec<String>,
    /// First seen after a later record of the same source partition, in one output partition.
    pub reordered: Vec<String>,
    /// Not in the input, or with another key or timestamp there.
    pub invented: Vec<String>,
}

/// Both lists are in offset order within each partition, and the input's values are distinct.
pub fn check(input: &[Record], output: &[Record]) -> Findings {
    let sources: HashMap<_, _> = input.iter().map(|record| (&record.value, record)).collect();
    assert_eq!(sources.len(), input.len(), "the input's values are not distinct");
    let mut findings = Findings::default();
    let mut seen = HashSet::new();
    let mut furthest = HashMap::new();
    for record in output {
        let source = sources.get(&record.value);
        match source.filter(|it| it.key == record.key && it.timestamp == record.timestamp) {
            None => findings.invented.push(record.text()),
            Some(source) if !seen.insert(&source.value) => findings.repeated.push(record.text()),
            Some(source) => {
                let offset = furthest.entry((source.partition, record.partition)).or_insert(-1);
                if source.offset < *offset {
                    findings.reordered.push(record.text());
                }
                *offset = source.offset.max(*offset);
            }
        }
    }
    findings.lost = input.iter().filter(|it| !seen.contains(&it.value)).map(Record::text).collect();
    findings
}

impl Findings {
    #[track_caller]
    pub fn assert_at_least_once(&self) {
        assert_none("lost", &self.lost);
        assert_none("reordered", &self.reordered);
        assert_none("invented", &self.invented);
    }

    #[track_caller]
    pub fn assert_exactly_once(&self) {
        self.assert_at_least_once();
        assert_none("repeated", &self.repeated);
    }
}

#[track_caller]
fn assert_none(kind: &str, values: &[String]) {
    let first: Vec<_> = values.iter().take(10).map(|value| format!("{value:.40}")).collect();
    assert!(values.is_empty(), "{} records were {kind}, first {first:?}", values.len());
}

/// Checks two topics as they are now.
pub fn compare(input: &Topic, output: &Topic) -> Findings {
    let input = input.read();
    assert!(!input.is_empty(), "there is nothing to check");
    check(&input, &output.read_when_settled())
}

mod tests {
    use super::*;

    /// The findings for an output partition with these values, out of two source partitions of three.
    fn findings(output: &str) -> Findings {
        let source = |(value, at): (&str, i64)| Record {
            offset: at % 3,
            ..Record::new(value).on(at as i32 / 3)
        };
        let input: Vec<_> = "a b c x y z".split(' ').zip(0..).map(source).collect();
        check(&input, &output.split(' ').map(Record::new).collect::<Vec<_>>())
    }

    #[test]
    fn partitions_may_interleave() {
        assert_eq!(findings("x a b y z c"), Findings::default());
    }

    #[test]
    fn finds_a_lost_record() {
        let lost = vec!["b".into(), "z".into()];
        assert_eq!(findings("a c x y"), Findings { lost, ..Findings::default() });
    }

    #[test]
    fn a_rewind_is_repeats_and_no_reordering() {
        let repeated = vec!["a".into(), "b".into()];
        assert_eq!(findings("a b a b c x y z"), Findings { repeated, ..Findings::default() });
    }

    #[test]
    fn finds_records_that_were_overtaken() {
        let reordered = vec!["a".into(), "b".into()];
        assert_eq!(findings("c a b x y z"), Findings { reordered, ..Findings::default() });
    }

    #[test]
    fn finds_an_invented_or_changed_record() {
        assert_eq!(findings("a b c q x y z").invented, ["q"]);
        let changed = check(&[Record::new("a").keyed("k")], &[Record::new("a")]);
        assert_eq!((changed.invented, changed.lost), (vec!["a".into()], vec!["a".into()]));
    }

    #[test]
    #[should_panic(expected = "1 records were repeated")]
    fn exactly_once_allows_no_repeat() {
        findings("a b c c x y z").assert_exactly_once();
    }
}
