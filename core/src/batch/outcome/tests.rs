use proptest::{collection::vec, option, prelude::*};

use super::*;

type Bytes = Option<Vec<u8>>;
type HeaderList = Vec<(Vec<u8>, Bytes)>;

const ROUTES: usize = 3;
const ROOMY: Bounds = Bounds { routes: ROUTES, weight: 1 << 20 };

/// One record, the slow and obvious way.
#[derive(Clone, Debug, PartialEq)]
struct Row {
    source: u32,
    timestamp: i64,
    key: Bytes,
    value: Bytes,
    headers: HeaderList,
    route: u16,
    partition: i32,
}

/// An output of a module: which input it comes from, its own fields, and which of key, value,
/// headers and partition it leaves as in the source.
type Wish = (usize, Row, [bool; 4]);

#[derive(Clone, Debug)]
struct Case {
    input: Vec<Row>,
    offered: Range<usize>,
    wishes: Vec<Wish>,
    /// Which of the outcome's six optional columns are given.
    given: [bool; 6],
}

fn row() -> impl Strategy<Value = Row> {
    let bytes = || option::of(vec(any::<u8>(), 0..4));
    let headers = vec((vec(any::<u8>(), 0..3), bytes()), 0..3);
    (0..6u32, -1..9i64, bytes(), bytes(), headers, 0..ROUTES as u16, -1..4).prop_map(
        |(source, timestamp, key, value, headers, route, partition)| Row {
            source,
            timestamp,
            key,
            value,
            headers,
            route,
            partition,
        },
    )
}

fn case() -> impl Strategy<Value = Case> {
    let wishes = vec((0..8usize, row(), any::<[bool; 4]>()), 0..8);
    (vec(row(), 1..6), 0..3usize, 0..2usize, wishes, any::<[bool; 6]>()).prop_map(
        |(mut input, skip, spare, mut wishes, given)| {
            input.sort_by_key(|row| row.source);
            let start = skip.min(input.len() - 1);
            let offered = start..(input.len() - spare).max(start + 1);
            wishes.iter_mut().for_each(|wish| wish.0 %= offered.len());
            wishes.sort_by_key(|wish| wish.0);
            Case { input, offered, wishes, given }
        },
    )
}

fn outputs_of(rows: &[Row]) -> Outputs {
    let mut outputs = Outputs::default();
    for row in rows {
        let headers = row.headers.iter().map(|(name, value)| (&name[..], value.as_deref()));
        outputs.records.writer().push(
            row.timestamp,
            row.key.as_deref(),
            row.value.as_deref(),
            headers,
        );
        outputs.sources.push(row.source);
        outputs.routes.push(row.route);
        outputs.partitions.push(row.partition);
    }
    outputs
}

/// The outer `None` is "as in the source".
fn raw<'a>(entries: impl Iterator<Item = Option<Option<&'a [u8]>>>) -> RawColumn {
    let mut column = RawColumn::default();
    for entry in entries {
        column.lengths.push(entry.map_or(AS_SOURCE, |own| own.map_or(-1, |it| it.len() as i32)));
        column.bytes.extend(entry.flatten().unwrap_or_default());
    }
    column
}

impl Case {
    fn outcome(&self) -> Outcome {
        let all = || self.wishes.iter();
        let headers = || all().filter(|wish| !wish.2[2]).flat_map(|wish| &wish.1.headers);
        let marked = |is_left: bool, own: i32| if is_left { AS_SOURCE } else { own };
        let [timestamps, keys, values, has_headers, routes, partitions] = self.given;
        Outcome {
            consumed: self.offered.len() as u32,
            sources: all().map(|wish| wish.0 as u32).collect(),
            timestamps: timestamps.then(|| all().map(|wish| wish.1.timestamp).collect()),
            keys: keys
                .then(|| raw(all().map(|(_, row, left)| (!left[0]).then_some(row.key.as_deref())))),
            values: values.then(|| {
                raw(all().map(|(_, row, left)| (!left[1]).then_some(row.value.as_deref())))
            }),
            headers: has_headers.then(|| RawHeaders {
                counts: all()
                    .map(|(_, row, left)| marked(left[2], row.headers.len() as i32))
                    .collect(),
                names: raw(headers().map(|(name, _)| Some(Some(&name[..])))),
                values: raw(headers().map(|(_, value)| Some(value.as_deref()))),
            }),
            routes: routes.then(|| all().map(|wish| wish.1.route).collect()),
            partitions: partitions
                .then(|| all().map(|(_, row, left)| marked(left[3], row.partition)).collect()),
            rejections: Vec::new(),
        }
    }

    fn meaning(&self) -> Vec<Row> {
        let output = |(index, own, left): &Wish| {
            let source = &self.input[self.offered.start + index];
            let from = |column: usize, is_left: bool| {
                if self.given[column] && !is_left { own } else { source }
            };
            Row {
                source: source.source,
                timestamp: from(0, false).timestamp,
                key: from(1, left[0]).key.clone(),
                value: from(2, left[1]).value.clone(),
                headers: from(3, left[2]).headers.clone(),
                route: from(4, false).route,
                partition: from(5, left[3]).partition,
            }
        };
        self.wishes.iter().map(output).collect()
    }
}

