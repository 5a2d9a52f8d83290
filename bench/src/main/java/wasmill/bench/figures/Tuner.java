package wasmill.bench.figures;

import static wasmill.bench.figures.Sample.Measure.GC_PERCENT;
import static wasmill.bench.figures.Sample.Measure.RECORDS_PER_CPU_SECOND;

import java.util.List;
import java.util.Optional;
import java.util.concurrent.Executors;
import wasmill.bench.data.Workload;
import wasmill.bench.peers.RewriteForm;
import wasmill.bench.rig.Backlog;
import wasmill.bench.rig.Engine;
import wasmill.bench.rig.Rig;
import wasmill.bench.rig.Run;
import wasmill.bench.rig.Setup;
import wasmill.bench.rig.Tuning;

/** Searches each peer's Jackson form, collector and smallest heap by CPU time, and stores them. */
public record Tuner(Rig rig, Backlog input) {
  private static final List<Integer> HEAPS =
      List.of(16, 24, 32, 48, 64, 96, 128, 160, 192, 256, 384, 512, 768, Setup.AMPLE_HEAP);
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
    int stored = rig.tuning.jvm(engine, input.workload()).smallestHeap();
    int step = Math.max(0, HEAPS.indexOf(stored));
    Optional<Setup> smallest = tolerable(ample, HEAPS.get(step));
    if (smallest.isPresent()) {
      while (step > 0) {
        Optional<Setup> smaller = tolerable(ample, HEAPS.get(--step));
        if (smaller.isEmpty()) {
          break;
        }
        smallest = smaller;
      }
    }
    while (smallest.isEmpty() && ++step < HEAPS.size()) {
      smallest = tolerable(ample, HEAPS.get(step));
    }
    Setup small = smallest.orElse(ample.setup);
    return new Tuning.Jvm(ample.setup.collector(), small.collector(), small.heap());
  }

  /** Parallel comes first, since it needs less memory beside the heap. */
  private Optional<Setup> tolerable(Trial ample, int heap) throws Exception {
    for (String collector : List.of("Parallel", "G1")) {
      Setup setup = ample.setup.with(collector, heap);
      try {
        if (ample.workShare / trial(setup).workShare <= TOLERATED_COST) {
          return Optional.of(setup);
        }
      } catch (Run.OutOfHeap _) {
        System.err.println("out of heap: " + setup);
      }
    }
    return Optional.empty();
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
