package wasmill.bench.figures;

import static java.nio.charset.StandardCharsets.UTF_8;
import static wasmill.bench.figures.Sample.Measure.MEMORY_MIB;
import static wasmill.bench.figures.Sample.Measure.RECORDS_PER_CPU_SECOND;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import wasmill.bench.data.Tally;
import wasmill.bench.rig.Backlog;
import wasmill.bench.rig.Engine;
import wasmill.bench.rig.Rig;
import wasmill.bench.rig.Usage;

/** wasmill's whole run into a pipe, which has no offsets to find a steady part by. */
final class Printing {
  private Printing() {}

  static Sample once(Rig rig, Backlog input) throws IOException {
    Process process = rig.print(input);
    try (var reader = process.inputReader(UTF_8)) {
      var lines = new ArrayList<String>();
      for (String line; lines.size() < input.records() && (line = reader.readLine()) != null; ) {
        lines.add(line);
      }
      var usage = new Usage(process.pid());
      var values =
          Map.of(
              RECORDS_PER_CPU_SECOND,
              input.records() * 1e9 / usage.cpuNanos(),
              MEMORY_MIB,
              usage.peakMebibytes());
      lines.parallelStream()
          .map(Printing::tally)
          .reduce(Tally.NONE, Tally::plus)
          .mustBe(input.expected());
      return new Sample(Engine.WASMILL.title, values).logged(input.workload());
    } finally {
      process.destroyForcibly().onExit().join();
    }
  }

  private static Tally tally(String line) {
    JsonNode record = JsonMapper.shared().readTree(line);
    return Tally.ofBytes(
        record.get("partition").asInt(),
        record.get("timestamp").asLong(),
        record.get("key").asString().getBytes(UTF_8),
        record.get("value").asString().getBytes(UTF_8),
        List.of());
  }
}
