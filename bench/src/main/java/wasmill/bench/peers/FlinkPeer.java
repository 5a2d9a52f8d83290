package wasmill.bench.peers;

import java.util.Map;
import java.util.function.UnaryOperator;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichMapFunction;
import org.apache.flink.api.common.serialization.SerializationSchema;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.connector.base.DeliveryGuarantee;
import org.apache.flink.connector.kafka.sink.KafkaRecordSerializationSchema;
import org.apache.flink.connector.kafka.sink.KafkaSink;
import org.apache.flink.connector.kafka.sink.TransactionNamingStrategy;
import org.apache.flink.connector.kafka.source.KafkaSource;
import org.apache.flink.connector.kafka.source.enumerator.initializer.OffsetsInitializer;
import org.apache.flink.connector.kafka.source.reader.deserializer.KafkaRecordDeserializationSchema;
import org.apache.flink.core.execution.CheckpointingMode;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.util.Collector;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** Flink's DataStream API in one JVM: one chained task for each core, on (key, value) pairs. */
public final class FlinkPeer {
  private static final Map<String, String> SETTINGS =
      Map.of(
          "pipeline.object-reuse", "true",
          "restart-strategy.type", "none",
          // The job has no shuffle and no state, so it needs little of either kind of memory.
          "taskmanager.memory.network.min", "2mb",
          "taskmanager.memory.network.max", "2mb",
          "taskmanager.memory.managed.size", "1mb",
          "jobmanager.bind-host", "127.0.0.1",
          "taskmanager.bind-host", "127.0.0.1",
          "rest.bind-address", "127.0.0.1",
          "rest.bind-port", "0");

  private FlinkPeer() {}

  public static void main(String[] args) throws Exception {
    Job job = Job.parse(args);
    var flink =
        StreamExecutionEnvironment.createLocalEnvironment(
            Job.THREADS, Configuration.fromMap(SETTINGS));
    if (job.exactlyOnce()) {
      flink.enableCheckpointing(Job.TRANSACTION_MS, CheckpointingMode.EXACTLY_ONCE);
    } else {
      flink.enableCheckpointing(Job.COMMIT_MS, CheckpointingMode.AT_LEAST_ONCE);
    }
    if (FanOut.isNeeded(job.workload())) {
      source(flink, job, new FlinkFanOut.Reader())
          .flatMap(new FlinkFanOut(job))
          .sinkTo(sink(job, new FlinkFanOut.Writer()));
    } else {
      var input = source(flink, job, new Pairs());
      DataStream<Tuple2<byte[], byte[]>> output =
          switch (job.workload().task) {
            case COPY -> input;
            case FILTER -> input.filter(pair -> RegionFilter.keeps(pair.f1));
            default -> input.map(new Mapper(job));
          };
      var writer =
          KafkaRecordSerializationSchema.<Tuple2<byte[], byte[]>>builder()
              .setTopic(job.output())
              .setKeySerializationSchema(new Field(0))
              .setValueSerializationSchema(new Field(1));
      output.sinkTo(sink(job, writer.build()));
    }
    flink.execute();
  }

  private static <T> DataStream<T> source(
      StreamExecutionEnvironment flink, Job job, KafkaRecordDeserializationSchema<T> reader) {
    var source =
        KafkaSource.<T>builder()
            .setProperties(job.consumerSettings())
            .setTopics(job.inputs())
            .setGroupId(job.output())
            .setStartingOffsets(OffsetsInitializer.earliest())
            .setDeserializer(reader);
    return flink.fromSource(source.build(), WatermarkStrategy.noWatermarks(), "source");
  }

  private static <T> KafkaSink<T> sink(Job job, KafkaRecordSerializationSchema<T> writer) {
    var sink =
        KafkaSink.<T>builder()
            .setKafkaProducerConfig(job.producerSettings())
            .setDeliveryGuarantee(DeliveryGuarantee.AT_LEAST_ONCE)
            .setRecordSerializer(writer);
    if (job.exactlyOnce()) {
      sink.setDeliveryGuarantee(DeliveryGuarantee.EXACTLY_ONCE)
          .setTransactionalIdPrefix(job.output())
          .setTransactionNamingStrategy(TransactionNamingStrategy.POOLING)
          .setProperty("transaction.timeout.ms", "60000");
    }
    return sink.build();
  }

  private record Field(int position) implements SerializationSchema<Tuple2<byte[], byte[]>> {
    @Override
    public byte[] serialize(Tuple2<byte[], byte[]> pair) {
      return pair.getField(position);
    }
  }

  private static final class Pairs
      implements KafkaRecordDeserializationSchema<Tuple2<byte[], byte[]>> {
    private static final long serialVersionUID = 1;

    @Override
    public void deserialize(
        ConsumerRecord<byte[], byte[]> record, Collector<Tuple2<byte[], byte[]>> out) {
      out.collect(Tuple2.of(record.key(), record.value()));
    }

    @Override
    public TypeInformation<Tuple2<byte[], byte[]>> getProducedType() {
      var bytes = Types.PRIMITIVE_ARRAY(Types.BYTE);
      return Types.TUPLE(bytes, bytes);
    }
  }

  private static final class Mapper
      extends RichMapFunction<Tuple2<byte[], byte[]>, Tuple2<byte[], byte[]>> {
    private static final long serialVersionUID = 1;
    private final Job job;
    private transient UnaryOperator<byte[]> work;

    Mapper(Job job) {
      this.job = job;
    }

    @Override
    public void open(OpenContext context) {
      work = job.work();
    }

    @Override
    public Tuple2<byte[], byte[]> map(Tuple2<byte[], byte[]> pair) {
      pair.f1 = work.apply(pair.f1);
      return pair;
    }
  }
}
