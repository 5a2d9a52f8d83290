package wasmill.bench.rig;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.ExecutionException;
import java.util.stream.IntStream;
import tools.jackson.databind.json.JsonMapper;
import wasmill.bench.data.Generator;
import wasmill.bench.data.Shape;
import wasmill.bench.data.Workload;

/** The broker, the registry and the scratch folder that all runs share. */
public final class Rig {
  public static final String WASMILL = Commands.WASMILL;
  private static final Path KEPT = Path.of("bench/target/kept");
  private static final int INPUT_LINGER_MS = 20;

  /**
   * @param scale multiplies every backlog and waiting time
   * @param keep leaves the broker and its inputs for the next run
   * @param timed is false when only the outputs matter
   * @param secure adds a TLS listener
   */
  public record Options(
      List<Engine> engines,
      int repeats,
      Shape shape,
      double scale,
      List<String> wasmillFlags,
      boolean keep,
      boolean timed,
      boolean secure) {}

  public final Options options;
  public final Cluster cluster;
  public final Tuning tuning = Tuning.load();
  public final Path scratch = Files.createTempDirectory("wasmill-bench");
  private final Path state;
  private final Commands commands;

  /** Everything that it starts ends with the program. */
  public Rig(Options options) throws IOException, InterruptedException {
    this.options = options;
    state = options.keep ? KEPT : scratch.resolve("kafka");
    boolean wasRunning = Files.exists(state.resolve("bootstrap"));
    cluster = new Cluster(state, options.timed, options.secure);
    Runtime.getRuntime().addShutdownHook(new Thread(this::cleanUp));
    commands = new Commands(cluster, Registry.start(), scratch, options);
    if (options.keep && !wasRunning) {
      System.err.println("The broker stays up until: scripts/kafka down --dir " + KEPT);
    }
  }

  public static String wasmillVersion() throws IOException, InterruptedException {
    if (!Files.isExecutable(Path.of(Commands.WASMILL))) {
      throw new IOException(
          Commands.WASMILL + " is missing: run `cargo build --release`, or set WASMILL_BIN");
    }
    return Cluster.output(new ProcessBuilder(Commands.WASMILL, "--version"));
  }

  public long scaled(long amount) {
    return Math.max(1, Math.round(amount * options.scale));
  }

  public Backlog backlog(Workload workload, long records)
      throws IOException, ExecutionException, InterruptedException {
    return backlog(workload, records, workload.inputTopics(), workload.inputPartitions());
  }

  /** Writes the input, unless a kept broker has it already. */
  public Backlog backlog(Workload workload, long records, int topicCount, int partitions)
      throws IOException, ExecutionException, InterruptedException {
    String name =
        "%s-%s-%d-%dx%d".formatted(workload, options.shape, records, topicCount, partitions);
    // Beside the broker's data, so that the note goes when the records do.
    Path note = cluster.data().resolve(name + ".json");
    if (options.keep && Files.exists(note)) {
      return JsonMapper.shared().readValue(note, Backlog.class);
    }
    List<String> topics = IntStream.range(0, topicCount).mapToObj(_ -> freshName("in")).toList();
    cluster.create(topics, partitions);
    try (var generator = new Generator(cluster.brokers, workload, options.shape, INPUT_LINGER_MS)) {
      for (long index = 0; index < records; index++) {
        generator.send(topics.get((int) (index % topicCount)), index);
      }
      var backlog = new Backlog(workload, topics, records, generator.flush());
      if (options.keep && records > 0) {
        JsonMapper.shared().writeValue(note, backlog);
      }
      return backlog;
    }
  }

  public void discard(Backlog backlog) {
    if (!options.keep) {
      cluster.delete(backlog.topics());
    }
  }

  public Run start(Setup setup, Backlog input)
      throws IOException, ExecutionException, InterruptedException {
    String output = freshName("out");
    cluster.create(input.workload().outputs(output), input.workload().outputPartitions());
    List<String> command = commands.of(setup, input, output);
    if (options.keep && setup.engine() == Engine.WASMILL) {
      System.err.println(String.join(" ", command));
    }
    return new Run(
        cluster,
        setup.engine(),
        input.workload(),
        output,
        command,
        scratch.resolve(output + ".log"));
  }

  /** Starts wasmill with its stdout as the sink. */
  public Process print(Backlog input) throws IOException {
    Setup setup = Setup.fastest(Engine.WASMILL, input.workload(), tuning);
    var command = new ProcessBuilder(commands.of(setup, input, freshName("out")));
    return command.redirectError(ProcessBuilder.Redirect.DISCARD).start();
  }

  public static String freshName(String prefix) {
    return prefix + "-" + UUID.randomUUID().toString().substring(0, 8);
  }

  private void cleanUp() {
    ProcessHandle.current()
        .children()
        .forEach(child -> {
          child.destroyForcibly();
          child.onExit().join();
        });
    try {
      if (!options.keep) {
        cluster.down();
      }
      try (var files = Files.walk(scratch)) {
        files.sorted(Comparator.reverseOrder()).forEach(file -> file.toFile().delete());
      }
    } catch (IOException e) {
      System.err.println("could not clean up " + scratch + ": " + e);
    }
  }
}
