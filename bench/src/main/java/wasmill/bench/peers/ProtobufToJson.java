package wasmill.bench.peers;

import static wasmill.bench.data.ProtobufOrders.FRAME_BYTES;

import com.google.protobuf.CodedInputStream;
import com.google.protobuf.DynamicMessage;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.function.UnaryOperator;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.ObjectWriteContext;
import tools.jackson.core.json.JsonFactory;
import wasmill.bench.data.ProtobufOrders;

/** Reads Protobuf by its schema, as a converter must, and writes JSON with Jackson. */
final class ProtobufToJson implements UnaryOperator<byte[]> {
  private static final JsonFactory JSON = new JsonFactory();
  private final ByteArrayOutputStream buffer = new ByteArrayOutputStream();

  @Override
  public byte[] apply(byte[] value) {
    var in = CodedInputStream.newInstance(value, FRAME_BYTES, value.length - FRAME_BYTES);
    buffer.reset();
    try (JsonGenerator out = JSON.createGenerator(ObjectWriteContext.empty(), buffer)) {
      write(DynamicMessage.parseFrom(ProtobufOrders.ORDER, in), out);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return buffer.toByteArray();
  }

  private static void write(Object value, JsonGenerator out) {
    if (value instanceof String text) {
      out.writeString(text);
    } else if (value instanceof Number number) {
      out.writeNumber(number.longValue());
    } else if (value instanceof DynamicMessage message) {
      out.writeStartObject();
      for (var field : message.getDescriptorForType().getFields()) {
        out.writeName(field.getJsonName());
        write(message.getField(field), out);
      }
      out.writeEndObject();
    } else {
      out.writeStartArray();
      for (Object element : (List<?>) value) {
        write(element, out);
      }
      out.writeEndArray();
    }
  }
}
