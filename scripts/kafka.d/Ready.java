import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** Returns once the given number of brokers are in the cluster and both coordinators answer. */
final class Ready {
  public static void main(String[] args) throws Exception {
    try (var admin = Admin.create(Map.of("bootstrap.servers", args[0]))) {
      while (admin.describeCluster().nodes().get().size() < Integer.parseInt(args[1])) {
        Thread.sleep(100);
      }
      admin.listConsumerGroupOffsets("ready").partitionsToOffsetAndMetadata().get();
    }
    Map<String, Object> settings =
        Map.of("bootstrap.servers", args[0], "transactional.id", "ready");
    var bytes = new ByteArraySerializer();
    try (var producer = new KafkaProducer<>(settings, bytes, bytes)) {
      producer.initTransactions();
    }
  }
}
