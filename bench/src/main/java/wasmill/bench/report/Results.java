package wasmill.bench.report;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import tools.jackson.databind.json.JsonMapper;
import wasmill.bench.data.Workload;
import wasmill.bench.figures.Figure;

/** Measured sections. The published ones are stored, and the page is made from them. */
public record Results(int version, List<Section> sections) {
  private static final int VERSION = 1;
  private static final Path FILE = Path.of("bench/results.json");
  private static final Path PAGE = Path.of("docs/performance.md");
  private static final Path CHART = Path.of("docs/performance.svg");
  private static final String BEGIN = "<!-- `make bench` writes from here -->\n";
  private static final String END = "<!-- to here -->\n";

  public Results() {
    this(VERSION, new ArrayList<>());
  }

  /** Puts a section in its predecessor's place, in the stored results and on the page. */
  public static void publish(Section section) throws IOException {
    Results results =
        Files.exists(FILE) ? JsonMapper.shared().readValue(FILE, Results.class) : new Results();
    if (results.version != VERSION) {
      throw new IOException(
          FILE + " is not of version " + VERSION + ": delete it and measure again");
    }
    results.put(section);
    Files.writeString(
        FILE,
        JsonMapper.shared().writerWithDefaultPrettyPrinter().writeValueAsString(results) + "\n");

    String figures = new Tables(results).markdown();
    if (!results.of(Figure.THROUGHPUT).isEmpty()) {
      Files.writeString(CHART, Chart.svg(results.of(Figure.THROUGHPUT)));
      figures = "![Records per CPU-second on each workload](performance.svg)\n\n" + figures;
    }
    String page = Files.readString(PAGE);
    int begin = page.indexOf(BEGIN);
    int end = page.indexOf(END);
    if (begin < 0 || end < begin) {
      throw new IOException(PAGE + " lacks the lines\n" + BEGIN + END);
    }
    Files.writeString(
        PAGE, page.substring(0, begin) + BEGIN + "\n" + figures + page.substring(end));
  }

  public void put(Section section) {
    List<String> order = Arrays.stream(Workload.values()).map(Workload::toString).toList();
    find(section.figure(), section.workload()).ifPresent(sections::remove);
    sections.add(section);
    sections.sort(
        Comparator.comparing(Section::figure).thenComparing(s -> order.indexOf(s.workload())));
  }

  List<Section> of(Figure figure) {
    return sections.stream().filter(section -> section.figure() == figure).toList();
  }

  Optional<Section> find(Figure figure, String workload) {
    return of(figure).stream().filter(section -> section.workload().equals(workload)).findFirst();
  }
}
