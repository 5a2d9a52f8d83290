//! Memory and fairness while there is more to read than can be handled.

use crate::harness::{
    proxy::{ApiKey, Proxy},
    *,
};

#[test]
fn a_backlog_that_decompresses_hugely_does_not_fill_memory() {
    let kafka = Kafka::shared();
    let (input, output) = (kafka.topic(30), kafka.topic(1));
    // 600 MB that take a few kilobytes on the wire.
    let producer = kafka.producer(&[("compression.type", "zstd")]);
    for partition in 0..30 {
        producer.write(&input, vec![Record::new(vec![b'x'; 100_000]).on(partition); 200]);
    }
    let settings = [("slow", ""), ("delay_ms", "10"), ("locate", "true")];
    let mut running = Pipeline::between(&input, &output).probe(&settings).start();
    running.wait_for_records(&output, 600);
    let peak = running.peak_rss_mib();
    assert!(peak < 200, "{peak} MiB were resident");
}

#[test]
fn a_backlog_drains_without_pauses_between_fetches() {
    let kafka = Kafka::shared();
    let (input, output, proxy) = (kafka.topic(2), kafka.topic(2), Proxy::before(&kafka));
    kafka.producer(&[("batch.num.messages", "20")]).write(&input, numbered(0, 0..6_000));
    // A second's pause after each of 300 fetches, or a few long polls for the idle partition
    // alone, would outlast the test's patience.
    let pipeline = Pipeline::between(&input, &output)
        .through(&proxy)
        .probe(&[("slow", "00"), ("delay_ms", "10")])
        .property("max.partition.fetch.bytes", "1")
        .property("fetch.wait.max.ms", "30000");
    pipeline.start().wait_for_records(&output, 6_000);
    assert!(proxy.answered(ApiKey::Fetch).len() >= 300);
}

#[test]
fn a_batch_over_the_fetch_limit_is_read_while_other_partitions_have_more() {
    let kafka = Kafka::shared();
    let (input, output) = (kafka.topic(3), kafka.topic(1));
    let busy = [numbered(0, 0..2_000), numbered(2, 0..2_000)].concat();
    kafka.producer(&[("batch.num.messages", "20")]).write(&input, busy);
    input.write([Record::new(noise(200_000)).on(1)]);
    let limits = ["-X", "fetch.max.bytes=1000", "-X", "max.partition.fetch.bytes=1000"];
    let pipeline = Pipeline::between(&input, &output).set("source.stop", "latest");
    pipeline.call("run", &limits).succeeded();

    checker::compare(&input, &output).assert_exactly_once();
    let early = &output.texts()[..1_000];
    assert!(early.iter().any(|value| value.len() == 200_000), "the large batch was starved");
    assert!(early.contains(&"0-0".into()) && early.contains(&"2-0".into()));
}
