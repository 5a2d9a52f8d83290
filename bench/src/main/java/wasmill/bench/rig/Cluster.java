package wasmill.bench.rig;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.ExecutionException;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ListOffsetsResult.ListOffsetsResultInfo;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;

/** One real broker, run by scripts/kafka. */
public final class Cluster {
  /** A broker with the optimising compiler, unlike the tests', so that it keeps up. */
  private static final String FAST_BROKER = "-XX:+UseParallelGC -Xms1g -Xmx1g";

  public final String brokers;
  private final Path dir;
  private final Admin admin;

  Cluster(Path dir, boolean timed, boolean secure) throws IOException, InterruptedException {
    this.dir = dir;
    // The generator's timestamps are fixed, so retention by time would delete its records.
    var up = script("up", "--set", "log.retention.ms=-1");
    if (secure) {
      up.command().add("--secure");
    }
    if (timed) {
      up.environment().put("KAFKA_JVM", FAST_BROKER);
    }
    brokers = output(up);
    admin = Admin.create(Map.of("bootstrap.servers", brokers));
  }

  /** The folder of the broker's data and certificates. */
  Path data() throws IOException {
    return Path.of(Files.readString(dir.resolve("data")).strip());
  }

  String tlsBrokers() throws IOException {
    var listeners = new Properties();
    listeners.load(new StringReader(Files.readString(data().resolve("listeners"))));
    return listeners.getProperty("TLS");
  }

  /** Runs a command to its end and returns what it printed. */
  public static String output(ProcessBuilder command) throws IOException, InterruptedException {
    Process process = command.redirectError(ProcessBuilder.Redirect.INHERIT).start();
    String text = new String(process.getInputStream().readAllBytes(), UTF_8).strip();
    if (process.waitFor() != 0) {
      throw new IOException(String.join(" ", command.command()) + " failed");
    }
    return text;
  }

  private ProcessBuilder script(String... words) {
    var builder = new ProcessBuilder("scripts/kafka", "--dir", dir.toString());
    builder.command().addAll(List.of(words));
    return builder;
  }

  /** Returns once every partition has a leader that answers. */
  public void create(List<String> topics, int partitions)
      throws ExecutionException, InterruptedException {
    admin
        .createTopics(topics.stream().map(t -> new NewTopic(t, partitions, (short) 1)).toList())
        .all()
        .get();
    for (String topic : topics) {
      while (!answers(topic, partitions)) {
        Thread.sleep(20);
      }
    }
  }

  private boolean answers(String topic, int partitions)
      throws ExecutionException, InterruptedException {
    try {
      written(topic, partitions);
      return true;
    } catch (ExecutionException e) {
      if (e.getCause() instanceof UnknownTopicOrPartitionException) {
        return false;
      }
      throw e;
    }
  }

  /** The sum of the end offsets: records, committed or not, and a few transaction markers. */
  public long written(String topic, int partitions)
      throws ExecutionException, InterruptedException {
    var request =
        IntStream.range(0, partitions)
            .boxed()
            .collect(Collectors.toMap(p -> new TopicPartition(topic, p), _ -> OffsetSpec.latest()));
    return admin.listOffsets(request).all().get().values().stream()
        .mapToLong(ListOffsetsResultInfo::offset)
        .sum();
  }

  public void delete(Collection<String> topics) {
    admin.deleteTopics(topics).all().toCompletionStage().toCompletableFuture().join();
  }

  void down() throws IOException {
    admin.close(Duration.ZERO);
    if (Files.exists(dir)) {
      script("down").inheritIO().start().onExit().join();
    }
  }
}
