package wasmill.bench.figures;

import static wasmill.bench.figures.Sample.Measure.HEAP_MIB;
import static wasmill.bench.figures.Sample.Measure.MEMORY_MIB;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import wasmill.bench.data.Workload;
import wasmill.bench.rig.Backlog;
import wasmill.bench.rig.Engine;
import wasmill.bench.rig.Rig;
import wasmill.bench.rig.Run;
import wasmill.bench.rig.Setup;

/** Peak memory with each JVM at its smallest heap, which would cost it CPU in the timed runs. */
public final class Memory {
  private static final int BACKLOG_DIVISOR = 5;

  private Memory() {}

  public static List<Sample> measure(Rig rig, Workload workload) throws Exception {
    Backlog input = rig.backlog(workload, rig.scaled(workload.records / BACKLOG_DIVISOR));
    var samples = new ArrayList<Sample>();
    for (Engine engine : rig.options.engines()) {
      samples.add(once(rig, Setup.smallest(engine, workload, rig.tuning), input));
    }
    rig.discard(input);
    return samples;
  }

  private static Sample once(Rig rig, Setup setup, Backlog input) throws Exception {
    try (Run run = rig.start(setup, input)) {
      var values =
          Map.of(MEMORY_MIB, run.finish(input.expected()), HEAP_MIB, (double) setup.heap());
      return new Sample(setup.engine().title, values).logged(input.workload());
    } catch (Run.OutOfHeap e) {
      if (setup.heap() >= Setup.AMPLE_HEAP) {
        throw e;
      }
      // A heap at the very edge does not hold every run.
      return once(rig, setup.with(setup.collector(), setup.heap() * 4 / 3), input);
    }
  }
}
