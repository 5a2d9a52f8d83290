package wasmill.bench.rig;

import com.fasterxml.jackson.annotation.JsonIgnore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import tools.jackson.databind.json.JsonMapper;
import wasmill.bench.data.Workload;
import wasmill.bench.peers.RewriteForm;

/** The peers' JVM settings and Jackson forms, as `bench/run tune` last found them. */
public record Tuning(int version, Map<String, RewriteForm> forms, Map<String, Jvm> jvms) {
  private static final Path FILE = Path.of("bench/tuning.json");
  private static final int VERSION = 1;
  private static final Jvm UNTUNED = new Jvm("Parallel", "Parallel", 128);

  /** The smallest heap, in MiB, is the last to cost under 10% more CPU than an ample one. */
  public record Jvm(String collector, String smallestCollector, int smallestHeap) {}

  public static Tuning load() throws IOException {
    Tuning tuning = JsonMapper.shared().readValue(Files.readString(FILE), Tuning.class);
    if (tuning.version != VERSION) {
      throw new IOException(FILE + " is not of version " + VERSION);
    }
    return tuning;
  }

  /** A workload that has not been tuned takes the settings found for copy. */
  public Jvm jvm(Engine engine, Workload workload) {
    return jvms.getOrDefault(
        engine + " " + workload, jvms.getOrDefault(engine + " " + Workload.COPY, UNTUNED));
  }

  /** Whether every peer and both rewrites have had a search, as a fair comparison needs. */
  @JsonIgnore
  public boolean isComplete() {
    return Stream.of(Workload.REWRITE, Workload.LARGE)
            .allMatch(w -> forms.containsKey(w.toString()))
        && Stream.of(Engine.FLINK, Engine.STREAMS, Engine.LOOP)
            .allMatch(engine -> jvms.containsKey(engine + " " + Workload.COPY));
  }

  public RewriteForm form(Workload workload) {
    RewriteForm usual = forms.getOrDefault(Workload.REWRITE.toString(), RewriteForm.STREAMING);
    return forms.getOrDefault(workload.toString(), usual);
  }

  public void store(Engine engine, Workload workload, Jvm jvm) throws IOException {
    jvms.put(engine + " " + workload, jvm);
    save();
  }

  public void store(Workload workload, RewriteForm form) throws IOException {
    forms.put(workload.toString(), form);
    save();
  }

  private void save() throws IOException {
    var sorted = new Tuning(version, new TreeMap<>(forms), new TreeMap<>(jvms));
    Files.writeString(
        FILE,
        JsonMapper.shared().writerWithDefaultPrettyPrinter().writeValueAsString(sorted) + "\n");
  }
}
