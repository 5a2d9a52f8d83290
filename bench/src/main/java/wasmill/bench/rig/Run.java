package wasmill.bench.rig;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ExecutionException;
import wasmill.bench.data.Checker;
import wasmill.bench.data.Tally;
import wasmill.bench.data.Workload;

/** One system's process, and the topic that it writes. */
public final class Run implements AutoCloseable {
  private static final Duration STALL = Duration.ofSeconds(120);

  public final long launchedAt;
  public final Usage usage;
  public final Checker checker;
  private final Cluster cluster;
  private final Engine engine;
  private final Workload workload;
  private final List<String> outputs;
  private final Path log;
  private final Process process;
  private long progress;
  private long progressAt;

  /** A JVM has too little heap to go on. */
  public static final class OutOfHeap extends IOException {
    private static final long serialVersionUID = 1;

    OutOfHeap() {
      super("the heap is too small");
    }
  }

  Run(
      Cluster cluster,
      Engine engine,
      Workload workload,
      String output,
      List<String> command,
      Path log)
      throws IOException {
    this.cluster = cluster;
    this.engine = engine;
    this.workload = workload;
    outputs = workload.outputs(output);
    this.log = log;
    checker = new Checker(cluster.brokers, workload, output);
    launchedAt = progressAt = System.nanoTime();
    process =
        new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(log.toFile()).start();
    usage = new Usage(process.pid());
  }

  /** Gives up on a JVM that does little but collect garbage, which could go on for minutes. */
  public void expectRoom() throws IOException {
    long cpu = usage.cpuNanos();
    if (progress > 0 && cpu > 10_000_000_000L && usage.gcNanos() > cpu * 0.3) {
      throw new OutOfHeap();
    }
  }

  /** Waits a moment, then asks the broker how many outputs it has. */
  public long pollWritten() throws IOException, ExecutionException, InterruptedException {
    Thread.sleep(10);
    long written = 0;
    for (String output : outputs) {
      written += cluster.written(output, workload.outputPartitions());
    }
    expectProgress(written);
    return written;
  }

  public void awaitWritten(long count)
      throws IOException, ExecutionException, InterruptedException {
    long written;
    do {
      written = pollWritten();
    } while (written < count);
  }

  /** Waits until the checker has read this many committed outputs. */
  public void awaitRead(long count) throws IOException {
    while (checker.count() < count) {
      checker.poll();
      expectProgress(checker.count());
      expectRoom();
    }
  }

  /** Fails if the process has ended, or if the count has stood still for too long. */
  public void expectProgress(long count) throws IOException {
    if (count != progress) {
      progress = count;
      progressAt = System.nanoTime();
    } else if (!process.isAlive()) {
      if (Files.readString(log).contains("java.lang.OutOfMemoryError")) {
        throw new OutOfHeap();
      }
      throw failure("exited with status " + process.exitValue());
    } else if (System.nanoTime() - progressAt > STALL.toNanos()) {
      throw failure("stalled at " + count + " outputs");
    }
  }

  /** Lets it finish, stops it and checks all that it wrote. Returns its peak memory in MiB. */
  public double finish(Tally expected) throws IOException, InterruptedException {
    awaitRead(expected.count());
    double peak = usage.peakMebibytes();
    process.destroy();
    if (!process.waitFor(STALL) || (engine == Engine.WASMILL && process.exitValue() != 0)) {
      throw failure("did not stop cleanly");
    }
    checker.verify(expected);
    return peak;
  }

  private IOException failure(String what) throws IOException {
    List<String> lines = Files.readAllLines(log);
    var tail = lines.subList(Math.max(0, lines.size() - 40), lines.size());
    return new IOException(
        engine.title + " " + what + " on " + workload + ":\n" + String.join("\n", tail));
  }

  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
    checker.close();
    cluster.delete(outputs);
  }
}
