package wasmill.bench.figures;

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

/**
 * What the headline leaves out: each case on a small backlog, then on a large one beside the peers.
 */
public final class Wide {
  public static final String SMALL = "wasmill, a hundredth";

  private Wide() {}

  public static List<Sample> measure(Rig rig, Workload workload) throws Exception {
    var samples = new ArrayList<Sample>();
    if (workload == Workload.STDOUT) {
      Backlog input = rig.backlog(workload, rig.scaled(workload.records));
      for (int repeat = 0; repeat < rig.options.repeats(); repeat++) {
        samples.add(Printing.once(rig, input));
      }
      rig.discard(input);
      return samples;
    }
    samples.addAll(Throughput.measure(rig, workload));
    if (rig.options.engines().contains(Engine.WASMILL)) {
      samples.add(small(rig, workload));
    }
    return samples;
  }

  /** From launch to the last output. */
  private static Sample small(Rig rig, Workload workload) throws Exception {
    Backlog input = rig.backlog(workload, workload.records / 100);
    try (Run run = rig.start(Setup.fastest(Engine.WASMILL, workload, rig.tuning), input)) {
      run.awaitWritten(input.expected().count());
      double seconds = (System.nanoTime() - run.launchedAt) / 1e9;
      run.finish(input.expected());
      rig.discard(input);
      return new Sample(SMALL, Map.of(SECONDS, seconds)).logged(workload);
    }
  }
}
