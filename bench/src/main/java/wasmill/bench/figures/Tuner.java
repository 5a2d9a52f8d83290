package wasmill.bench.figures;

import static wasmill.bench.figures.Sample.Measure.RECORDS_PER_CPU_SECOND;

import java.io.IOException;
import java.util.List;
import wasmill.bench.data.Workload;
import wasmill.bench.peers.RewriteForm;
import wasmill.bench.rig.Backlog;
import wasmill.bench.rig.Engine;
import wasmill.bench.rig.Rig;
import wasmill.bench.rig.Setup;
import wasmill.bench.rig.Tuning;

/** Searches each peer's Jackson form, collector and heaps by CPU time, and stores them. */
public record Tuner(Rig rig, Backlog input) {
  private static final int AMPLE_HEAP = 768;
  private static final List<Integer> SMALLER_HEAPS = List.of(192, 96, 64, 48, 32, 24);
  private static final double TOLERATED_COST = 1.1;
  // One noisy run should not end the search, and leave a peer with more heap than it needs.
  private static final double HOPELESS_COST = 1.25;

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
    return speed(loop.with(RewriteForm.BINDING)) > speed(loop.with(RewriteForm.STREAMING))
        ? RewriteForm.BINDING
        : RewriteForm.STREAMING;
  }

  private Tuning.Jvm bestJvm(Engine engine) throws Exception {
    Setup setup = Setup.fastest(engine, input.workload(), rig.tuning);
    double g1 = speed(setup.with("G1", AMPLE_HEAP));
    double parallel = speed(setup.with("Parallel", AMPLE_HEAP));
    String collector = g1 > parallel ? "G1" : "Parallel";
    double best = Math.max(g1, parallel);
    int fastest = AMPLE_HEAP;
    int smallest = AMPLE_HEAP;
    for (int heap : SMALLER_HEAPS) {
      double speed;
      try {
        speed = speed(setup.with(collector, heap));
      } catch (IOException e) {
        System.err.println(e.getMessage().lines().findFirst().orElse(""));
        break;
      }
      if (speed * HOPELESS_COST < best) {
        break;
      }
      if (speed * TOLERATED_COST >= best) {
        smallest = heap;
      }
      if (speed > best) {
        best = speed;
        fastest = heap;
      }
    }
    return new Tuning.Jvm(collector, fastest, smallest);
  }

  /** The best of the repeats, since noise only ever slows a run. */
  private double speed(Setup setup) throws Exception {
    System.err.printf("trying %s, %d MiB, %s%n", setup.collector(), setup.heap(), setup.form());
    double best = 0;
    for (int repeat = 0; repeat < rig.options.repeats(); repeat++) {
      best =
          Math.max(best, Throughput.once(rig, setup, input).values().get(RECORDS_PER_CPU_SECOND));
    }
    return best;
  }
}
