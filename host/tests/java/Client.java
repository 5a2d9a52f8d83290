import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.groupingBy;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** Java's client for the tests: {@code write|read BROKERS TOPIC}. */
final class Client {
  public static void main(String[] args) throws Exception {
    if (args[0].equals("write")) {
      var lines = new String(System.in.readAllBytes(), UTF_8).lines();
      var byCodec = lines.map(line -> line.split("\t", -1)).collect(groupingBy(line -> line[0]));
      for (var codec : byCodec.entrySet()) {
        write(args[1], args[2], codec.getKey(), codec.getValue());
      }
    } else {
      read(args[1], new TopicPartition(args[2], 0));
    }
  }

  /** Each line is a codec, a partition or -1, a key and a value. */
  private static void write(String brokers, String topic, String codec, List<String[]> lines)
      throws Exception {
    Map<String, Object> settings =
        Map.of(
            "bootstrap.servers",
            brokers,
            "compression.type",
            codec,
            "linger.ms",
            60_000,
            "batch.size",
            900_000);
    var text = new StringSerializer();
    try (var producer = new KafkaProducer<>(settings, text, text)) {
      var acknowledgements = new ArrayList<Future<?>>();
      for (var line : lines) {
        Integer partition = line[1].equals("-1") ? null : Integer.valueOf(line[1]);
        acknowledgements.add(
            producer.send(new ProducerRecord<>(topic, partition, line[2], line[3])));
      }
      producer.flush();
      for (var acknowledgement : acknowledgements) {
        acknowledgement.get();
      }
    }
  }

  private static void read(String brokers, TopicPartition partition) {
    Map<String, Object> settings =
        Map.of("bootstrap.servers", brokers, "auto.offset.reset", "earliest");
    var text = new StringDeserializer();
    try (var consumer = new KafkaConsumer<>(settings, text, text)) {
      consumer.assign(List.of(partition));
      long end = consumer.endOffsets(List.of(partition)).get(partition);
      while (consumer.position(partition) < end) {
        consumer.poll(Duration.ofMillis(200)).forEach(record -> System.out.println(record.value()));
      }
    }
  }
}
