package wasmill.bench.figures;

import static wasmill.bench.figures.Sample.Measure.SECONDS;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import wasmill.bench.data.Workload;
import wasmill.bench.peers.Job.Goal;
import wasmill.bench.rig.Backlog;
import wasmill.bench.rig.Engine;
import wasmill.bench.rig.Rig;
import wasmill.bench.rig.Run;
import wasmill.bench.rig.Setup;

/** From launch until the broker has the first output. */
public final class Startup {
  private static final Workload WORKLOAD = Workload.REWRITE;

  private Startup() {}

  public static List<Sample> measure(Rig rig) throws Exception {
    Backlog input = rig.backlog(WORKLOAD, 1000);
    var samples = new ArrayList<Sample>();
    // The first round is not counted: it compiles the module and warms the broker and the disk
    // cache.
    round(rig, input);
    for (int repeat = 0; repeat < rig.options.repeats(); repeat++) {
      samples.addAll(round(rig, input));
    }
    rig.discard(input);
    return samples;
  }

  private static List<Sample> round(Rig rig, Backlog input) throws Exception {
    var samples = new ArrayList<Sample>();
    for (Engine engine : rig.options.engines()) {
      Setup setup = Setup.fastest(engine, WORKLOAD, rig.tuning).with(Goal.DEFAULTS);
      if (engine == Engine.WASMILL) {
        samples.add(once(rig, setup.withoutGroup(), input, "wasmill, without a group"));
      }
      samples.add(once(rig, setup, input, engine.title));
    }
    return samples;
  }

  private static Sample once(Rig rig, Setup setup, Backlog input, String name) throws Exception {
    try (Run run = rig.start(setup, input)) {
      run.awaitWritten(1);
      double seconds = (System.nanoTime() - run.launchedAt) / 1e9;
      run.finish(input.expected());
      return new Sample(name, Map.of(SECONDS, seconds)).logged(Figure.STARTUP);
    }
  }
}
