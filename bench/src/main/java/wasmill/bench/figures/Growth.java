package wasmill.bench.figures;

import static wasmill.bench.figures.Sample.Measure.CPU_SECONDS;
import static wasmill.bench.figures.Sample.Measure.MEMORY_MIB;
import static wasmill.bench.figures.Sample.Measure.RECORDS;
import static wasmill.bench.figures.Sample.Measure.SECONDS;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import wasmill.bench.data.Workload;
import wasmill.bench.rig.Backlog;
import wasmill.bench.rig.Engine;
import wasmill.bench.rig.Rig;
import wasmill.bench.rig.Run;
import wasmill.bench.rig.Setup;

/** wasmill's whole run, launch included, on a job and on one ten times its size. */
public final class Growth {
  private static final Workload WORKLOAD = Workload.COPY;

  private record Size(String name, long records, int topics, int partitions) {}

  private static final List<Size> SIZES =
      List.of(
          new Size("8 partitions", 500_000, 1, 8),
          new Size("8 partitions, ten times the records", 5_000_000, 1, 8),
          new Size("100 partitions", 500_000, 1, 100),
          new Size("1,000 partitions", 5_000_000, 1, 1000),
          new Size("10 topics", 500_000, 10, 1),
          new Size("100 topics", 5_000_000, 100, 1));

  private Growth() {}

  public static List<Sample> measure(Rig rig) throws Exception {
    var samples = new ArrayList<Sample>();
    for (Size size : SIZES) {
      Backlog input = rig.backlog(WORKLOAD, rig.scaled(size.records), size.topics, size.partitions);
      for (int repeat = 0; repeat < rig.options.repeats(); repeat++) {
        try (Run run = rig.start(Setup.fastest(Engine.WASMILL, WORKLOAD, rig.tuning), input)) {
          run.awaitWritten(input.expected().count());
          var values =
              Map.of(
                  RECORDS,
                  (double) input.records(),
                  SECONDS,
                  (System.nanoTime() - run.launchedAt) / 1e9,
                  CPU_SECONDS,
                  run.usage.cpuNanos() / 1e9,
                  MEMORY_MIB,
                  run.finish(input.expected()));
          samples.add(new Sample(size.name, values).logged(Figure.GROWTH));
        }
      }
      rig.discard(input);
    }
    return samples;
  }
}
