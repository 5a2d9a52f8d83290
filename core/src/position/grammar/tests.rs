use std::collections::BTreeMap;

use proptest::prelude::*;

use super::*;

fn now() -> Timestamp {
    "2027-01-01T00:00:00Z".parse().unwrap()
}

fn parse_in(zone: &str, topics: &[&str], text: &str) -> Result<Position, String> {
    let topics = Topics::Named(topics.iter().map(|topic| topic.to_string()).collect());
    Position::parse(text, &Context { timezone: &parse_zone(zone)?, topics: &topics, now: now() })
}

fn parse(text: &str) -> Result<Position, String> {
    parse_in("Asia/Shanghai", &["orders"], text)
}

#[track_caller]
fn assert_refused<T: fmt::Debug>(result: Result<T, String>, fact: &str) {
    let error = result.unwrap_err();
    assert!(error.contains(fact), "{fact:?} is not in: {error}");
}

/// Stored progress depends on the texts on the left: never change one.
#[test]
fn every_spelling_has_its_canonical_text() {
    for (canonical, spellings) in [
        ("earliest", "earliest| EARLIEST_OFFSET |Earliest-Offset"),
        ("latest", "latest|latest_offset"),
        ("group-offsets", "group-offsets|GROUP_OFFSETS|committed"),
        ("group:Flink_a:b", "group:Flink_a:b|GROUP : Flink_a:b"),
        (
            "time:1783823400000",
            "2026-07-12_10:30:00.000|2026-07-12 10:30|2026/7/12 10:30:00|1783823400000|\
             2026-07-12T02:30:00Z|2026-07-12t02:30:00z|2026-07-11T21:30:00-05:00|\
             2026-07-12 10:30:00,000|2026-07-12  2:30 UTC|2026-07-12 08:00 +0530|\
             2026-07-12 04:30 Europe/Berlin|2026-07-12T04:30:00+02:00[Europe/Berlin]|\
             2026-07-12 10:29:59.9991",
        ),
        ("time:1783785600000", "2026-07-12|2026/7/12|2026.07.12"),
        ("ago:7200000", "2h ago|120m ago|2 Hours AGO|1h 60min ago|2h_ago|2h-ago|7200s ago"),
        (
            "offsets:orders:0:42,orders:10:300",
            "orders:0:42,orders:10:300|orders : 10 : 300 ,\r\n orders:0:42 ,|\
             partition:0,offset:42;partition:10,offset:300|\
             Partition: 10, Offset: 300;\n offset:42,partition:0;",
        ),
    ] {
        for spelling in spellings.split('|') {
            assert_eq!(
                parse(spelling).map(|it| it.canonical()).as_deref(),
                Ok(canonical),
                "{spelling}"
            );
        }
    }
}

#[test]
fn a_topic_may_be_named_like_a_word_or_a_number() {
    for topic in ["group", "partition", "2026", "chicago"] {
        let text = format!("{topic}:0:5");
        assert_eq!(
            parse_in("UTC", &[topic], &text).unwrap().canonical(),
            format!("offsets:{text}")
        );
    }
}

#[test]
fn the_echo_has_the_zone_and_utc() {
    for (text, echo) in [
        ("1783823400250", "2026-07-12 10:30:00.25 +08:00 Asia/Shanghai (2026-07-12T02:30:00.25Z)"),
        ("2026-07-12 10:30 -03", "2026-07-12 10:30:00 -03:00 (2026-07-12T13:30:00Z)"),
        ("90m ago", "1h 30m ago"),
        ("group:g", "group:g"),
    ] {
        assert_eq!(parse(text).unwrap().to_string(), echo);
    }
}

#[test]
fn refusals_name_the_cause() {
    for (text, fact) in [
        ("", "2h ago"),
        ("earlyest", "did you mean earliest"),
        ("beginning", "earliest"),
        ("timestamp", "the time itself"),
        ("07/12/2026", "ambiguous"),
        ("12.7.26 10:30", "ambiguous"),
        ("1783823400", "1783823400000"),
        ("1783823400000000", "microseconds"),
        ("202607121030", "separators"),
        ("1000", "TOPIC:PARTITION:1000"),
        ("-1", "not a time"),
        ("10:30:00", "not a time"),
        ("2026-02-30", "not a real date"),
        ("2026-07-12 25:00", "not a real date"),
        ("2026-07-12 10:30 PM", "zone"),
        ("1969-12-31", "before 1970"),
        ("100y ago", "before 1970"),
        ("2h", "\"2h ago\""),
        ("long ago", "not a duration"),
        ("group:", "group:flink-orders"),
        ("orders:0", "TOPIC:PARTITION:OFFSET"),
        ("orders:0:1,000", "TOPIC:PARTITION:OFFSET"),
        ("orders:0:-1", "offset \"-1\""),
        ("orders:3000000000:1", "partition"),
        ("Orders:0:1", "did you mean orders"),
        ("orders:0:1,orders:00:1", "partition 0 is named twice"),
        ("partition:0,offset:1;partition:1", "partition:0,offset:42"),
    ] {
        assert_refused(parse(text), fact);
    }
    assert_refused(parse_in("UTC", &["a", "b"], "partition:0,offset:1"), "single topic");
}