/// Changes, adds or removes one number somewhere in the outcome.
fn spoil(outcome: &mut Outcome, (place, at, number): (u8, usize, i32)) {
    fn edit<T>(list: Option<&mut Vec<T>>, at: usize, entry: T) {
        let Some(list) = list else { return };
        match list.get_mut(at) {
            Some(old) => *old = entry,
            None if at.is_multiple_of(2) => list.push(entry),
            None => drop(list.pop()),
        }
    }
    let headers = outcome.headers.as_mut();
    let rejected = Rejected { source: number as u32, message: String::new(), stack_trace: None };
    match place {
        0 => outcome.consumed = number as u32,
        1 => edit(Some(&mut outcome.sources), at, number as u32),
        2 => edit(outcome.timestamps.as_mut(), at, number.into()),
        3 => edit(outcome.keys.as_mut().map(|it| &mut it.lengths), at, number),
        4 => edit(outcome.values.as_mut().map(|it| &mut it.lengths), at, number),
        5 => edit(outcome.values.as_mut().map(|it| &mut it.bytes), at, number as u8),
        6 => edit(headers.map(|it| &mut it.counts), at, number),
        7 => edit(headers.map(|it| &mut it.names.lengths), at, number),
        8 => edit(headers.map(|it| &mut it.values.lengths), at, number),
        9 => edit(outcome.routes.as_mut(), at, number as u16),
        10 => edit(outcome.partitions.as_mut(), at, number),
        _ => edit(Some(&mut outcome.rejections), at, rejected),
    }
}

proptest! {
    #![proptest_config(crate::seeded(3000))]

    #[test]
    fn a_sound_outcome_means_what_it_says_up_to_the_very_limit(case in case()) {
        let (input, wanted) = (outputs_of(&case.input), outputs_of(&case.meaning()));
        let accept = |weight| case.outcome().accept(&input, case.offered.clone(), Bounds { weight, ..ROOMY });
        let weight = wanted.records.weight(0..wanted.len());
        prop_assert_eq!(&accept(ROOMY.weight).unwrap().outputs, &wanted);
        prop_assert_eq!(&accept(weight).unwrap().outputs, &wanted);
        if weight > 0 {
            prop_assert_eq!(accept(weight - 1).unwrap_err(), Refusal::TooLarge);
        }
    }

    #[test]
    fn any_outcome_is_refused_or_well_formed(
        case in case(),
        damage in vec((0..13u8, 0..8usize, prop_oneof![9 => -3..7, 1 => any::<i32>(), 1 => Just(i32::MAX)]), 1..4),
    ) {
        let mut outcome = case.outcome();
        damage.into_iter().for_each(|damage| spoil(&mut outcome, damage));
        let (input, indexes) = (outputs_of(&case.input), outcome.clone());
        let Ok(Accepted { consumed, outputs, rejections }) = outcome.accept(&input, case.offered.clone(), ROOMY) else {
            return Ok(());
        };
        prop_assert!((1..=case.offered.len()).contains(&consumed));
        let Outputs { sources, records, routes, partitions } = &outputs;
        let lengths = [records.len(), records.keys.len(), records.values.len(), records.headers.len(), routes.len(), partitions.len()];
        prop_assert_eq!(lengths, [sources.len(); 6]);
        let dealt_with = &input.sources[case.offered.start..][..consumed];
        for sources in [sources.clone(), rejections.iter().map(|bad| bad.source).collect()] {
            prop_assert!(sources.is_sorted() && sources.iter().all(|it| dealt_with.contains(it)));
        }
        prop_assert!(indexes.rejections.iter().all(|bad| !indexes.sources.contains(&bad.source)));
        prop_assert!(routes.iter().all(|&route| usize::from(route) < ROUTES));
        prop_assert!(partitions.iter().all(|&partition| partition >= -1));
        prop_assert!(records.timestamps.iter().all(|&timestamp| timestamp >= -1));
        let mut copy = Records::default();
        (0..records.len()).for_each(|index| copy.writer().push_from(records, index));
        prop_assert_eq!(&copy, records);
    }

    #[test]
    fn outputs_are_cut_joined_and_thinned_like_rows(case in case(), gone in vec(0..6u32, 0..4), limit in 0..300usize) {
        let (rows, cut) = (&case.input, case.offered.start);
        let mut outputs = outputs_of(&rows[..cut]);
        outputs.append(outputs_of(&rows[cut..]));
        prop_assert_eq!(&outputs, &outputs_of(rows));

        let front = outputs.records.front_within(cut..rows.len(), limit);
        prop_assert!(front.len() == 1 || outputs.records.weight(front.clone()) <= limit);
        prop_assert!(front.end == rows.len() || outputs.records.weight(cut..front.end + 1) > limit);
        prop_assert_eq!(Outputs::unchanged(&outputs.records, front.clone()).records, outputs_of(&rows[front]).records);

        let gone = Vec::from_iter(std::collections::BTreeSet::from_iter(gone));
        let kept: Vec<Row> = rows.iter().filter(|row| !gone.contains(&row.source)).cloned().collect();
        outputs.remove_sources(&gone);
        prop_assert_eq!(outputs, outputs_of(&kept));
    }
}

#[test]
fn columns_are_shared_only_when_every_record_comes_out_once() {
    let mut records = Records::default();
    (0..3).for_each(|at| records.writer().push(at, None, Some(b"v"), []));
    let input = Outputs::unchanged(&records, 0..3);
    let shares = |sources: &[u32], values| {
        let outcome =
            Outcome { consumed: 3, sources: sources.into(), values, ..Outcome::default() };
        outcome.accept(&input, 0..3, ROOMY).unwrap().outputs.records.shares_all(&records)
    };
    assert!(shares(&[0, 1, 2], None));
    assert!(shares(&[0, 1, 2], Some(raw([None; 3].into_iter()))));
    assert!(!shares(&[0, 1, 2], Some(raw([None, Some(None), None].into_iter()))));
    assert!(!shares(&[0, 0, 2], None));
    assert!(!shares(&[0, 2], None));
}
