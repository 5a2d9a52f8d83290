package wasmill.bench.report;

import static wasmill.bench.figures.Sample.Measure.RECORDS_PER_CPU_SECOND;

import java.util.List;
import wasmill.bench.rig.Engine;

/** Bars of records per CPU-second, as multiples of the better of Flink and Kafka Streams. */
final class Chart {
  private static final List<String> COLOURS = List.of("#654ff0", "#e6526f", "#444c56", "#b08800");
  private static final int LEFT = 110;
  private static final int TOP = 66;
  private static final int LONGEST_BAR = 560;
  private static final int BAR = 14;
  private static final int GROUP = BAR * (Engine.values().length + 1);

  private Chart() {}

  static String svg(List<Section> sections) {
    double most = 1;
    for (Section section : sections) {
      for (Engine engine : Engine.values()) {
        most = Math.max(most, multiple(section, engine).median());
      }
    }
    var body =
        new StringBuilder(
            text(
                10,
                22,
                "Records per CPU-second, as a multiple of the better of Flink and Kafka Streams"));
    for (Engine engine : Engine.values()) {
      int x = LEFT + engine.ordinal() * 130;
      body.append(bar(x, 36, BAR, engine)).append(text(x + BAR + 5, 47, engine.title));
    }
    int y = TOP;
    for (Section section : sections) {
      body.append(text(10, y + 2 * BAR + 4, section.workload()));
      for (Engine engine : Engine.values()) {
        Series multiple = multiple(section, engine);
        int width = (int) Math.round(LONGEST_BAR * multiple.median() / most);
        int top = y + engine.ordinal() * BAR;
        body.append(bar(LEFT, top, width, engine))
            .append(text(LEFT + width + 5, top + 11, multiple.median("%.2f")));
      }
      y += GROUP;
    }
    return """
    <svg xmlns="http://www.w3.org/2000/svg" width="720" height="%d" font-family="sans-serif" font-size="12">
    <rect width="100%%" height="100%%" fill="white"/>
    %s</svg>
    """
        .formatted(y, body);
  }

  private static Series multiple(Section section, Engine engine) {
    return section
        .series(engine.title, RECORDS_PER_CPU_SECOND)
        .over(Tables.betterPeer(section, RECORDS_PER_CPU_SECOND, Math::max));
  }

  private static String bar(int x, int y, int width, Engine engine) {
    return "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" fill=\"%s\"/>\n"
        .formatted(x, y, width, BAR - 2, COLOURS.get(engine.ordinal()));
  }

  private static String text(int x, int y, String words) {
    return "<text x=\"%d\" y=\"%d\">%s</text>\n".formatted(x, y, words);
  }
}