#[test]
fn daylight_saving() {
    let berlin = |text| parse_in("Europe/Berlin", &[], text);
    assert_refused(berlin("2026-03-29 02:30"), "skips");
    assert_refused(berlin("2026-10-25 02:30"), "+02:00 for the first or +01:00 for the second");
    assert!(berlin("2026-10-25 02:30+01:00").unwrap().to_string().ends_with("T01:30:00Z)"));
    let day_without_midnight = parse_in("America/Santiago", &[], "2026-09-06").unwrap();
    assert!(day_without_midnight.to_string().starts_with("2026-09-06 01:00:00"));
}

#[test]
fn ranges() {
    let range = |start, stop| check_range(&parse(start)?, &parse(stop)?, now());
    assert_refused(range("1h ago", "2026-07-12"), "before the start");
    assert_refused(range("orders:0:5", "orders:0:4"), "5 or more");
    assert_refused(range("orders:0:5,orders:1:5", "orders:0:9"), "partition 1");
    for (start, stop) in
        [("1h ago", "60m ago"), ("1h ago", "2030-01-01"), ("orders:0:5", "orders:0:5")]
    {
        assert_eq!(range(start, stop), Ok(()));
    }
    assert_refused(check_start(&parse("2027-01-01 08:00:00.001").unwrap(), now()), "future");
    assert_eq!(check_start(&parse("2027-01-01 08:00").unwrap(), now()), Ok(()));
}

proptest! {
    #![proptest_config(crate::seeded(256))]

    #[test]
    fn a_moment_is_the_same_in_every_zone_and_form(
        millis in 1_000_000_000_000..4_000_000_000_000_i64,
        zone in "UTC|Europe/Berlin|America/St_Johns|Australia/Lord_Howe|\\+05:45|-11",
    ) {
        let expected = Ok(format!("time:{millis}"));
        let canonical = |text: &str| parse_in(&zone, &[], text).map(|it| it.canonical());
        let time = Timestamp::from_millisecond(millis)?.to_zoned_datetime(parse_zone(&zone).unwrap());
        let echo = Position::Time(time.clone()).to_string();
        let utc = echo.split(['(', ')']).nth(1).unwrap();
        for text in [&millis.to_string(), &time.to_string(), utc] {
            prop_assert_eq!(&canonical(text), &expected, "{}", text);
        }
        match canonical(&time.strftime("%Y/%-m/%-d_%H:%M:%S%.3f").to_string()) {
            Err(error) => prop_assert!(error.contains("twice"), "{}", error),
            local => prop_assert_eq!(local, expected),
        }
    }

    #[test]
    fn offsets_survive_any_order_and_spacing(
        (offsets, order) in prop::collection::btree_map(("a|b\\.c", 0..50), 0..i64::MAX, 1..20)
            .prop_flat_map(|offsets| (Just(offsets.clone()), Just(Vec::from_iter(offsets)).prop_shuffle())),
        comma in "[ \t]{0,2}(,|;|\n|,\r\n)[ ]{0,2}",
    ) {
        let items = order.iter().map(|((topic, at), offset)| format!("{topic}:{at}:{offset}{comma}"));
        let expected = offsets.into_iter().map(|((topic, at), offset)| (crate::TopicPartition::new(topic, at), offset));
        let expected = Position::Offsets(BTreeMap::from_iter(expected));
        prop_assert_eq!(parse_in("UTC", &["a", "b.c"], &String::from_iter(items)), Ok(expected));
    }

    #[test]
    fn any_text_is_a_position_or_a_refusal_on_one_line(
        text in "([0-9]{1,20}|[-:/., T_+\\[\\]\n]|orders|group|partition|ago|h|Z|é|９|9999-12-31){0,12}",
    ) {
        let said = parse(&text).map_or_else(|error| error, |position| position.to_string());
        prop_assert!(!said.is_empty() && !said.contains('\n'), "{}", said);
    }
}
