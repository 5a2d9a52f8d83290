package wasmill.bench.peers;

import java.io.Serializable;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.function.UnaryOperator;
import wasmill.bench.data.Workload;

/**
 * What a peer is asked to do. It reaches the peer's JVM as arguments.
 *
 * @param authority is the certificate to trust, or empty for no TLS
 */
public record Job(
    Workload workload,
    Goal goal,
    RewriteForm form,
    String brokers,
    String registry,
    String authority,
    List<String> inputs,
    String output)
    implements Serializable {

  /** What the Kafka clients are set up for. */
  public enum Goal {
    THROUGHPUT,
    LATENCY,
    DEFAULTS
  }

  static final int THREADS =
      Math.min(Runtime.getRuntime().availableProcessors(), Workload.INPUT_PARTITIONS);
  static final int TRANSACTION_MS = 100;
  static final int COMMIT_MS = 5000;

  public List<String> arguments() {
    return List.of(
        workload.name(),
        goal.name(),
        form.name(),
        brokers,
        registry,
        authority,
        String.join(",", inputs),
        output);
  }

  static Job parse(String[] args) {
    return new Job(
        Workload.valueOf(args[0]),
        Goal.valueOf(args[1]),
        RewriteForm.valueOf(args[2]),
        args[3],
        args[4],
        args[5],
        List.of(args[6].split(",")),
        args[7]);
  }

  boolean exactlyOnce() {
    return workload == Workload.EXACTLY_ONCE;
  }

  /** The work on one value, for one thread; it returns null to drop the record. */
  UnaryOperator<byte[]> work() {
    return switch (workload.task) {
      case COPY -> value -> value;
      case FILTER -> value -> RegionFilter.keeps(value) ? value : null;
      case REWRITE -> form.create();
      case AVRO -> new AvroToJson(registry);
      case PROTOBUF -> new ProtobufToJson();
      case CSV -> new CsvToJson();
      case SPLIT, ROUTE -> throw new IllegalStateException(workload + " needs a FanOut");
    };
  }

  private Properties connection() {
    var settings = new Properties();
    settings.put("bootstrap.servers", brokers);
    if (!authority.isEmpty()) {
      settings.put("security.protocol", "SSL");
      settings.putAll(Map.of("ssl.truststore.type", "PEM", "ssl.truststore.location", authority));
    }
    return settings;
  }

  Properties consumerSettings() {
    var settings = connection();
    settings.put("auto.offset.reset", "earliest");
    if (exactlyOnce()) {
      settings.put("isolation.level", "read_committed");
    }
    if (goal == Goal.THROUGHPUT) {
      settings.putAll(Map.of("max.poll.records", "1000", "receive.buffer.bytes", "-1"));
    }
    return settings;
  }

  /** Idempotence and acks=all are the producer's defaults. */
  Properties producerSettings() {
    var settings = connection();
    settings.put("compression.type", workload.codec());
    if (goal == Goal.THROUGHPUT) {
      // Each waiting record keeps objects alive, and with the default of 32 MiB a JVM spent up to
      // 38% of its time collecting. This is two batches for each of 12 partitions.
      settings.put("buffer.memory", String.valueOf(6 << 20));
    }
    settings.putAll(
        switch (goal) {
          case THROUGHPUT ->
              Map.of("batch.size", "262144", "linger.ms", "100", "send.buffer.bytes", "-1");
          case LATENCY -> Map.of("linger.ms", "0");
          case DEFAULTS -> Map.of();
        });
    return settings;
  }
}
