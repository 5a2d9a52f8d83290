package wasmill.bench.serve;

import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import wasmill.bench.data.Generator;
import wasmill.bench.data.Workload;
import wasmill.bench.rig.Rig;

/** Sends an order every 2 ms, and notes when each one's output is first written. */
final class Trickle {
  private static final long GAP_NANOS = 2_000_000;
  private static final Workload WORKLOAD = Workload.REWRITE;

  final String input = Rig.freshName("in");
  final String output = Rig.freshName("out");
  private final Rig rig;
  private long sent;

  Trickle(Rig rig) throws Exception {
    this.rig = rig;
    rig.cluster.create(List.of(input), Workload.INPUT_PARTITIONS);
    rig.cluster.create(List.of(output), WORKLOAD.outputPartitions());
  }

  /**
   * Each record's delay in milliseconds, from when it was due. {@code meanwhile} is started after a
   * second, and that second does not count.
   */
  double[] delays(Duration time, Runnable meanwhile) throws Exception {
    int warm = (int) (Duration.ofSeconds(1).toNanos() / GAP_NANOS);
    double[] delays = new double[warm + (int) (time.toNanos() / GAP_NANOS)];
    Map<String, Object> settings = Map.of("bootstrap.servers", rig.cluster.brokers);
    var bytes = new ByteArrayDeserializer();
    try (var generator = new Generator(rig.cluster.brokers, WORKLOAD, rig.options.shape(), 0);
        var consumer = new KafkaConsumer<>(settings, bytes, bytes)) {
      var partitions = IntStream.range(0, WORKLOAD.outputPartitions());
      consumer.assign(partitions.mapToObj(number -> new TopicPartition(output, number)).toList());
      consumer.assignment().forEach(consumer::position);
      long first = sent;
      long start = System.nanoTime();
      var sending =
          new FutureTask<>(() -> {
            for (int index = 0; index < delays.length; index++) {
              LockSupport.parkNanos(start + index * GAP_NANOS - System.nanoTime());
              generator.send(input, first + index);
              if (index == warm) {
                meanwhile.run();
              }
            }
            return generator.flush();
          });
      Thread.ofPlatform().daemon().start(sending);
      for (int seen = 0; seen < delays.length; ) {
        var records = consumer.poll(Duration.ofSeconds(1));
        long now = System.nanoTime();
        if (now - start > time.plusMinutes(1).toNanos()) {
          throw new IllegalStateException(
              "only " + seen + " outputs of " + delays.length + " came");
        }
        for (var record : records) {
          int index = (int) (Generator.indexOf(record.key()) - first);
          if (index < 0 || delays[index] != 0) {
            throw new IllegalStateException("an output was repeated");
          }
          delays[index] = (now - start - index * GAP_NANOS) / 1e6;
          seen++;
        }
      }
      sending.get();
    }
    sent += delays.length;
    return Arrays.copyOfRange(delays, warm, delays.length);
  }
}
