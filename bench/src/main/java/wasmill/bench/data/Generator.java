package wasmill.bench.data;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.Map;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.utils.Utils;

/** Writes a workload's input with Java's producer, and works out what its output must be. */
public final class Generator implements AutoCloseable {
  private final Workload workload;
  private final Shape shape;
  private final KafkaProducer<byte[], byte[]> producer;
  private final Script script;
  private Tally expected = Tally.NONE;
  private volatile Exception failure;

  public Generator(String brokers, Workload workload, Shape shape, int lingerMs) {
    this.workload = workload;
    this.shape = shape;
    script = new Script(workload, shape);
    Map<String, Object> settings =
        Map.of(
            "bootstrap.servers",
            brokers,
            "compression.type",
            workload.codec(),
            "batch.size",
            workload == Workload.ONE_A_BATCH ? 0 : 128 << 10,
            "linger.ms",
            lingerMs,
            // Room for an open batch on each of a thousand partitions.
            "buffer.memory",
            256L << 20);
    producer = new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer());
  }

  /** The index that {@link #send} made a key from. */
  public static long indexOf(byte[] key) {
    return Long.parseLong(new String(key, UTF_8).substring("ord-".length()));
  }

  public void send(String topic, long index) throws IOException {
    Order order = shape.order(index, workload);
    byte[] key = order.id().getBytes(UTF_8);
    Script.Line line = script.line(order, index);
    var headers = script.headers(order);
    producer.send(
        new ProducerRecord<>(topic, null, order.created(), key, line.input(), headers),
        (_, error) -> {
          if (error != null) {
            failure = error;
          }
        });
    int partition = (Utils.murmur2(key) & Integer.MAX_VALUE) % workload.outputPartitions();
    for (String output : line.outputs()) {
      expected =
          expected.plus(
              Tally.of(
                  workload,
                  line.toSide(),
                  partition,
                  order.created(),
                  key,
                  output.getBytes(UTF_8),
                  headers));
    }
  }

  /** Waits until Kafka has all that was sent, and returns the outputs due for it. */
  public Tally flush() throws IOException {
    producer.flush();
    if (failure != null) {
      throw new IOException("Kafka refused the input", failure);
    }
    return expected;
  }

  @Override
  public void close() {
    producer.close();
  }
}
