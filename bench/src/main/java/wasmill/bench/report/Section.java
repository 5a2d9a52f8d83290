package wasmill.bench.report;

import java.util.List;
import wasmill.bench.figures.Figure;
import wasmill.bench.figures.Sample;
import wasmill.bench.figures.Sample.Measure;

/**
 * All the runs of one figure on one workload. They are replaced together, so that every ratio
 * compares runs that took turns on one machine.
 *
 * @param workload is empty for a figure that has a workload of its own
 */
public record Section(Figure figure, String workload, String conditions, List<Sample> samples) {
  List<String> names() {
    return samples.stream().map(Sample::name).distinct().toList();
  }

  Series series(String name, Measure measure) {
    return new Series(
        samples.stream()
            .filter(s -> s.name().equals(name))
            .map(s -> s.values().get(measure))
            .toList());
  }
}
