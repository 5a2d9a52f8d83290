package wasmill.bench.figures;

import static wasmill.bench.figures.Sample.Measure.CPU_PERCENT;
import static wasmill.bench.figures.Sample.Measure.MEMORY_MIB;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import wasmill.bench.data.Workload;
import wasmill.bench.peers.Job.Goal;
import wasmill.bench.rig.Backlog;
import wasmill.bench.rig.Engine;
import wasmill.bench.rig.Rig;
import wasmill.bench.rig.Run;
import wasmill.bench.rig.Setup;

/** The cost of a pipeline that has caught up. The systems idle side by side. */
public final class Idle {
  private static final Workload WORKLOAD = Workload.REWRITE;
  private static final long SETTLE_MS = 10_000;
  private static final long WINDOW_MS = 10_000;

  private Idle() {}

  public static List<Sample> measure(Rig rig) throws Exception {
    Backlog input = rig.backlog(WORKLOAD, 1000);
    var runs = new LinkedHashMap<Engine, Run>();
    try {
      for (Engine engine : rig.options.engines()) {
        runs.put(
            engine,
            rig.start(Setup.smallest(engine, WORKLOAD, rig.tuning).with(Goal.DEFAULTS), input));
        runs.get(engine).awaitRead(input.expected().count());
      }
      Thread.sleep(rig.scaled(SETTLE_MS));
      var samples = new ArrayList<Sample>();
      for (int repeat = 0; repeat < rig.options.repeats(); repeat++) {
        samples.addAll(window(runs, rig.scaled(WINDOW_MS)));
      }
      for (Run run : runs.values()) {
        run.finish(input.expected());
      }
      return samples;
    } finally {
      runs.values().forEach(Run::close);
      rig.discard(input);
    }
  }

  private static List<Sample> window(Map<Engine, Run> runs, long millis) throws Exception {
    var before = new LinkedHashMap<Engine, Long>();
    long start = System.nanoTime();
    for (var entry : runs.entrySet()) {
      before.put(entry.getKey(), workNanos(entry.getValue()));
    }
    Thread.sleep(millis);
    var samples = new ArrayList<Sample>();
    for (Engine engine : runs.keySet()) {
      Run run = runs.get(engine);
      double percent = 100.0 * (workNanos(run) - before.get(engine)) / (System.nanoTime() - start);
      var values = Map.of(CPU_PERCENT, percent, MEMORY_MIB, run.usage.residentMebibytes());
      samples.add(new Sample(engine.title, values).logged(Figure.IDLE));
    }
    return samples;
  }

  private static long workNanos(Run run) throws Exception {
    return run.usage.cpuNanos() - run.usage.jitNanos();
  }
}
