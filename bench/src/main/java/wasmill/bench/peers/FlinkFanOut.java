package wasmill.bench.peers;

import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichFlatMapFunction;
import org.apache.flink.api.common.typeinfo.TypeHint;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.connector.kafka.sink.KafkaRecordSerializationSchema;
import org.apache.flink.connector.kafka.source.reader.deserializer.KafkaRecordDeserializationSchema;
import org.apache.flink.util.Collector;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;

/** A {@link FanOut} on Kafka's own records, which a chained task passes on without serializing. */
final class FlinkFanOut
    extends RichFlatMapFunction<ConsumerRecord<byte[], byte[]>, ProducerRecord<byte[], byte[]>> {
  private static final long serialVersionUID = 1;
  private final Job job;
  private transient FanOut work;

  FlinkFanOut(Job job) {
    this.job = job;
  }

  @Override
  public void open(OpenContext context) {
    work = FanOut.of(job);
  }

  @Override
  public void flatMap(
      ConsumerRecord<byte[], byte[]> in, Collector<ProducerRecord<byte[], byte[]>> out) {
    work.apply(
        in.value(),
        (topic, value) ->
            out.collect(
                new ProducerRecord<>(topic, null, in.timestamp(), in.key(), value, in.headers())));
  }

  static final class Reader
      implements KafkaRecordDeserializationSchema<ConsumerRecord<byte[], byte[]>> {
    private static final long serialVersionUID = 1;

    @Override
    public void deserialize(
        ConsumerRecord<byte[], byte[]> record, Collector<ConsumerRecord<byte[], byte[]>> out) {
      out.collect(record);
    }

    @Override
    public TypeInformation<ConsumerRecord<byte[], byte[]>> getProducedType() {
      return new TypeHint<ConsumerRecord<byte[], byte[]>>() {}.getTypeInfo();
    }
  }

  static final class Writer
      implements KafkaRecordSerializationSchema<ProducerRecord<byte[], byte[]>> {
    private static final long serialVersionUID = 1;

    @Override
    public ProducerRecord<byte[], byte[]> serialize(
        ProducerRecord<byte[], byte[]> record, KafkaSinkContext context, Long timestamp) {
      return record;
    }
  }
}
