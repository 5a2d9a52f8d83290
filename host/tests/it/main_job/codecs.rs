//! Every codec, as Java and librdkafka write and read it.

use crate::harness::*;

const CODECS: [&str; 5] = ["none", "gzip", "snappy", "lz4", "zstd"];

/// Enough to span several blocks of every codec.
fn records(partition: i32) -> impl Iterator<Item = Record> {
    (0..400).map(move |number| {
        let value = format!("{number} é {} {}", noise(number), "again ".repeat(50));
        Record::new(value).keyed(format!("key {partition}")).on(partition)
    })
}

/// The input has one codec a partition, each in one batch.
fn check_reading_from_the_middle(input: &Topic) {
    for (partition, codec) in (0..).zip(CODECS) {
        let first = &input.batches(partition)[0];
        assert_eq!((first.codec, first.records), (codec, 400));
    }
    let output = input.kafka.topic(1);
    let start: Vec<_> = (0..5).map(|partition| format!("{input}:{partition}:137")).collect();
    Pipeline::between(input, &output).set("source.start", start.join(",")).drain().succeeded();

    let content = |record: Record| (record.key, record.value, record.timestamp);
    let expected = input.read().into_iter().filter(|record| record.offset >= 137);
    let mut copied: Vec<_> = output.read().into_iter().map(content).collect();
    copied.sort_by(|one, other| one.0.cmp(&other.0));
    assert_eq!(copied.len(), 5 * (400 - 137));
    assert!(copied.into_iter().eq(expected.map(content)));
}

#[test]
fn reads_what_java_writes_from_the_middle_of_a_batch() {
    let input = Kafka::shared().topic(5);
    let by_codec = (0..).zip(CODECS);
    input.write_with_java(by_codec.flat_map(|(it, codec)| records(it).map(move |it| (codec, it))));
    check_reading_from_the_middle(&input);
}

#[test]
fn reads_what_librdkafka_writes_from_the_middle_of_a_batch() {
    let input = Kafka::shared().topic(5);
    for (partition, codec) in (0..).zip(CODECS) {
        let one_batch = [("batch.num.messages", "400"), ("linger.ms", "60000")];
        let properties = [&one_batch[..], &[("compression.type", codec)]].concat();
        input.kafka.producer(&properties).write(&input, records(partition));
    }
    check_reading_from_the_middle(&input);
}

#[test]
fn java_and_librdkafka_read_every_codec_that_it_writes() {
    let kafka = Kafka::shared();
    let (input, output) = (kafka.topic(1), kafka.topic(1));
    kafka.producer(&[("compression.type", "gzip")]).write(&input, records(0));
    for codec in CODECS {
        Pipeline::between(&input, &output).property("compression.type", codec).drain().succeeded();
    }
    let mut written: Vec<_> = output.batches(0).iter().map(|batch| batch.codec).collect();
    written.dedup();
    assert_eq!(written, CODECS);
    let expected: Vec<_> = CODECS.iter().flat_map(|_| records(0)).map(|it| it.text()).collect();
    assert!(output.texts() == expected);
    assert!(output.read_with_java() == expected);
}

#[test]
fn writes_lz4_unless_told_otherwise() {
    let kafka = Kafka::shared();
    let (input, output) = (kafka.topic(1), kafka.topic(1));
    input.write(records(0));
    Pipeline::between(&input, &output).drain().succeeded();
    assert_eq!(output.batches(0)[0].codec, "lz4");
}

#[test]
fn a_corrupt_batch_is_an_error_that_names_its_place() {
    let kafka = Kafka::shared();
    let (input, output) = (kafka.topic(1), kafka.topic(1));
    input.fill(0..17);
    input.write([Record::new("damage me")]);
    let proxy = proxy::Proxy::before(&kafka);
    let damage = |reply: &mut [u8]| {
        if let Some(at) = reply.windows(9).position(|bytes| bytes == b"damage me") {
            reply[at] ^= 1;
        }
    };
    _ = proxy.on(proxy::ApiKey::Fetch, proxy::Action::EditReply(damage));

    let pipeline = Pipeline::between(&input, &output).through(&proxy);
    let ended = pipeline.drain().failed(1, &[&input.name, "17"]);
    assert!(!ended.stderr.contains("panicked"));
    assert!(input.commits(&pipeline.name)[0] <= Some(17));
    assert!(labels([(0, 0..17)]).starts_with(&output.texts()));
}
