package wasmill.bench.data;

import java.util.Locale;

/** The jobs. Each backlog is long enough for a JVM to be warm well before its end. */
public enum Workload {
  COPY("identity", 6_000_000),
  SPREAD("identity", 6_000_000),
  FILTER("filter", 10_000_000),
  REWRITE("orders", 3_000_000),
  LARGE("orders", 100_000),
  AVRO("avro", 3_000_000),
  EXACTLY_ONCE("identity", 6_000_000);

  public static final int INPUT_PARTITIONS = 8;

  /** The folder under examples/ that does the job in wasmill. */
  public final String example;

  public final long records;

  Workload(String example, long records) {
    this.example = example;
    this.records = records;
  }

  public int outputPartitions() {
    return this == SPREAD ? 12 : INPUT_PARTITIONS;
  }

  /** Whether outputs are JSON written anew, in which key order and spacing are free. */
  boolean writesJson() {
    return this == REWRITE || this == LARGE || this == AVRO;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
