package wasmill.bench.serve;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import wasmill.bench.data.Workload;
import wasmill.bench.rig.Backlog;
import wasmill.bench.rig.Engine;
import wasmill.bench.rig.Rig;
import wasmill.bench.rig.Run;
import wasmill.bench.rig.Setup;

/** One tenant's speed on the rewrite workload: beside `run`, and beside a tenant that spins. */
final class Sharing {
  private static final Workload WORKLOAD = Workload.REWRITE;
  private static final Path PROBE = Path.of("host/tests/modules/probe/probe.wasm");
  private static final int SPINNING_PIPELINES = 4;
  private static final String SPIN =
      """
      transforms.settings.hang = ""
      errors = { on-error = "skip", max-consecutive = 0 }
      """;
  private static final double STEADY_FROM = 0.2;
  private static final double STEADY_TO = 0.92;
  private static final Duration PATIENCE = Duration.ofMinutes(2);

  private Sharing() {}

  static void besideRun(Rig rig) throws Exception {
    Backlog input = rig.backlog(WORKLOAD, rig.scaled(WORKLOAD.records));
    double[] run = new double[rig.options.repeats()];
    double[] served = new double[run.length];
    try (var server = new Server(rig)) {
      String token = server.addTenant();
      for (int repeat = 0; repeat < run.length; repeat++) {
        try (Run alone = rig.start(Setup.fastest(Engine.WASMILL, WORKLOAD, rig.tuning), input)) {
          run[repeat] = rate(input, alone::pollWritten);
        }
        served[repeat] = drain(rig, server, token, input);
      }
    }
    Serving.print("run", "records a second", run);
    Serving.print("serve", "records a second", served);
    rig.discard(input);
  }

  static void besideASpinner(Rig rig) throws Exception {
    Backlog input = rig.backlog(WORKLOAD, rig.scaled(WORKLOAD.records));
    double[] alone = new double[rig.options.repeats()];
    double[] beside = new double[alone.length];
    try (var server = new Server(rig)) {
      String token = server.addTenant();
      for (int repeat = 0; repeat < alone.length; repeat++) {
        alone[repeat] = drain(rig, server, token, input);
      }
      var trickle = new Trickle(rig);
      server.deploy(token, trickle.input, trickle.output, Serving.ORDERS, "");
      printLatency("alone", trickle);

      String spinner = server.addTenant("--max-cpu", "1000");
      for (int pipeline = 0; pipeline < SPINNING_PIPELINES; pipeline++) {
        String output = Rig.freshName("out");
        server.deploy(spinner, input.topics().getFirst(), output, PROBE, SPIN, "--create-topics");
      }
      printLatency("beside a spinner", trickle);
      for (int repeat = 0; repeat < alone.length; repeat++) {
        beside[repeat] = drain(rig, server, token, input);
      }
    }
    Serving.print("alone", "records a second", alone);
    Serving.print("beside a spinner", "records a second", beside);
    double fair = Serving.percentile(alone, 50) / 2;
    System.out.printf("that is %.0f%% of half%n", 100 * Serving.percentile(beside, 50) / fair);
    rig.discard(input);
  }

  private static void printLatency(String when, Trickle trickle) throws Exception {
    double[] delays = trickle.delays(Duration.ofSeconds(10), () -> {});
    System.out.printf(
        "latency %s: p50 %.1f ms, p99 %.1f ms%n",
        when, Serving.percentile(delays, 50), Serving.percentile(delays, 99));
  }

  private static double drain(Rig rig, Server server, String token, Backlog input)
      throws Exception {
    String output = Rig.freshName("out");
    rig.cluster.create(List.of(output), WORKLOAD.outputPartitions());
    server.deploy(token, input.topics().getFirst(), output, Serving.ORDERS, "", "--no-wait");
    double rate =
        rate(
            input,
            () -> {
              Thread.sleep(10);
              return rig.cluster.written(output, WORKLOAD.outputPartitions());
            });
    server.call(token, "pause", output);
    server.call(token, "delete", output);
    rig.cluster.delete(List.of(output));
    return rate;
  }

  private static double rate(Backlog input, Callable<Long> written) throws Exception {
    long deadline = System.nanoTime() + PATIENCE.toNanos();
    long[] counts = new long[2];
    long[] times = new long[2];
    for (int mark = 0; mark < 2; mark++) {
      do {
        counts[mark] = written.call();
        times[mark] = System.nanoTime();
        if (times[mark] > deadline) {
          throw new IOException("the pipeline stalled at " + counts[mark] + " outputs");
        }
      } while (counts[mark] < (mark == 0 ? STEADY_FROM : STEADY_TO) * input.expected().count());
    }
    return (counts[1] - counts[0]) * 1e9 / (times[1] - times[0]);
  }
}
