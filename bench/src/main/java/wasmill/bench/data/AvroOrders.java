package wasmill.bench.data;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.apache.avro.Schema;
import org.apache.avro.SchemaBuilder;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.io.BinaryEncoder;
import org.apache.avro.io.EncoderFactory;

/** Writes orders with Java's Avro library, in the schema registry's framing. */
public final class AvroOrders {
  public static final int SCHEMA_ID = 7;

  private static final Schema CUSTOMER =
      SchemaBuilder.record("Customer")
          .fields()
          .requiredInt("id")
          .optionalString("email")
          .endRecord();
  private static final Schema ITEM =
      SchemaBuilder.record("Item")
          .fields()
          .requiredString("sku")
          .requiredInt("qty")
          .requiredInt("cents")
          .endRecord();
  public static final Schema SCHEMA =
      SchemaBuilder.record("Order")
          .fields()
          .requiredString("id")
          .name("customer")
          .type(CUSTOMER)
          .noDefault()
          .requiredString("region")
          .requiredString("status")
          .name("items")
          .type(Schema.createArray(ITEM))
          .noDefault()
          .requiredLong("created")
          .endRecord();

  private static final byte[] FRAME =
      ByteBuffer.allocate(5).put((byte) 0).putInt(SCHEMA_ID).array();

  private final GenericDatumWriter<GenericRecord> writer = new GenericDatumWriter<>(SCHEMA);
  private BinaryEncoder encoder;

  AvroOrders() {}

  byte[] encode(Order order) throws IOException {
    var customer = record(CUSTOMER, order.customer(), order.email());
    var items = order.items().stream().map(i -> record(ITEM, i.sku(), i.qty(), i.cents())).toList();
    var out = new ByteArrayOutputStream(128);
    out.write(FRAME);
    encoder = EncoderFactory.get().binaryEncoder(out, encoder);
    writer.write(
        record(
            SCHEMA, order.id(), customer, order.region(), order.status(), items, order.created()),
        encoder);
    encoder.flush();
    return out.toByteArray();
  }

  private static GenericRecord record(Schema schema, Object... fields) {
    var record = new GenericData.Record(schema);
    for (int i = 0; i < fields.length; i++) {
      record.put(i, fields[i]);
    }
    return record;
  }
}
