package wasmill.bench.peers;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.util.Utf8;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.ObjectWriteContext;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.databind.json.JsonMapper;

/** Reads registry-framed Avro with the library's fast reader, reusing objects; writes JSON. */
final class AvroToJson implements UnaryOperator<byte[]> {
  private static final int FRAME_BYTES = 5;
  private static final JsonFactory JSON = new JsonFactory();
  private static final GenericData MODEL = new GenericData().setFastReaderEnabled(true);

  private final String registry;
  private final Map<Integer, GenericDatumReader<Object>> readers = new HashMap<>();
  private final ByteArrayOutputStream buffer = new ByteArrayOutputStream();
  private BinaryDecoder decoder;
  private Object datum;

  AvroToJson(String registry) {
    this.registry = registry;
  }

  @Override
  public byte[] apply(byte[] value) {
    var reader = readers.computeIfAbsent(ByteBuffer.wrap(value).getInt(1), this::fetchReader);
    decoder =
        DecoderFactory.get().binaryDecoder(value, FRAME_BYTES, value.length - FRAME_BYTES, decoder);
    buffer.reset();
    try (JsonGenerator out = JSON.createGenerator(ObjectWriteContext.empty(), buffer)) {
      datum = reader.read(datum, decoder);
      write(datum, out);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return buffer.toByteArray();
  }

  private GenericDatumReader<Object> fetchReader(int id) {
    try (var reply = URI.create(registry + "/schemas/ids/" + id).toURL().openStream()) {
      String text = JsonMapper.shared().readTree(reply).get("schema").asString();
      Schema schema = new Schema.Parser().parse(text);
      return new GenericDatumReader<>(schema, schema, MODEL);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static void write(Object value, JsonGenerator out) {
    if (value instanceof Utf8 text) {
      out.writeUTF8String(text.getBytes(), 0, text.getByteLength());
    } else if (value instanceof Integer number) {
      out.writeNumber(number.intValue());
    } else if (value instanceof Long number) {
      out.writeNumber(number.longValue());
    } else if (value instanceof GenericRecord record) {
      out.writeStartObject();
      for (Schema.Field field : record.getSchema().getFields()) {
        out.writeName(field.name());
        write(record.get(field.pos()), out);
      }
      out.writeEndObject();
    } else if (value instanceof List<?> list) {
      out.writeStartArray();
      for (Object element : list) {
        write(element, out);
      }
      out.writeEndArray();
    } else if (value == null) {
      out.writeNull();
    } else {
      throw new IllegalArgumentException("the workload has no " + value.getClass());
    }
  }
}
