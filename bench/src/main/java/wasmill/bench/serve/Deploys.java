package wasmill.bench.serve;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.APPEND;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import wasmill.bench.rig.Rig;

/**
 * How long `deploy` takes with a module that must be compiled, and how long records wait for it.
 */
final class Deploys {
  private static final Duration WATCH = Duration.ofSeconds(3);

  private Deploys() {}

  static void measure(Rig rig) throws Exception {
    int repeats = rig.options.repeats();
    try (var server = new Server(rig)) {
      String token = server.addTenant();
      for (String delivery : List.of("at-least-once", "exactly-once")) {
        var trickle = new Trickle(rig);
        Callable<Double> deploy =
            () -> {
              Path module = neverSeen(server.folder);
              long began = System.nanoTime();
              server.deploy(
                  token,
                  trickle.input,
                  trickle.output,
                  module,
                  "sink.delivery = '" + delivery + "'");
              return (System.nanoTime() - began) / 1e6;
            };
        System.out.printf("%s, first deploy until running: %,.0f ms%n", delivery, deploy.call());
        double calm = Serving.percentile(trickle.delays(WATCH, () -> {}), 100);
        System.out.printf("%s, longest delay with no deploy: %,.0f ms%n", delivery, calm);
        double[] live = new double[repeats];
        double[] pause = new double[repeats];
        for (int repeat = 0; repeat < repeats; repeat++) {
          var deploying = new FutureTask<>(deploy);
          double[] delays = trickle.delays(WATCH, () -> Thread.ofPlatform().start(deploying));
          pause[repeat] = Serving.percentile(delays, 100);
          live[repeat] = deploying.get();
          if (live[repeat] > WATCH.toMillis()) {
            throw new IOException("a deploy outlasted the records that were to show its pause");
          }
        }
        Serving.print(delivery + ", new version until running", "ms", live);
        Serving.print(delivery + ", longest delay during a deploy", "ms", pause);
      }
    }
  }

  /** The example module with an empty custom section of a new name, so that no cache has it. */
  private static Path neverSeen(Path folder) throws IOException {
    String name = Rig.freshName("module");
    Path module = Files.copy(Serving.ORDERS, folder.resolve(name + ".wasm"));
    Files.write(module, new byte[] {0, (byte) (name.length() + 1), (byte) name.length()}, APPEND);
    return Files.write(module, name.getBytes(UTF_8), APPEND);
  }
}
