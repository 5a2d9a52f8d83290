package wasmill.bench.figures;

import static wasmill.bench.figures.Sample.Measure.GC_PERCENT;
import static wasmill.bench.figures.Sample.Measure.JIT_PERCENT;
import static wasmill.bench.figures.Sample.Measure.MEMORY_MIB;
import static wasmill.bench.figures.Sample.Measure.RECORDS_PER_CPU_SECOND;
import static wasmill.bench.figures.Sample.Measure.RECORDS_PER_SECOND;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import wasmill.bench.data.Workload;
import wasmill.bench.rig.Backlog;
import wasmill.bench.rig.Engine;
import wasmill.bench.rig.Rig;
import wasmill.bench.rig.Run;
import wasmill.bench.rig.Setup;

/** Records per CPU-second and per second, over the steady part of a backlog. */
public final class Throughput {
  // The steady part, as shares of the backlog. wasmill has no JIT to wait for, and a longer part
  // makes up for its shorter run. The tail is left out: there a system has nothing more to fetch.
  private static final double JVM_STEADY_FROM = 0.6;
  private static final double WASMILL_STEADY_FROM = 0.2;
  private static final double STEADY_TO = 0.92;
  private static final double LEAST_SHARE = 0.15;

  private record Reading(
      double share, long wallNanos, long cpuNanos, long jitNanos, long gcNanos) {}

  private Throughput() {}

  public static List<Sample> measure(Rig rig, Workload workload) throws Exception {
    Backlog input = rig.backlog(workload, rig.scaled(workload.records));
    var samples = new ArrayList<Sample>();
    var engines = new ArrayList<>(rig.options.engines());
    engines.removeIf(engine -> engine != Engine.WASMILL && !workload.hasPeers());
    for (int repeat = 0; repeat < rig.options.repeats(); repeat++) {
      for (Engine engine : engines) {
        samples.add(once(rig, Setup.fastest(engine, workload, rig.tuning), input));
      }
      Collections.rotate(engines, 1);
    }
    rig.discard(input);
    return samples;
  }

  static Sample once(Rig rig, Setup setup, Backlog input) throws Exception {
    double from = setup.engine() == Engine.WASMILL ? WASMILL_STEADY_FROM : JVM_STEADY_FROM;
    try (Run run = rig.start(setup, input)) {
      var readings = new ArrayList<Reading>();
      for (double share = 0;
          share <= STEADY_TO;
          share = (double) run.pollWritten() / input.expected().count()) {
        if (setup.heap() < Setup.AMPLE_HEAP) {
          run.expectRoom();
        }
        if (share >= from) {
          readings.add(
              new Reading(
                  share,
                  System.nanoTime(),
                  run.usage.cpuNanos(),
                  run.usage.jitNanos(),
                  run.usage.gcNanos()));
        }
      }
      double peak = run.finish(input.expected());
      if (readings.isEmpty()
          || readings.getLast().share - readings.getFirst().share < LEAST_SHARE) {
        throw new IOException(setup.engine().title + " ended too soon to be timed: raise --scale");
      }
      Reading first = readings.getFirst();
      Reading last = readings.getLast();
      double records = (last.share - first.share) * input.records();
      double cpu = last.cpuNanos - first.cpuNanos;
      double jit = last.jitNanos - first.jitNanos;
      var values =
          Map.of(
              RECORDS_PER_CPU_SECOND, records * 1e9 / (cpu - jit),
              RECORDS_PER_SECOND, records * 1e9 / (last.wallNanos - first.wallNanos),
              JIT_PERCENT, 100 * jit / cpu,
              GC_PERCENT, 100 * (last.gcNanos - first.gcNanos) / (cpu - jit),
              MEMORY_MIB, peak);
      return new Sample(setup.engine().title, values).logged(input.workload());
    }
  }
}
