use fastrand::Rng;

use super::*;
use crate::{
    NULL, TimestampType,
    abi::types::{Column, Headers},
    bail,
};

type Field = Option<Vec<u8>>;

/// A record as the host would see it.
#[derive(Clone, Debug, Default, PartialEq)]
struct Plain {
    key: Field,
    value: Field,
    headers: Vec<(Field, Field)>,
    timestamp: i64,
    route: u16,
    partition: Option<i32>,
}

fn routes() -> Vec<Route> {
    ["", "eu"].map(|name| Route { name: name.into(), topic: Some("{topic}.out".into()) }).into()
}

fn column<'a>(fields: impl Iterator<Item = &'a Field> + Clone) -> Column {
    let length = |field: &Field| field.as_ref().map_or(-1, |bytes| bytes.len() as i32);
    Column {
        lengths: fields.clone().map(length).collect(),
        bytes: fields.flatten().flatten().copied().collect(),
    }
}

fn batch(records: &[Plain]) -> Batch {
    let headers = records.iter().flat_map(|record| &record.headers);
    Batch {
        topic: "in".into(),
        partition: 0,
        timestamp_type: TimestampType::CreateTime,
        offsets: (0..records.len() as i64).collect(),
        timestamps: records.iter().map(|record| record.timestamp).collect(),
        keys: column(records.iter().map(|record| &record.key)),
        values: column(records.iter().map(|record| &record.value)),
        headers: Headers {
            counts: records.iter().map(|record| record.headers.len() as i32).collect(),
            names: column(headers.clone().map(|(name, _)| name)),
            values: column(headers.map(|(_, value)| value)),
        },
        routes: records.iter().map(|record| record.route).collect(),
    }
}

/// Each entry, or `None` where it is unchanged.
fn entries(column: Option<&Column>) -> Vec<Option<Field>> {
    let Some(column) = column else { return Vec::new() };
    let mut bytes = &column.bytes[..];
    let entries = Vec::from_iter(column.lengths.iter().map(|&length| match length {
        -2 => None,
        -1 => Some(None),
        _ => Some(Some(bytes.split_off(..length as usize).unwrap().to_vec())),
    }));
    assert!(bytes.is_empty());
    entries
}

fn outputs(inputs: &[Plain], outcome: &Outcome) -> Vec<Plain> {
    fn each<T>(outputs: &mut [Plain], column: Vec<T>, mut set: impl FnMut(&mut Plain, T)) {
        assert!(column.is_empty() || column.len() == outputs.len());
        outputs.iter_mut().zip(column).for_each(|(output, entry)| set(output, entry));
    }
    let mut all = Vec::from_iter(outcome.sources.iter().map(|&at| inputs[at as usize].clone()));
    each(&mut all, entries(outcome.keys.as_ref()), |it, new| it.key = new.unwrap_or(it.key.take()));
    each(&mut all, entries(outcome.values.as_ref()), |it, new| {
        it.value = new.unwrap_or(it.value.take());
    });
    each(&mut all, outcome.timestamps.clone().unwrap_or_default(), |it, new| it.timestamp = new);
    each(&mut all, outcome.routes.clone().unwrap_or_default(), |it, new| it.route = new);
    each(&mut all, outcome.partitions.clone().unwrap_or_default(), |it, new| {
        it.partition = (new != -2).then_some(new);
    });
    if let Some(headers) = &outcome.headers {
        let [names, values] = [&headers.names, &headers.values].map(|it| entries(Some(it)));
        assert_eq!(names.len(), values.len());
        let mut pairs = names.into_iter().flatten().zip(values.into_iter().flatten());
        each(&mut all, headers.counts.clone(), |it, count| {
            if count != -2 {
                it.headers = pairs.by_ref().take(count as usize).collect();
            }
        });
        assert_eq!(pairs.count(), 0);
    }
    all
}

fn field(rng: &mut Rng) -> Field {
    rng.u8(..4).checked_sub(1).map(|len| vec![rng.u8(..2); len.into()])
}

fn record(rng: &mut Rng) -> Plain {
    Plain {
        key: field(rng),
        value: field(rng),
        headers: (0..rng.u8(..4)).map(|_| (field(rng).or(Some(vec![])), field(rng))).collect(),
        timestamp: rng.i64(0..3),
        route: rng.u16(..2),
        partition: None,
    }
}

