package wasmill.bench.data;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/** Reads an output topic's committed records with Java's consumer, and tallies them. */
public final class Checker implements AutoCloseable {
  private final Workload workload;
  private final String topic;
  private final KafkaConsumer<byte[], byte[]> consumer;
  private Tally seen = Tally.NONE;

  public Checker(String brokers, Workload workload, String topic) {
    this.workload = workload;
    this.topic = topic;
    Map<String, Object> settings =
        Map.of(
            "bootstrap.servers",
            brokers,
            "isolation.level",
            "read_committed",
            "auto.offset.reset",
            "earliest",
            "fetch.max.wait.ms",
            100,
            "receive.buffer.bytes",
            -1,
            "max.poll.records",
            Integer.MAX_VALUE);
    var bytes = new ByteArrayDeserializer();
    consumer = new KafkaConsumer<>(settings, bytes, bytes);
    consumer.assign(
        workload.outputs(topic).stream()
            .flatMap(name ->
                IntStream.range(0, workload.outputPartitions())
                    .mapToObj(partition -> new TopicPartition(name, partition)))
            .toList());
  }

  public long count() {
    return seen.count();
  }

  /** Tallies and returns what has arrived. */
  public ConsumerRecords<byte[], byte[]> poll() {
    var records = consumer.poll(Duration.ofMillis(100));
    var parts = records.partitions().stream().map(records::records).toList();
    var stream = records.count() > 1000 ? parts.parallelStream() : parts.stream();
    seen = seen.plus(stream.map(this::tally).reduce(Tally.NONE, Tally::plus));
    return records;
  }

  /** Reads to the topic's end, so call it once the writer is gone. */
  public void verify(Tally expected) {
    consumer
        .endOffsets(consumer.assignment())
        .forEach((partition, end) -> {
          while (consumer.position(partition) < end) {
            poll();
          }
        });
    seen.mustBe(expected);
  }

  private Tally tally(List<ConsumerRecord<byte[], byte[]>> records) {
    Tally sum = Tally.NONE;
    for (var r : records) {
      sum =
          sum.plus(
              Tally.of(
                  workload,
                  !r.topic().equals(topic),
                  r.partition(),
                  r.timestamp(),
                  r.key(),
                  r.value(),
                  r.headers()));
    }
    return sum;
  }

  @Override
  public void close() {
    consumer.close();
  }
}
