package wasmill.bench.peers;

import java.util.Properties;
import java.util.function.UnaryOperator;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.errors.StreamsUncaughtExceptionHandler.StreamThreadExceptionResponse;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.processor.api.ContextualFixedKeyProcessor;
import org.apache.kafka.streams.processor.api.FixedKeyRecord;

/** Kafka Streams, with a stream thread for each core and byte-array serdes. */
public final class StreamsPeer {
  private StreamsPeer() {}

  public static void main(String[] args) {
    Job job = Job.parse(args);
    var bytes = Serdes.ByteArray();
    var builder = new StreamsBuilder();
    KStream<byte[], byte[]> input = builder.stream(job.inputs(), Consumed.with(bytes, bytes));
    if (FanOut.isNeeded(job.workload())) {
      input
          .processValues(() -> new Spreader(FanOut.of(job)))
          .to((_, routed, _) -> routed.topic, Produced.with(bytes, Routed.SERDE));
    } else {
      KStream<byte[], byte[]> output =
          switch (job.workload().task) {
            case COPY -> input;
            case FILTER -> input.filter((_, value) -> RegionFilter.keeps(value));
            default -> input.processValues(() -> new Mapper(job.work()));
          };
      output.to(job.output(), Produced.with(bytes, bytes));
    }

    var streams = new KafkaStreams(builder.build(), settings(job));
    streams.setUncaughtExceptionHandler(error -> {
      LoopPeer.halt(error);
      return StreamThreadExceptionResponse.SHUTDOWN_CLIENT;
    });
    streams.start();
  }

  private static Properties settings(Job job) {
    var settings = new Properties();
    settings.putAll(job.consumerSettings());
    settings.putAll(job.producerSettings());
    settings.put(StreamsConfig.APPLICATION_ID_CONFIG, job.output());
    settings.put(StreamsConfig.NUM_STREAM_THREADS_CONFIG, Job.THREADS);
    if (job.exactlyOnce()) {
      settings.put(StreamsConfig.PROCESSING_GUARANTEE_CONFIG, StreamsConfig.EXACTLY_ONCE_V2);
      settings.put(StreamsConfig.COMMIT_INTERVAL_MS_CONFIG, Job.TRANSACTION_MS);
    }
    return settings;
  }

  /** Unlike mapValues, a processor belongs to one task, so its work can reuse buffers. */
  private static final class Mapper extends ContextualFixedKeyProcessor<byte[], byte[], byte[]> {
    private final UnaryOperator<byte[]> work;

    Mapper(UnaryOperator<byte[]> work) {
      this.work = work;
    }

    @Override
    public void process(FixedKeyRecord<byte[], byte[]> record) {
      context().forward(record.withValue(work.apply(record.value())));
    }
  }

  private record Routed(String topic, byte[] value) {
    static final Serde<Routed> SERDE = Serdes.serdeFrom((_, routed) -> routed.value, Routed::new);
  }

  private static final class Spreader extends ContextualFixedKeyProcessor<byte[], byte[], Routed> {
    private final FanOut work;

    Spreader(FanOut work) {
      this.work = work;
    }

    @Override
    public void process(FixedKeyRecord<byte[], byte[]> record) {
      work.apply(
          record.value(),
          (topic, value) -> context().forward(record.withValue(new Routed(topic, value))));
    }
  }
}
