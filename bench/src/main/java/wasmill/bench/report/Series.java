package wasmill.bench.report;

import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.function.DoubleBinaryOperator;
import java.util.stream.IntStream;

/** One value for each repeat, in order; none for a system that did not run. */
record Series(List<Double> values) {
  static final String ABSENT = "–";

  boolean isEmpty() {
    return values.isEmpty();
  }

  double median() {
    List<Double> sorted = values.stream().sorted().toList();
    return (sorted.get((sorted.size() - 1) / 2) + sorted.get(sorted.size() / 2)) / 2;
  }

  /** Combines two systems' values repeat by repeat. */
  Series zip(Series other, DoubleBinaryOperator combine) {
    return new Series(
        IntStream.range(0, Math.min(values.size(), other.values.size()))
            .mapToObj(i -> combine.applyAsDouble(values.get(i), other.values.get(i)))
            .toList());
  }

  Series over(Series other) {
    return zip(other, (mine, theirs) -> mine / theirs);
  }

  String median(String format) {
    return isEmpty() ? ABSENT : String.format(Locale.ROOT, format, median());
  }

  String medianAndSpread(String format) {
    if (values.size() < 2) {
      return median(format);
    }
    String spread = " (" + format + " to " + format + ")";
    return median(format)
        + String.format(Locale.ROOT, spread, Collections.min(values), Collections.max(values));
  }
}
