import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;

/**
 * Creates a topic and sends it made-up orders, at a rate that rises and falls, a few of them bad.
 */
final class Orders {
  private static final List<String> REGIONS = List.of("eu", "us", "apac");
  private static final Duration TICK = Duration.ofMillis(100);
  private static final String ORDER =
      """
      {"id":"%s","customer":{"email":"user%d%sexample.com"},"region":"%s",\
      "items":[{"sku":"A-17","qty":%s,"cents":%d}]}\
      """;

  public static void main(String[] args) throws Exception {
    Map<String, Object> settings = Map.of("bootstrap.servers", args[0], "compression.type", "gzip");
    try (var admin = Admin.create(settings)) {
      admin.createTopics(List.of(new NewTopic(args[1], 4, (short) 1))).all().get();
    }
    System.out.println("sending");
    var random = new Random();
    var text = new StringSerializer();
    try (var producer = new KafkaProducer<>(settings, text, text)) {
      for (long tick = 0, number = 0; ; tick++) {
        double orders = 40 + 18 * Math.sin(tick / 250.0) + 7 * Math.sin(tick / 70.0);
        for (int sent = 0; sent < orders; sent++) {
          String id = "ord-%07d".formatted(++number);
          producer.send(new ProducerRecord<>(args[1], id, order(id, random)));
        }
        Thread.sleep(TICK);
      }
    }
  }

  private static String order(String id, Random random) {
    int luck = random.nextInt(4000);
    return ORDER.formatted(
        id,
        random.nextInt(10_000),
        luck == 0 ? " at " : "@",
        REGIONS.get(random.nextInt(REGIONS.size())),
        luck == 1 ? "\"two\"" : 1 + random.nextInt(5),
        99 + random.nextInt(5000));
  }
}
