package wasmill.bench.figures;

import java.util.Locale;

/** What can be measured. */
public enum Figure {
  THROUGHPUT,
  MEMORY,
  LATENCY,
  STARTUP,
  IDLE,
  GROWTH,
  WIDE;

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