/// Emits one output by random calls, and returns what it should be.
fn emit(mut plain: Plain, out: &mut Output, rng: &mut Rng) -> Plain {
    if rng.u8(..8) == 0 {
        let failed = out.write(|bytes| {
            bytes.push(9);
            bail!("half written")
        });
        assert!(failed.is_err());
    }
    let mut emitted = if rng.bool() {
        out.keep()
    } else {
        plain.value = field(rng);
        out.value(&plain.value)
    };
    for _ in 0..rng.u8(..5) {
        let (name, value, call) = (field(rng).unwrap_or_default(), field(rng), rng.u8(..7));
        if matches!(call, 0 | 1) {
            plain.headers.retain(|(found, _)| found.as_ref() != Some(&name));
        }
        if matches!(call, 1 | 2) {
            plain.headers.push((Some(name.clone()), value.clone()));
        }
        emitted = match call {
            0 => emitted.remove_header(name),
            1 => emitted.header(name, value),
            2 => emitted.append_header(name, value),
            3 => {
                plain.key = value;
                emitted.key(&plain.key)
            }
            4 => {
                plain.timestamp = rng.i64(0..3);
                emitted.timestamp(plain.timestamp)
            }
            5 => {
                plain.route = rng.u16(..2);
                emitted.route(&routes()[usize::from(plain.route)].name).unwrap()
            }
            _ => emitted.partition(*plain.partition.insert(rng.i32(0..3))),
        };
    }
    plain
}

fn run_whole(inputs: &[Plain], function: impl FnMut(&Record, &mut Output) -> Result) -> Outcome {
    run(&batch(inputs), routes, |_| u32::MAX, function)
}

#[test]
fn an_outcome_holds_just_the_outputs_of_the_records_that_were_not_rejected() {
    for seed in 0..2000 {
        let rng = &mut Rng::with_seed(seed);
        let inputs = Vec::from_iter((0..rng.u8(1..8)).map(|_| record(rng)));
        let (mut expected, mut rejected) = (Vec::new(), Vec::new());
        let outcome = run_whole(&inputs, |record, out| {
            let input = &inputs[record.offset() as usize];
            assert_eq!(
                (record.key(), record.value()),
                (input.key.as_deref(), input.value.as_deref())
            );
            assert_eq!(record.route().topic.as_deref(), Some("in.out"));
            let made = Vec::from_iter((0..rng.u8(..3)).map(|_| emit(input.clone(), out, rng)));
            if rng.u8(..4) == 0 {
                rejected.push(record.offset() as u32);
                bail!("bad");
            }
            expected.extend(made);
            Ok(())
        });
        assert_eq!(outcome.consumed as usize, inputs.len());
        assert_eq!(outputs(&inputs, &outcome), expected, "seed {seed}");
        assert_eq!(Vec::from_iter(outcome.rejections.iter().map(|it| it.source)), rejected);
    }
}

#[test]
fn a_column_that_no_surviving_output_changed_is_none() {
    let rng = &mut Rng::with_seed(1);
    let inputs = Vec::from_iter((0..3).map(|_| record(rng)));
    let outcome = run_whole(&inputs, |record, out| {
        if record.offset() == 1 {
            out.value("v").key("k").header("h", NULL).timestamp(9).partition(1).route("nowhere")?;
        }
        (out.value(record.value()).key(record.key()).remove_header("absent"))
            .timestamp(record.timestamp().unwrap())
            .route(&record.route().name)?;
        Ok(())
    });
    assert_eq!(outcome.sources, [0, 2]);
    assert!(outcome.rejections[0].message.contains(r#"no route named "nowhere""#));
    assert_eq!((outcome.keys, outcome.values, outcome.headers), (None, None, None));
    assert_eq!((outcome.timestamps, outcome.routes, outcome.partitions), (None, None, None));
}

#[test]
fn the_loop_checks_in_when_told_to_and_stops_at_zero() {
    let (mut calls, mut answers) = (Vec::new(), [1, 3, 0].into_iter());
    let checkpoint = |next| {
        calls.push(next);
        answers.next().unwrap()
    };
    let outcome = run(&batch(&vec![Plain::default(); 9]), routes, checkpoint, |_, _| Ok(()));
    assert_eq!((calls, outcome.consumed), (vec![0, 1, 4], 4));
}

#[test]
fn a_call_returns_early_only_when_it_makes_much() {
    let large = vec![0; OUTCOME_BYTES / 2];
    let inputs = vec![Plain { value: Some(large.clone()), ..Plain::default() }; 4];
    let consumed = |function: &dyn Fn(&mut Output)| {
        let outcome = run_whole(&inputs, |_, out| {
            function(out);
            Ok(())
        });
        outcome.consumed
    };
    assert_eq!(consumed(&|out| _ = out.keep()), 4);
    assert_eq!(consumed(&|out| _ = out.value(&large)), 2);
    assert_eq!(consumed(&|out| (0..3).for_each(|_| _ = out.keep())), 1);
}
