package wasmill.bench.serve;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import wasmill.bench.data.Workload;
import wasmill.bench.rig.Backlog;
import wasmill.bench.rig.Rig;

/** Many pipelines in one process, each with topics of its own, idle after a few records. */
final class Crowd {
  private static final int PIPELINES = 200;
  private static final int PIPELINES_A_TENANT = 20;
  private static final int RECORDS_EACH = 100;
  private static final Duration SETTLE = Duration.ofSeconds(5);
  private static final Duration WATCH = Duration.ofSeconds(30);
  private static final Duration PATIENCE = Duration.ofMinutes(2);
  private static final int CALLS = 20;

  private Crowd() {}

  static void measure(Rig rig) throws Exception {
    int count = (int) rig.scaled(PIPELINES);
    Backlog input = rig.backlog(Workload.REWRITE, (long) count * RECORDS_EACH, count, 1);
    List<String> outputs = Stream.generate(() -> Rig.freshName("out")).limit(count).toList();
    rig.cluster.create(outputs, 1);
    try (var server = new Server(rig)) {
      String token = "";
      for (int index = 0; index < count; index++) {
        token = index % PIPELINES_A_TENANT == 0 ? server.addTenant() : token;
        String topic = input.topics().get(index);
        server.deploy(token, topic, outputs.get(index), Serving.ORDERS, "", "--no-wait");
      }
      long deadline = System.nanoTime() + PATIENCE.toNanos();
      while (!server
          .get(Server.ADMIN_TOKEN, "pipelines")
          .get("pipelines")
          .valueStream()
          .allMatch(pipeline -> pipeline.get("records_in").asInt() == RECORDS_EACH)) {
        if (System.nanoTime() > deadline) {
          throw new IOException("not every pipeline has read its records");
        }
        Thread.sleep(500);
      }
      Thread.sleep(SETTLE);
      long before = server.usage.cpuNanos();
      Thread.sleep(WATCH);
      double percent = 100.0 * (server.usage.cpuNanos() - before) / WATCH.toNanos();
      double memory = server.usage.residentMebibytes();
      System.out.printf(
          "%d idle pipelines: %.0f MiB (%.2f each), %.1f%% of a core, %d threads%n",
          count, memory, memory / count, percent, server.usage.threads());
      time(server, Server.ADMIN_TOKEN, "list");
      time(server, token, "status", outputs.getLast());
    }
    rig.discard(input);
    rig.cluster.delete(outputs);
  }

  private static void time(Server server, String token, String... command) throws Exception {
    double[] millis = new double[CALLS];
    for (int call = 0; call < CALLS; call++) {
      long began = System.nanoTime();
      server.call(token, command);
      millis[call] = (System.nanoTime() - began) / 1e6;
    }
    Serving.print("wasmill " + command[0], "ms", millis);
  }
}
