//! Fetch and produce properties take effect. `compression.type` is with the codecs.

use bytes::Buf;

use crate::harness::{
    proxy::{ApiKey, Proxy},
    *,
};

/// The largest reply while draining four partitions, each of a hundred 1 kB batches.
fn largest_fetch(flags: &[&str]) -> usize {
    let kafka = Kafka::shared();
    let (input, proxy) = (kafka.topic(4), Proxy::before(&kafka));
    let records = (0..400).map(|number| Record::new(noise(1_000)).on(number % 4));
    kafka.producer(&[("batch.num.messages", "1")]).write(&input, records);
    let pipeline = Pipeline::reading(&input).through(&proxy).set("source.stop", "latest");
    assert_eq!(pipeline.call("run", flags).succeeded().values().len(), 400);
    proxy.answered(ApiKey::Fetch).iter().map(|fetch| fetch.reply_bytes).max().unwrap()
}

#[test]
fn fetch_max_bytes_bounds_a_reply() {
    assert!(largest_fetch(&[]) > 100_000);
    let largest = largest_fetch(&["-X", "fetch.max.bytes=20000"]);
    assert!(largest < 21_000, "{largest}");
}

#[test]
fn max_partition_fetch_bytes_bounds_each_partitions_share() {
    assert!(largest_fetch(&["-X", "max.partition.fetch.bytes=5000"]) < 21_000);
}

#[test]
fn the_broker_is_asked_to_wait_as_long_and_for_as_much_as_is_set() {
    for wait in ["fetch.wait.max.ms=123", "fetch.max.wait.ms=123"] {
        let kafka = Kafka::shared();
        let (input, proxy) = (kafka.topic(1), Proxy::before(&kafka));
        let flags = ["-X", wait, "-X", "fetch.min.bytes=4567"];
        let mut running = Pipeline::reading(&input).through(&proxy).spawn("run", &flags);
        let fetch =
            running.wait_for("fetches", |_| proxy.answered(ApiKey::Fetch).into_iter().nth(2));
        // Until version 15, a replica id comes first.
        let mut fields = &fetch.body[if fetch.version < 15 { 4 } else { 0 }..];
        assert_eq!((fields.get_i32(), fields.get_i32()), (123, 4567));
    }
}

#[test]
fn batch_size_bounds_the_batches_written() {
    let kafka = Kafka::shared();
    let (input, output) = (kafka.topic(1), kafka.topic(1));
    kafka.producer(&[("compression.type", "lz4")]).write(&input, numbered(0, 0..3_000));
    let flags = ["--stop", "latest", "-X", "batch.size=2000"];
    Pipeline::between(&input, &output).call("run", &flags).succeeded();
    assert_eq!(output.texts(), input.texts());
    let batches = output.batches(0);
    assert!(batches.iter().all(|batch| batch.bytes <= 2_100), "{batches:?}");
    assert!(batches.len() < 100, "{batches:?}");
}

#[test]
fn linger_gathers_records_that_arrive_apart_until_the_batch_is_full() {
    let kafka = Kafka::shared();
    let (input, output, proxy) = (kafka.topic(1), kafka.topic(1), Proxy::before(&kafka));
    let flags = ["-X", "linger.ms=60000", "-X", "batch.size=2500"];
    let mut running = Pipeline::between(&input, &output).through(&proxy).spawn("run", &flags);
    for count in 1..=3 {
        input.write([Record::new(noise(1_000))]);
        running.wait_until("the record to be fetched", || {
            proxy.answered(ApiKey::Fetch).iter().filter(|it| it.reply_bytes > 1_000).count()
                == count
        });
    }
    running.wait_for_records(&output, 2);
    assert!(output.batches(0)[0].records >= 2);
    running.stop();
}
