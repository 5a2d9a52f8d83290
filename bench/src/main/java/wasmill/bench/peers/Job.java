package wasmill.bench.peers;

import java.io.Serializable;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.function.UnaryOperator;
import wasmill.bench.data.Workload;

/** What a peer is asked to do. It reaches the peer's JVM as arguments. */
public record Job(
    Workload workload,
    Goal goal,
    RewriteForm form,
    String brokers,
    String registry,
    String input,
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
    return List.of(workload.name(), goal.name(), form.name(), brokers, registry, input, output);
  }

  static Job parse(String[] args) {
    return new Job(
        Workload.valueOf(args[0]),
        Goal.valueOf(args[1]),
        RewriteForm.valueOf(args[2]),
        args[3],
        args[4],
        args[5],
        args[6]);
  }

  boolean exactlyOnce() {
    return workload == Workload.EXACTLY_ONCE;
  }

  /** The work on one value, for one thread; it returns null to drop the record. */
  UnaryOperator<byte[]> work() {
    return switch (workload) {
      case COPY, SPREAD, EXACTLY_ONCE -> value -> value;
      case FILTER -> value -> RegionFilter.keeps(value) ? value : null;
      case REWRITE, LARGE -> form.create();
      case AVRO -> new AvroToJson(registry);
    };
  }

  Properties consumerSettings() {
    var settings = new Properties();
    settings.putAll(Map.of("bootstrap.servers", brokers, "auto.offset.reset", "earliest"));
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
    var settings = new Properties();
    settings.putAll(Map.of("bootstrap.servers", brokers, "compression.type", "lz4"));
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
