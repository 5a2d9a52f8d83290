package wasmill.bench.figures;

import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import wasmill.bench.data.Checker;
import wasmill.bench.data.Tally;
import wasmill.bench.data.Workload;
import wasmill.bench.rig.Backlog;
import wasmill.bench.rig.Engine;
import wasmill.bench.rig.Rig;
import wasmill.bench.rig.Run;
import wasmill.bench.rig.Setup;

/** A tiny, untimed run that only checks every system's output. */
public final class Check {
  private static final int BACKLOG_DIVISOR = 1000;

  private Check() {}

  public static void outputs(Rig rig, Workload workload) throws Exception {
    Backlog input = rig.backlog(workload, workload.records / BACKLOG_DIVISOR);
    if (List.of(Workload.SPREAD, Workload.FILTER, Workload.REWRITE).contains(workload)) {
      refusesUnprocessed(rig, input);
    }
    try (var pool = Executors.newCachedThreadPool()) {
      var runs =
          rig.options.engines().stream()
              .<Callable<Double>>map(engine -> () -> once(rig, engine, input));
      for (var outcome : pool.invokeAll(runs.toList())) {
        outcome.get();
      }
    }
    System.err.println(workload + ": right outputs from " + rig.options.engines());
    rig.discard(input);
  }

  private static double once(Rig rig, Engine engine, Backlog input) throws Exception {
    try (Run run = rig.start(Setup.fastest(engine, input.workload(), rig.tuning), input)) {
      return run.finish(input.expected());
    }
  }

  /** Checks the checker: the input, taken as the output, has wrong partitions, count or values. */
  private static void refusesUnprocessed(Rig rig, Backlog input) {
    Workload readAs = input.workload() == Workload.SPREAD ? Workload.COPY : input.workload();
    try (var checker = new Checker(rig.cluster.brokers, readAs, input.topics().getFirst())) {
      checker.verify(input.expected());
    } catch (Tally.WrongOutput _) {
      return;
    }
    throw new IllegalStateException(
        "the checker took the input of " + input.workload() + " for its output");
  }
}
