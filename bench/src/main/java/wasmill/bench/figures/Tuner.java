package wasmill.bench.figures;

import static wasmill.bench.figures.Sample.Measure.GC_PERCENT;
import static wasmill.bench.figures.Sample.Measure.RECORDS_PER_CPU_SECOND;

import java.io.IOException;
import java.util.List;
import java.util.concurrent.Executors;
import wasmill.bench.data.Workload;
import wasmill.bench.peers.RewriteForm;
import wasmill.bench.rig.Backlog;
import wasmill.bench.rig.Engine;
import wasmill.bench.rig.Rig;
import wasmill.bench.rig.Setup;
import wasmill.bench.rig.Tuning;

/** Searches each peer's Jackson form, collector and smallest heap by CPU time, and stores them. */
public record Tuner(Rig rig, Backlog input) {
  private static final List<Integer> SMALLER_HEAPS = List.of(128, 96, 64, 48, 32, 24, 16);
  private static final double TOLERATED_COST = 1.1;

  private record Trial(Setup setup, double speed, double workShare) {}

  public static void tune(Rig rig, Workload workload, boolean formOnly) throws Exception {
    boolean hasForms = workload == Workload.REWRITE || workload == Workload.LARGE;
    if (formOnly && !hasForms) {
      return;
    }
    var tuner = new Tuner(rig, rig.backlog(workload, rig.scaled(workload.records)));
    if (hasForms) {
      rig.tuning.store(workload, tuner.fasterForm());
    }
    for (Engine engine : rig.options.engines()) {
      if (engine != Engine.WASMILL && !formOnly) {
        rig.tuning.store(engine, workload, tuner.bestJvm(engine));
      }
    }
    rig.discard(tuner.input);
  }

  /** The loop adds least of its own to Jackson's time, so it shows the difference best. */
  private RewriteForm fasterForm() throws Exception {
    Setup loop = Setup.fastest(Engine.LOOP, input.workload(), rig.tuning);
    return faster(loop.with(RewriteForm.BINDING), loop.with(RewriteForm.STREAMING)).setup.form();
  }

  /** A heap's cost is read from the collector's share of one run, which noise hardly moves. */
  private Tuning.Jvm bestJvm(Engine engine) throws Exception {
    Setup base = Setup.fastest(engine, input.workload(), rig.tuning);
    Trial ample =
        faster(base.with("G1", Setup.AMPLE_HEAP), base.with("Parallel", Setup.AMPLE_HEAP));
    String collector = ample.setup.collector();
    int smallest = Setup.AMPLE_HEAP;
    for (int heap : SMALLER_HEAPS) {
      try {
        if (ample.workShare / trial(base.with(collector, heap)).workShare > TOLERATED_COST) {
          break;
        }
      } catch (IOException e) {
        System.err.println(e.getMessage());
        break;
      }
      smallest = heap;
    }
    return new Tuning.Jvm(collector, smallest);
  }

  /** The two run side by side, so that both meet the same noise. */
  private Trial faster(Setup one, Setup other) throws Exception {
    try (var pool = Executors.newCachedThreadPool()) {
      var first = pool.submit(() -> trial(one));
      Trial second = trial(other);
      return first.get().speed > second.speed ? first.get() : second;
    }
  }

  private Trial trial(Setup setup) throws Exception {
    double speed = 0;
    double workShare = 0;
    int repeats = rig.options.repeats();
    for (int repeat = 0; repeat < repeats; repeat++) {
      var values = Throughput.once(rig, setup, input).values();
      speed += values.get(RECORDS_PER_CPU_SECOND) / repeats;
      workShare += (1 - values.get(GC_PERCENT) / 100) / repeats;
    }
    var trial = new Trial(setup, speed, workShare);
    System.err.println(trial);
    return trial;
  }
}
