package wasmill.bench.serve;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.concurrent.locks.LockSupport;
import wasmill.bench.data.Checker;
import wasmill.bench.data.Generator;
import wasmill.bench.data.Tally;
import wasmill.bench.data.Workload;
import wasmill.bench.rig.Backlog;
import wasmill.bench.rig.Engine;
import wasmill.bench.rig.Rig;
import wasmill.bench.rig.Run;
import wasmill.bench.rig.Setup;
import wasmill.bench.rig.Usage;

/**
 * Half an hour of steady load on `run`, which has bad records to set aside, and on `serve`, which
 * is queried and deployed to all the while. Fails if either grows, or if an output is wrong.
 */
public final class Soak {
  private static final Duration TIME = Duration.ofMinutes(30);
  private static final int ROUNDS = 60;
  private static final int RECORDS_PER_SECOND = 5000;
  private static final int LINGER_MS = 20;
  private static final double MOST_GROWTH = 1.1;

  private record Gauge(String name, Callable<Number> read, double[] values) {
    Gauge(String name, Callable<Number> read) {
      this(name, read, new double[ROUNDS]);
    }

    double medianOfThird(int third) {
      int from = third * ROUNDS / 3;
      return Serving.percentile(Arrays.copyOfRange(values, from, from + ROUNDS / 3), 50);
    }
  }

  private Soak() {}

  public static boolean isLevel(Rig rig) throws Exception {
    long nanos = rig.scaled(TIME.toNanos());
    Backlog forRun = rig.backlog(Workload.DEAD_LETTERS, 0);
    Backlog forServe = rig.backlog(Workload.REWRITE, 0);
    String output = Rig.freshName("out");
    rig.cluster.create(List.of(output), forServe.workload().outputPartitions());
    try (Run run = rig.start(Setup.fastest(Engine.WASMILL, forRun.workload(), rig.tuning), forRun);
        var server = new Server(rig);
        var served = new Checker(rig.cluster.brokers, forServe.workload(), output)) {
      var gauges = new ArrayList<>(gauges("run", run.usage));
      gauges.addAll(gauges("serve", server.usage));
      String token = server.addTenant();
      long start = System.nanoTime();
      FutureTask<Tally> runLoad = load(rig, forRun, start, nanos);
      FutureTask<Tally> serveLoad = load(rig, forServe, start, nanos);
      for (int round = 0; round < ROUNDS; round++) {
        String more = "sink.delivery = 'exactly-once'\nerrors.max-consecutive = " + (round + 1);
        server.deploy(token, forServe.topics().getFirst(), output, Serving.ORDERS, more);
        for (String command : List.of("status", "logs")) {
          server.call(token, command, output);
        }
        sleepUntil(start + nanos * (round + 1) / ROUNDS);
        run.pollWritten();
        for (Gauge gauge : gauges) {
          gauge.values[round] = gauge.read.call().doubleValue();
        }
      }
      boolean isLevel = report(gauges);
      run.finish(runLoad.get());
      verify(served, serveLoad.get());
      System.out.printf("%,d and %,d outputs are right%n", run.checker.count(), served.count());
      return isLevel;
    }
  }

  private static List<Gauge> gauges(String command, Usage usage) {
    return List.of(
        new Gauge(command + ", MiB", usage::residentMebibytes),
        new Gauge(command + ", threads", usage::threads),
        new Gauge(command + ", descriptors", usage::descriptors));
  }

  private static FutureTask<Tally> load(Rig rig, Backlog input, long start, long nanos) {
    var load =
        new FutureTask<>(() -> {
          try (var generator =
              new Generator(
                  rig.cluster.brokers, input.workload(), rig.options.shape(), LINGER_MS)) {
            long gap = Duration.ofSeconds(1).toNanos() / RECORDS_PER_SECOND;
            for (long index = 0; index < nanos / gap; index++) {
              if (index % 50 == 0) {
                sleepUntil(start + index * gap);
              }
              generator.send(input.topics().getFirst(), index);
            }
            return generator.flush();
          }
        });
    Thread.ofPlatform().daemon().start(load);
    return load;
  }

  private static void sleepUntil(long due) {
    while (System.nanoTime() < due) {
      LockSupport.parkNanos(due - System.nanoTime());
    }
  }

  private static void verify(Checker served, Tally expected) throws IOException {
    long deadline = System.nanoTime() + Duration.ofMinutes(10).toNanos();
    while (served.count() < expected.count()) {
      if (System.nanoTime() > deadline) {
        throw new IOException("the server stalled at " + served.count() + " outputs");
      }
      served.poll();
    }
    served.verify(expected);
  }

  /** Buffers find their size in the first third, so only the other two are compared. */
  private static boolean report(List<Gauge> gauges) {
    boolean isLevel = true;
    for (Gauge gauge : gauges) {
      boolean grew = gauge.medianOfThird(2) > gauge.medianOfThird(1) * MOST_GROWTH;
      System.out.printf(
          "%s, median of each third: %.1f, %.1f, %.1f%s%n",
          gauge.name,
          gauge.medianOfThird(0),
          gauge.medianOfThird(1),
          gauge.medianOfThird(2),
          grew ? " (growing)" : "");
      isLevel &= !grew;
    }
    return isLevel;
  }
}
