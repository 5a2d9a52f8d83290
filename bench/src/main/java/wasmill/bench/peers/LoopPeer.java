package wasmill.bench.peers;

import java.time.Duration;
import java.util.HashMap;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.Callback;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import wasmill.bench.data.Workload;

/** The floor for a JVM: on each core, a consumer of fixed partitions feeding a producer. */
public final class LoopPeer {
  private static final Callback HALT_ON_ERROR =
      (_, error) -> {
        if (error != null) {
          halt(error);
        }
      };

  private LoopPeer() {}

  public static void main(String[] args) {
    Job job = Job.parse(args);
    Thread.setDefaultUncaughtExceptionHandler((_, error) -> halt(error));
    IntStream.range(0, Job.THREADS).forEach(share -> new Thread(() -> run(job, share)).start());
  }

  static void halt(Throwable error) {
    error.printStackTrace();
    Runtime.getRuntime().halt(1);
  }

  private static void run(Job job, int share) {
    var reading = job.consumerSettings();
    reading.put("group.id", job.output());
    reading.put("enable.auto.commit", "false");
    var writing = job.producerSettings();
    if (job.exactlyOnce()) {
      writing.put("transactional.id", job.output() + "-" + share);
    }
    try (var consumer =
            new KafkaConsumer<>(reading, new ByteArrayDeserializer(), new ByteArrayDeserializer());
        var producer =
            new KafkaProducer<>(writing, new ByteArraySerializer(), new ByteArraySerializer())) {
      consumer.assign(
          IntStream.range(0, Workload.INPUT_PARTITIONS)
              .filter(partition -> partition % Job.THREADS == share)
              .mapToObj(partition -> new TopicPartition(job.inputs().getFirst(), partition))
              .toList());
      if (job.exactlyOnce()) {
        producer.initTransactions();
      }
      pump(job, consumer, producer);
    }
  }

  private static void pump(
      Job job, KafkaConsumer<byte[], byte[]> consumer, KafkaProducer<byte[], byte[]> producer) {
    var work = job.work();
    var interval = Duration.ofMillis(job.exactlyOnce() ? Job.TRANSACTION_MS : Job.COMMIT_MS);
    var uncommitted = new HashMap<TopicPartition, OffsetAndMetadata>();
    long committedAt = System.nanoTime();
    while (true) {
      var records = consumer.poll(interval);
      if (job.exactlyOnce() && uncommitted.isEmpty() && !records.nextOffsets().isEmpty()) {
        producer.beginTransaction();
      }
      for (var record : records) {
        byte[] value = work.apply(record.value());
        if (value != null) {
          producer.send(
              new ProducerRecord<>(job.output(), null, record.timestamp(), record.key(), value),
              HALT_ON_ERROR);
        }
      }
      uncommitted.putAll(records.nextOffsets());
      if (!uncommitted.isEmpty() && System.nanoTime() - committedAt >= interval.toNanos()) {
        if (job.exactlyOnce()) {
          producer.sendOffsetsToTransaction(uncommitted, consumer.groupMetadata());
          producer.commitTransaction();
        } else {
          producer.flush();
          consumer.commitSync(uncommitted);
        }
        uncommitted.clear();
        committedAt = System.nanoTime();
      }
    }
  }
}
