package wasmill.bench.data;

import java.util.EnumSet;
import java.util.List;
import java.util.Locale;

/** The jobs. Each backlog is long enough for a JVM to compile its hot code before it is timed. */
public enum Workload {
  COPY(Task.COPY, 6_000_000),
  SPREAD(Task.COPY, 6_000_000),
  FILTER(Task.FILTER, 10_000_000),
  REWRITE(Task.REWRITE, 3_000_000),
  LARGE(Task.REWRITE, 100_000),
  AVRO(Task.AVRO, 3_000_000),
  EXACTLY_ONCE(Task.COPY, 6_000_000),

  ONE_A_BATCH(Task.COPY, 1_000_000),
  TINY(Task.COPY, 6_000_000),
  HUGE(Task.COPY, 800),
  HEADERS(Task.COPY, 1_500_000),
  GZIP(Task.COPY, 700_000),
  SNAPPY(Task.COPY, 3_000_000),
  ZSTD(Task.COPY, 2_000_000),
  NO_CODEC(Task.COPY, 3_000_000),
  TLS(Task.COPY, 4_000_000),
  CHAIN(Task.REWRITE, 2_000_000),
  SPLIT(Task.SPLIT, 600_000),
  ROUTES(Task.ROUTE, 4_000_000),
  DEAD_LETTERS(Task.REWRITE, 2_000_000),
  ONE_PARTITION(Task.COPY, 3_000_000),
  MANY_PARTITIONS(Task.COPY, 3_000_000),
  MANY_TOPICS(Task.COPY, 3_000_000),
  PROTOBUF(Task.PROTOBUF, 1_200_000),
  CSV(Task.CSV, 3_000_000),
  GO(Task.REWRITE, 2_000_000),

  NO_MODULE(Task.COPY, 6_000_000),
  STDOUT(Task.COPY, 2_000_000),
  JS(Task.REWRITE, 200_000),
  PYTHON(Task.REWRITE, 150_000);

  public static final List<Workload> HEADLINE = List.copyOf(EnumSet.range(COPY, EXACTLY_ONCE));
  public static final List<Workload> WIDE = List.copyOf(EnumSet.range(ONE_A_BATCH, PYTHON));
  public static final int INPUT_PARTITIONS = 8;

  public final Task task;
  public final long records;

  Workload(Task task, long records) {
    this.task = task;
    this.records = records;
  }

  /** The others vary only what is wasmill's own, so a peer would repeat a headline workload. */
  public boolean hasPeers() {
    return compareTo(NO_MODULE) < 0;
  }

  public int inputTopics() {
    return this == MANY_TOPICS ? 100 : 1;
  }

  public int inputPartitions() {
    return switch (this) {
      case ONE_PARTITION, MANY_TOPICS -> 1;
      case MANY_PARTITIONS -> 1000;
      default -> INPUT_PARTITIONS;
    };
  }

  /** With 12, no batch survives whole. */
  public int outputPartitions() {
    return switch (this) {
      case SPREAD, TINY, HUGE, HEADERS, GZIP, SNAPPY, ZSTD, NO_CODEC -> 12;
      default -> INPUT_PARTITIONS;
    };
  }

  /** Of the input and the output. */
  public String codec() {
    return switch (this) {
      case GZIP, SNAPPY, ZSTD -> toString();
      case NO_CODEC -> "none";
      default -> "lz4";
    };
  }

  /** The output topic, and the side topic if there is one. */
  public List<String> outputs(String output) {
    return this == ROUTES || this == DEAD_LETTERS
        ? List.of(output, output + ".side")
        : List.of(output);
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
