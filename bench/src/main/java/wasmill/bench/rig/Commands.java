package wasmill.bench.rig;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import wasmill.bench.data.Workload;
import wasmill.bench.peers.Job;

/** Each system's command line. */
record Commands(Cluster cluster, String registry, Path scratch, Rig.Options options) {
  static final String WASMILL =
      System.getenv().getOrDefault("WASMILL_BIN", "target/release/wasmill");

  private static final String PROBE = "host/tests/modules/probe/probe.wasm";

  List<String> of(Setup setup, Backlog input, String output) throws IOException {
    return setup.engine() == Engine.WASMILL
        ? wasmill(setup, input, output)
        : java(setup, input, output);
  }

  private String brokers(Workload workload) throws IOException {
    return workload == Workload.TLS ? cluster.tlsBrokers() : cluster.brokers;
  }

  private String authority(Workload workload) throws IOException {
    return workload == Workload.TLS ? cluster.data().resolve("ca.pem").toString() : "";
  }

  private static String example(String name) {
    return "examples/%1$s/%1$s.wasm".formatted(name);
  }

  private List<String> modules(Workload workload) {
    String identity = example("identity");
    return switch (workload) {
      case NO_MODULE -> List.of();
      case GO, JS, PYTHON -> List.of("--transform", example("orders-" + workload));
      case CHAIN ->
          List.of(
              "--transform", identity, "--transform", example("orders"), "--transform", identity);
      default ->
          switch (workload.task) {
            case COPY -> List.of("--transform", identity);
            case FILTER -> List.of("--transform", example("filter"));
            case REWRITE -> List.of("--transform", example("orders"));
            case AVRO -> List.of("--deserializer", example("avro"), "--schema-registry", registry);
            case PROTOBUF ->
                List.of(
                    "--deserializer",
                    example("protobuf"),
                    "--schema-registry",
                    registry,
                    "--set",
                    "longs_as_numbers=true");
            case CSV ->
                List.of(
                    "--deserializer",
                    example("csv"),
                    "--set",
                    "columns=[\"id\",\"email\",\"region\",\"total\",\"created\"]",
                    "--set",
                    "types={\"total\":\"integer\",\"created\":\"integer\"}");
            case SPLIT -> List.of("--transform", PROBE, "--set", "split=true");
            case ROUTE -> List.of("--transform", PROBE, "--set", "route=true");
          };
    };
  }

  private List<String> settings(Workload workload, String output) throws IOException {
    String side = workload.outputs(output).getLast();
    return switch (workload) {
      case EXACTLY_ONCE -> List.of("--delivery", "exactly-once");
      case GZIP, SNAPPY, ZSTD, NO_CODEC -> List.of("-X", "compression.type=" + workload.codec());
      case TLS ->
          List.of("-X", "security.protocol=ssl", "-X", "ssl.ca.location=" + authority(workload));
      case DEAD_LETTERS -> List.of("--dead-letter", side);
      case ROUTES -> {
        String file = "sink.routes.eu = \"" + side + "\"";
        yield List.of(Files.writeString(scratch.resolve(output + ".toml"), file).toString());
      }
      default -> List.of();
    };
  }

  private List<String> wasmill(Setup setup, Backlog input, String output) throws IOException {
    Workload workload = input.workload();
    var command = new ArrayList<>(List.of(WASMILL, "run", "-b", brokers(workload)));
    input.topics().forEach(topic -> command.addAll(List.of("-t", topic)));
    if (workload != Workload.STDOUT) {
      command.addAll(List.of("--to", output));
    }
    if (setup.grouped()) {
      command.addAll(List.of("--name", output));
    }
    command.addAll(modules(workload));
    command.addAll(settings(workload, output));
    if (setup.goal() == Job.Goal.LATENCY) {
      command.addAll(List.of("-X", "linger.ms=0"));
    }
    command.addAll(options.wasmillFlags());
    return command;
  }

  private List<String> java(Setup setup, Backlog input, String output) throws IOException {
    var command =
        new ArrayList<>(
            List.of(
                "java",
                "-XX:+Use" + setup.collector() + "GC",
                "-Xms" + setup.heap() + "m",
                "-Xmx" + setup.heap() + "m",
                // Java's default is the heap's size, which would fail small heaps for no reason.
                "-XX:MaxDirectMemorySize=1g",
                "-XX:+UseCompactObjectHeaders",
                "-XX:+ExitOnOutOfMemoryError",
                // Compiler threads that stay can have their time counted apart.
                "-XX:-UseDynamicNumberOfCompilerThreads",
                "--enable-native-access=ALL-UNNAMED",
                "--sun-misc-unsafe-memory-access=allow",
                "-Djava.io.tmpdir=" + scratch,
                "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"));
    if (!options.timed()) {
      command.add("-XX:TieredStopAtLevel=1");
    }
    String ownClient = setup.engine() == Engine.FLINK ? "bench/target/flink/*:" : "";
    command.addAll(
        List.of(
            "-cp",
            ownClient + System.getProperty("java.class.path"),
            setup.engine().mainClass.getName()));
    var job =
        new Job(
            input.workload(),
            setup.goal(),
            setup.form(),
            brokers(input.workload()),
            registry,
            authority(input.workload()),
            input.topics(),
            output);
    command.addAll(job.arguments());
    return command;
  }
}
