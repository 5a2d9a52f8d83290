package wasmill.bench.report;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toCollection;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.function.DoubleBinaryOperator;
import java.util.function.Function;
import java.util.stream.Stream;
import wasmill.bench.figures.Figure;
import wasmill.bench.figures.Sample.Measure;
import wasmill.bench.figures.Wide;
import wasmill.bench.rig.Engine;

/** The results as Markdown. */
public record Tables(Results results) {
  private static final String WASMILL = Engine.WASMILL.title;

  private record Column(String title, Measure measure, String format) {}

  public String markdown() {
    return rates("Records per CPU-second", Measure.RECORDS_PER_CPU_SECOND)
        + rates("Records per second", Measure.RECORDS_PER_SECOND)
        + memory()
        + byName(
            Figure.LATENCY,
            "Latency",
            "System",
            new Column("p50, ms", Measure.P50_MS, "%.1f"),
            new Column("p99, ms", Measure.P99_MS, "%.1f"))
        + byName(
            Figure.STARTUP, "Start-up", "System", new Column("Seconds", Measure.SECONDS, "%.2f"))
        + byName(
            Figure.IDLE,
            "Idle cost",
            "System",
            new Column("% of a core", Measure.CPU_PERCENT, "%.2f"),
            new Column("MiB", Measure.MEMORY_MIB, "%.0f"))
        + byName(
            Figure.GROWTH,
            "Growth",
            "Input",
            new Column("Records", Measure.RECORDS, "%,.0f"),
            new Column("Seconds", Measure.SECONDS, "%.2f"),
            new Column("CPU-seconds", Measure.CPU_SECONDS, "%.2f"),
            new Column("Peak MiB", Measure.MEMORY_MIB, "%.0f"))
        + wide()
        + conditions();
  }

  static Series betterPeer(Section section, Measure measure, DoubleBinaryOperator better) {
    return Engine.FRAMEWORKS.stream()
        .map(engine -> section.series(engine.title, measure))
        .reduce((one, other) -> one.zip(other, better))
        .orElseThrow();
  }

  private String rates(String title, Measure measure) {
    var rows = new ArrayList<List<String>>();
    for (Section section : results.of(Figure.THROUGHPUT)) {
      Series ours = section.series(WASMILL, measure);
      rows.add(
          row(
              section.workload(),
              engine -> section.series(engine.title, measure).median("%,.0f"),
              ours.over(betterPeer(section, measure, Math::max)).medianAndSpread("%.2f"),
              ours.over(section.series(Engine.LOOP.title, measure)).medianAndSpread("%.2f")));
    }
    return table(
        title, row("Workload", e -> e.title, "Times the better peer", "Times the loop"), rows);
  }

  private String wide() {
    Measure rate = Measure.RECORDS_PER_CPU_SECOND;
    var rows = new ArrayList<List<String>>();
    for (Section section : results.of(Figure.WIDE)) {
      Series ours = section.series(WASMILL, rate);
      rows.add(
          List.of(
              section.workload(),
              ours.median("%,.0f"),
              section.series(Engine.FLINK.title, rate).median("%,.0f"),
              section.series(Engine.STREAMS.title, rate).median("%,.0f"),
              ours.over(betterPeer(section, rate, Math::max)).medianAndSpread("%.2f"),
              section.series(WASMILL, Measure.MEMORY_MIB).median("%.0f"),
              section.series(Wide.SMALL, Measure.SECONDS).median("%.2f")));
    }
    var header =
        List.of(
            "Case",
            WASMILL,
            Engine.FLINK.title,
            Engine.STREAMS.title,
            "Times the better peer",
            "wasmill's peak MiB",
            "Seconds for a hundredth");
    return table("Other cases, in records per CPU-second", header, rows);
  }

  private String memory() {
    var rows = new ArrayList<List<String>>();
    for (Section section : results.of(Figure.MEMORY)) {
      // wasmill's timed runs are longer, and as frugal, so its highest peak in any run counts.
      var peaks =
          Stream.concat(
                  Stream.of(section), results.find(Figure.THROUGHPUT, section.workload()).stream())
              .flatMap(runs -> runs.series(WASMILL, Measure.MEMORY_MIB).values().stream());
      var ours = new Series(peaks.max(Double::compare).stream().toList());
      rows.add(
          row(
              section.workload(),
              engine -> engine == Engine.WASMILL ? ours.median("%.0f") : withHeap(section, engine),
              ours.over(betterPeer(section, Measure.MEMORY_MIB, Math::min)).median("%.2f")));
    }
    return table(
        "Peak memory, MiB", row("Workload", e -> e.title, "Share of the better peer's"), rows);
  }

  private static String withHeap(Section section, Engine engine) {
    Series heap = section.series(engine.title, Measure.HEAP_MIB);
    String peak = section.series(engine.title, Measure.MEMORY_MIB).median("%.0f");
    return heap.isEmpty() ? peak : peak + heap.median(" (heap %.0f)");
  }

  private String byName(Figure figure, String title, String subject, Column... columns) {
    var rows = new ArrayList<List<String>>();
    for (Section section : results.of(figure)) {
      for (String name : section.names()) {
        var row = new ArrayList<>(List.of(name));
        for (Column column : columns) {
          Series series = section.series(name, column.measure);
          row.add(
              column.measure == Measure.RECORDS
                  ? series.median(column.format)
                  : series.medianAndSpread(column.format));
        }
        rows.add(row);
      }
    }
    var header = Stream.concat(Stream.of(subject), Arrays.stream(columns).map(Column::title));
    return table(title, header.toList(), rows);
  }

  private String conditions() {
    var text = new StringBuilder("## Versions and hardware\n\n");
    results.sections().stream()
        .collect(
            groupingBy(
                Section::conditions,
                LinkedHashMap::new,
                mapping(Tables::label, toCollection(LinkedHashSet::new))))
        .forEach((conditions, labels) ->
            text.append("- " + conditions + " For: " + String.join(", ", labels) + ".\n"));
    results.of(Figure.THROUGHPUT).stream()
        .flatMap(section -> section.samples().stream())
        .mapToDouble(sample -> sample.values().get(Measure.JIT_PERCENT))
        .max()
        .ifPresent(most ->
            text.append(
                "- JIT compilation, which is not counted, was at most %.0f%% of a JVM's CPU time in a headline workload.\n"
                    .formatted(most)));
    return text + "\n";
  }

  private static String label(Section section) {
    String first = section.names().getFirst();
    long runs = section.samples().stream().filter(sample -> sample.name().equals(first)).count();
    return section.figure() + " (" + runs + (runs == 1 ? " run)" : " runs)");
  }

  private static List<String> row(String first, Function<Engine, String> cell, String... last) {
    var row = new ArrayList<>(List.of(first));
    Arrays.stream(Engine.values()).map(cell).forEach(row::add);
    row.addAll(List.of(last));
    return row;
  }

  private static String table(String title, List<String> header, List<List<String>> rows) {
    if (rows.isEmpty()) {
      return "";
    }
    Function<List<String>, String> line = cells -> "| " + String.join(" | ", cells) + " |\n";
    String rule = "|---|" + "--:|".repeat(header.size() - 1) + "\n";
    return "## "
        + title
        + "\n\n"
        + line.apply(header)
        + rule
        + rows.stream().map(line).collect(joining())
        + "\n";
  }
}
