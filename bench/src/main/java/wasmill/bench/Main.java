package wasmill.bench;

import java.util.EnumSet;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import wasmill.bench.data.Shape;
import wasmill.bench.data.Workload;
import wasmill.bench.figures.Check;
import wasmill.bench.figures.Figure;
import wasmill.bench.figures.Growth;
import wasmill.bench.figures.Idle;
import wasmill.bench.figures.Latency;
import wasmill.bench.figures.Memory;
import wasmill.bench.figures.Sample;
import wasmill.bench.figures.Startup;
import wasmill.bench.figures.Throughput;
import wasmill.bench.figures.Tuner;
import wasmill.bench.figures.Wide;
import wasmill.bench.report.Conditions;
import wasmill.bench.report.Results;
import wasmill.bench.report.Section;
import wasmill.bench.report.Tables;
import wasmill.bench.rig.Engine;
import wasmill.bench.rig.Rig;
import wasmill.bench.rig.Tuning;
import wasmill.bench.serve.Serving;
import wasmill.bench.serve.Soak;

@Command(
    name = "bench/run",
    sortOptions = false,
    description = "Compares wasmill with Flink, Kafka Streams and a Java loop on real Kafka.")
public final class Main implements Callable<Integer> {
  private enum Action {
    measure,
    wide,
    serve,
    soak,
    check,
    tune,
    forms
  }

  @Parameters(
      index = "0",
      paramLabel = "ACTION",
      description = {
        "measure: time the systems and print the tables",
        "wide: time what the headline workloads leave out",
        "serve: time a server with many pipelines, deploys and tenants",
        "soak: see that run and serve stay level under half an hour of load",
        "check: only check their outputs, on tiny inputs",
        "tune: rewrite bench/tuning.json",
        "forms: tune only the choice of Jackson's form"
      })
  private Action action;

  @Parameters(index = "1..*", paramLabel = "FLAG", description = "After --: more flags for wasmill")
  private List<String> wasmillFlags = List.of();

  @Option(
      names = "--only",
      split = ",",
      paramLabel = "WORKLOAD",
      description = "${COMPLETION-CANDIDATES}")
  private List<Workload> workloads;

  @Option(
      names = "--systems",
      split = ",",
      paramLabel = "SYSTEM",
      description = "${COMPLETION-CANDIDATES}")
  private List<Engine> engines;

  @Option(
      names = "--figures",
      split = ",",
      paramLabel = "FIGURE",
      description = "${COMPLETION-CANDIDATES}; with --only, the first two by default")
  private List<Figure> figures;

  @Option(
      names = "--parts",
      split = ",",
      paramLabel = "PART",
      description = "Of serve: ${COMPLETION-CANDIDATES}")
  private List<Serving.Part> parts;

  @Option(names = "--repeats", description = "Runs of each system (default: 3)")
  private int repeats = 3;

  @Option(names = "--scale", description = "Multiplies the backlogs (default: 1)")
  private double scale = 1;

  @Option(names = "--keep", description = "Leave the broker and its inputs for the next run")
  private boolean keep;

  @Option(
      names = "--publish",
      description =
          "Use the second seed and shape, and replace these figures in docs/performance.md")
  private boolean publish;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Show this")
  private boolean help;

  private final Results results = new Results();
  private boolean failed;

  private Main() {}

  public static void main(String[] args) {
    System.exit(
        new CommandLine(new Main())
            .setCaseInsensitiveEnumValuesAllowed(true)
            .setExecutionExceptionHandler((error, _, _) -> {
              System.err.println("bench: " + error);
              return 1;
            })
            .execute(args));
  }

  @Override
  public Integer call() throws Exception {
    if (repeats < 1 || !(scale > 0)) {
      return refuse("--repeats and --scale must be above zero");
    }
    boolean isTimed = action == Action.measure || action == Action.wide;
    if (publish && (!isTimed || engines != null || scale < 1 || !wasmillFlags.isEmpty())) {
      return refuse("--publish is for measuring all systems, at full scale and wasmill's defaults");
    }
    if (publish && !Tuning.load().isComplete()) {
      return refuse("the peers are not tuned: run `make bench-tune` before publishing");
    }
    if (action == Action.wide) {
      figures = List.of(Figure.WIDE);
      workloads = workloads == null ? Workload.WIDE : workloads;
      engines = engines == null ? List.of(Engine.WASMILL, Engine.FLINK, Engine.STREAMS) : engines;
    } else if (workloads != null && !Workload.HEADLINE.containsAll(workloads)) {
      return refuse("--only takes " + Workload.HEADLINE + "; the others are for `wide`");
    }
    if (figures == null) {
      figures =
          List.copyOf(
              EnumSet.range(Figure.THROUGHPUT, workloads == null ? Figure.GROWTH : Figure.MEMORY));
    }
    workloads = workloads == null ? Workload.HEADLINE : workloads;
    engines = engines == null ? List.of(Engine.values()) : engines;
    boolean runsWasmill = engines.contains(Engine.WASMILL) && (isTimed || action == Action.check);
    String wasmill = runsWasmill ? Rig.wasmillVersion() : "no wasmill";
    Shape shape = publish ? Shape.PUBLISHED : Shape.EVERYDAY;
    var rig =
        new Rig(
            new Rig.Options(
                engines,
                repeats,
                shape,
                scale,
                wasmillFlags,
                keep,
                action != Action.check,
                keep || action == Action.wide));

    if (action == Action.serve) {
      System.out.println(Conditions.describe(Rig.wasmillVersion()));
      Serving.measure(rig, parts == null ? List.of(Serving.Part.values()) : parts);
      return 0;
    }
    if (action == Action.soak) {
      return Soak.isLevel(rig) ? 0 : 1;
    }
    if (isTimed) {
      measure(rig, Conditions.describe(wasmill));
      return failed ? 1 : 0;
    }
    for (Workload workload : workloads) {
      if (action == Action.check) {
        Check.outputs(rig, workload);
      } else {
        Tuner.tune(rig, workload, action == Action.forms);
      }
    }
    return 0;
  }

  private static int refuse(String why) {
    System.err.println("bench: " + why);
    return 2;
  }

  private void measure(Rig rig, String conditions) {
    for (Figure figure : figures) {
      switch (figure) {
        case THROUGHPUT ->
            workloads.forEach(
                w -> add(figure, w.toString(), conditions, () -> Throughput.measure(rig, w)));
        case MEMORY ->
            workloads.forEach(
                w -> add(figure, w.toString(), conditions, () -> Memory.measure(rig, w)));
        case WIDE ->
            workloads.forEach(
                w -> add(figure, w.toString(), conditions, () -> Wide.measure(rig, w)));
        case LATENCY -> add(figure, "", conditions, () -> Latency.measure(rig));
        case STARTUP -> add(figure, "", conditions, () -> Startup.measure(rig));
        case IDLE -> add(figure, "", conditions, () -> Idle.measure(rig));
        case GROWTH -> {
          if (engines.contains(Engine.WASMILL)) {
            add(figure, "", conditions, () -> Growth.measure(rig));
          }
        }
      }
    }
    System.out.print(new Tables(results).markdown());
  }

  /** A section that fails has no figures, and does not cost the others theirs. */
  private void add(Figure figure, String workload, String conditions, Callable<List<Sample>> runs) {
    try {
      var section = new Section(figure, workload, conditions, runs.call());
      results.put(section);
      if (publish) {
        Results.publish(section);
      }
    } catch (Exception e) {
      failed = true;
      System.err.println("bench: no figures for " + (workload + " " + figure).strip() + ": " + e);
    }
  }
}
