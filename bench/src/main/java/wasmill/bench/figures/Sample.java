package wasmill.bench.figures;

import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** What one run measured, under the name of its row or column. Its output has been checked. */
public record Sample(String name, Map<Measure, Double> values) {
  public enum Measure {
    RECORDS_PER_CPU_SECOND,
    RECORDS_PER_SECOND,
    JIT_PERCENT,
    GC_PERCENT,
    HEAP_MIB,
    MEMORY_MIB,
    P50_MS,
    P99_MS,
    SECONDS,
    CPU_SECONDS,
    CPU_PERCENT,
    RECORDS
  }

  public Sample {
    values = new TreeMap<>(values);
  }

  /** Shows the sample to whoever is waiting. */
  Sample logged(Object subject) {
    String figures =
        values.entrySet().stream()
            .map(entry -> "%s=%,.2f".formatted(entry.getKey(), entry.getValue()).toLowerCase())
            .collect(Collectors.joining(" "));
    System.err.printf("%tT %s, %s: %s%n", System.currentTimeMillis(), subject, name, figures);
    return this;
  }
}
