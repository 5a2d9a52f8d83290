package wasmill.bench.report;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import org.apache.avro.Schema;
import org.apache.flink.runtime.util.EnvironmentInformation;
import org.apache.kafka.streams.KafkaStreams;
import tools.jackson.core.json.PackageVersion;

/** The date, hardware and versions of this run, as a line of the page. */
public final class Conditions {
  private Conditions() {}

  public static String describe(String wasmill) throws IOException {
    long kibibytes = Long.parseLong(field("/proc/meminfo", "MemTotal").replaceAll("\\D", ""));
    return "%s, %d cores of %s, %d GiB, Linux %s; %s, Flink %s, Kafka Streams %s, Jackson %s, Avro %s, Java %s."
        .formatted(
            LocalDate.now(),
            Runtime.getRuntime().availableProcessors(),
            field("/proc/cpuinfo", "model name"),
            Math.round(kibibytes / 1048576.0),
            System.getProperty("os.version"),
            wasmill,
            EnvironmentInformation.getVersion(),
            jarVersion(KafkaStreams.class),
            PackageVersion.VERSION,
            jarVersion(Schema.class),
            System.getProperty("java.version"));
  }

  /** Maven keeps each jar in a folder named for its version. */
  private static String jarVersion(Class<?> member) {
    Path jar = Path.of(member.getProtectionDomain().getCodeSource().getLocation().getPath());
    return jar.getParent().getFileName().toString();
  }

  private static String field(String file, String name) throws IOException {
    return Files.readAllLines(Path.of(file)).stream()
        .filter(line -> line.startsWith(name))
        .map(line -> line.substring(line.indexOf(':') + 1).strip())
        .findFirst()
        .orElse(System.getProperty("os.arch"));
  }
}
