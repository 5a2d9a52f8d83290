package wasmill.bench.serve;

import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import wasmill.bench.rig.Rig;

/** The figures of docs/serve.md. Each part prints its own, a line each. */
public final class Serving {
  static final Path ORDERS = Path.of("examples/orders/orders.wasm");

  public enum Part {
    CROWD,
    SPEED,
    DEPLOYS,
    FAIRNESS
  }

  private Serving() {}

  public static void measure(Rig rig, List<Part> parts) throws Exception {
    for (Part part : parts) {
      switch (part) {
        case CROWD -> Crowd.measure(rig);
        case SPEED -> Sharing.besideRun(rig);
        case DEPLOYS -> Deploys.measure(rig);
        case FAIRNESS -> Sharing.besideASpinner(rig);
      }
    }
  }

  static double percentile(double[] values, int percent) {
    double[] sorted = Arrays.stream(values).sorted().toArray();
    return sorted[Math.min(sorted.length - 1, sorted.length * percent / 100)];
  }

  static void print(String figure, String unit, double[] values) {
    var range = Arrays.stream(values).summaryStatistics();
    System.out.printf(
        "%s: %,.0f %s (%,.0f to %,.0f over %d runs)%n",
        figure, percentile(values, 50), unit, range.getMin(), range.getMax(), values.length);
  }
}
