package wasmill.bench.rig;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import wasmill.bench.data.Workload;
import wasmill.bench.peers.Job;

/** Each system's command line. */
record Commands(String brokers, String registry, Path scratch, Rig.Options options) {
  static final String WASMILL =
      System.getenv().getOrDefault("WASMILL_BIN", "target/release/wasmill");

  List<String> of(Setup setup, Backlog input, String output) {
    return setup.engine() == Engine.WASMILL
        ? wasmill(setup, input, output)
        : java(setup, input, output);
  }

  private List<String> wasmill(Setup setup, Backlog input, String output) {
    var command = new ArrayList<>(List.of(WASMILL, "run", "-b", brokers, "--to", output));
    input.topics().forEach(topic -> command.addAll(List.of("-t", topic)));
    if (setup.grouped()) {
      command.addAll(List.of("--name", output));
    }
    String module = "examples/%1$s/%1$s.wasm".formatted(input.workload().example);
    command.addAll(
        input.workload() == Workload.AVRO
            ? List.of("--deserializer", module, "--schema-registry", registry)
            : List.of("--transform", module));
    if (input.workload() == Workload.EXACTLY_ONCE) {
      command.addAll(List.of("--delivery", "exactly-once"));
    }
    if (setup.goal() == Job.Goal.LATENCY) {
      command.addAll(List.of("-X", "linger.ms=0"));
    }
    command.addAll(options.wasmillFlags());
    return command;
  }

  private List<String> java(Setup setup, Backlog input, String output) {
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
            brokers,
            registry,
            input.topics().getFirst(),
            output);
    command.addAll(job.arguments());
    return command;
  }
}
