package wasmill.bench.figures;

import static wasmill.bench.figures.Sample.Measure.P50_MS;
import static wasmill.bench.figures.Sample.Measure.P99_MS;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import java.util.concurrent.locks.LockSupport;
import wasmill.bench.data.Generator;
import wasmill.bench.data.Tally;
import wasmill.bench.data.Workload;
import wasmill.bench.peers.Job.Goal;
import wasmill.bench.rig.Backlog;
import wasmill.bench.rig.Engine;
import wasmill.bench.rig.Rig;
import wasmill.bench.rig.Run;
import wasmill.bench.rig.Setup;

/** From the moment a record is due to be produced until its output is consumed. */
public final class Latency {
  private static final Workload WORKLOAD = Workload.REWRITE;
  private static final long GAP_NANOS = 100_000;
  private static final long BURST = 300_000;
  private static final long PACED = 100_000;

  private Latency() {}

  public static List<Sample> measure(Rig rig) throws Exception {
    var samples = new ArrayList<Sample>();
    for (int repeat = 0; repeat < rig.options.repeats(); repeat++) {
      for (Engine engine : rig.options.engines()) {
        Setup setup = Setup.fastest(engine, WORKLOAD, rig.tuning);
        samples.add(once(rig, setup.with(Goal.DEFAULTS), engine.title + ", defaults"));
        samples.add(once(rig, setup.with(Goal.LATENCY), engine.title + ", tuned"));
      }
    }
    return samples;
  }

  /** A burst and the first half of the paced records warm the system; the second half counts. */
  private static Sample once(Rig rig, Setup setup, String name) throws Exception {
    long burst = rig.scaled(BURST);
    int paced = (int) rig.scaled(PACED);
    Backlog input = rig.backlog(WORKLOAD, 0);
    String topic = input.topics().getFirst();
    try (Run run = rig.start(setup, input);
        var generator = new Generator(rig.cluster.brokers, WORKLOAD, rig.options.shape(), 0)) {
      for (long index = paced; index < paced + burst; index++) {
        generator.send(topic, index);
      }
      run.awaitRead(burst);

      long start = System.nanoTime();
      var load = new FutureTask<>(() -> pace(generator, topic, paced, start));
      Thread.ofPlatform().daemon().start(load);
      long[] delays = new long[paced];
      while (run.checker.count() < burst + paced) {
        var records = run.checker.poll();
        long now = System.nanoTime();
        for (var record : records) {
          int index = (int) Generator.indexOf(record.key());
          delays[index] = now - (start + index * GAP_NANOS);
        }
        run.expectProgress(run.checker.count());
      }
      run.finish(load.get());
      rig.discard(input);

      long[] timed = Arrays.stream(delays).skip(paced / 2).sorted().toArray();
      var values =
          Map.of(
              P50_MS, timed[timed.length / 2] / 1e6, P99_MS, timed[timed.length * 99 / 100] / 1e6);
      return new Sample(name, values).logged(Figure.LATENCY);
    }
  }

  private static Tally pace(Generator generator, String topic, int count, long start)
      throws IOException {
    for (int index = 0; index < count; index++) {
      long due = start + index * GAP_NANOS;
      while (System.nanoTime() < due) {
        LockSupport.parkNanos(due - System.nanoTime());
      }
      generator.send(topic, index);
    }
    return generator.flush();
  }
}
