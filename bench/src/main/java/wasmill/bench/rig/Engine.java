package wasmill.bench.rig;

import java.util.List;
import java.util.Locale;
import wasmill.bench.peers.FlinkPeer;
import wasmill.bench.peers.LoopPeer;
import wasmill.bench.peers.StreamsPeer;

/** The systems that are compared. */
public enum Engine {
  WASMILL("wasmill", null),
  FLINK("Flink", FlinkPeer.class),
  STREAMS("Kafka Streams", StreamsPeer.class),
  LOOP("Java loop", LoopPeer.class);

  /** The products that "the better peer" is chosen from. */
  public static final List<Engine> FRAMEWORKS = List.of(FLINK, STREAMS);

  public final String title;
  final Class<?> mainClass;

  Engine(String title, Class<?> mainClass) {
    this.title = title;
    this.mainClass = mainClass;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
