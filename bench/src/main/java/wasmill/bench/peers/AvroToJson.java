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
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.util.Utf8;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.ObjectWriteContext;
import tools.jackson.core.io.SerializedString;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.databind.json.JsonMapper;

/** Writes registry-framed Avro as JSON while it reads, with no objects in between. */
final class AvroToJson implements UnaryOperator<byte[]> {
  private static final int FRAME_BYTES = 5;
  private static final JsonFactory JSON = new JsonFactory();

  private final String registry;
  private final Map<Integer, Copier> copiers = new HashMap<>();
  private final ByteArrayOutputStream buffer = new ByteArrayOutputStream();
  private final Utf8 text = new Utf8();
  private BinaryDecoder in;

  private interface Copier {
    void copy(JsonGenerator out) throws IOException;
  }

  AvroToJson(String registry) {
    this.registry = registry;
  }

  @Override
  public byte[] apply(byte[] value) {
    Copier copier = copiers.computeIfAbsent(ByteBuffer.wrap(value).getInt(1), this::fetch);
    in = DecoderFactory.get().binaryDecoder(value, FRAME_BYTES, value.length - FRAME_BYTES, in);
    buffer.reset();
    try (JsonGenerator out = JSON.createGenerator(ObjectWriteContext.empty(), buffer)) {
      copier.copy(out);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return buffer.toByteArray();
  }

  private Copier fetch(int id) {
    try (var reply = URI.create(registry + "/schemas/ids/" + id).toURL().openStream()) {
      String schema = JsonMapper.shared().readTree(reply).get("schema").asString();
      return copier(new Schema.Parser().parse(schema));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private Copier copier(Schema schema) {
    return switch (schema.getType()) {
      case NULL -> JsonGenerator::writeNull;
      case INT -> out -> out.writeNumber(in.readInt());
      case LONG -> out -> out.writeNumber(in.readLong());
      case STRING ->
          out -> out.writeUTF8String(in.readString(text).getBytes(), 0, text.getByteLength());
      case UNION -> {
        Copier[] branches = schema.getTypes().stream().map(this::copier).toArray(Copier[]::new);
        yield out -> branches[in.readIndex()].copy(out);
      }
      case ARRAY -> array(copier(schema.getElementType()));
      case RECORD -> record(schema.getFields());
      default -> throw new IllegalArgumentException("the workload has no " + schema.getType());
    };
  }

  private Copier array(Copier item) {
    return out -> {
      out.writeStartArray();
      for (long left = in.readArrayStart(); left > 0; left = left > 1 ? left - 1 : in.arrayNext()) {
        item.copy(out);
      }
      out.writeEndArray();
    };
  }

  private Copier record(List<Schema.Field> fields) {
    var names =
        fields.stream().map(f -> new SerializedString(f.name())).toArray(SerializedString[]::new);
    Copier[] values = fields.stream().map(f -> copier(f.schema())).toArray(Copier[]::new);
    return out -> {
      out.writeStartObject();
      for (int index = 0; index < names.length; index++) {
        out.writeName(names[index]);
        values[index].copy(out);
      }
      out.writeEndObject();
    };
  }
}
