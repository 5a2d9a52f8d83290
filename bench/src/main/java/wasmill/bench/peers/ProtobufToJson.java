package wasmill.bench.peers;

import static wasmill.bench.data.ProtobufOrders.FRAME_BYTES;

import com.google.protobuf.CodedInputStream;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FieldDescriptor.JavaType;
import com.google.protobuf.WireFormat;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.function.UnaryOperator;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.ObjectWriteContext;
import tools.jackson.core.io.SerializedString;
import tools.jackson.core.json.JsonFactory;
import wasmill.bench.data.ProtobufOrders;

/** Writes Protobuf as JSON while it reads, by its schema. It trusts the fields to be in order. */
final class ProtobufToJson implements UnaryOperator<byte[]> {
  private static final JsonFactory JSON = new JsonFactory();
  private static final Field[] ORDER = fields(ProtobufOrders.ORDER);
  private final ByteArrayOutputStream buffer = new ByteArrayOutputStream();

  private record Field(SerializedString name, JavaType type, boolean isList, Field[] inner) {}

  /** By their numbers, which begin at 1 and have no gaps. */
  private static Field[] fields(Descriptor message) {
    return message.getFields().stream()
        .map(field ->
            new Field(
                new SerializedString(field.getJsonName()),
                field.getJavaType(),
                field.isRepeated(),
                field.getJavaType() == JavaType.MESSAGE ? fields(field.getMessageType()) : null))
        .toArray(Field[]::new);
  }

  @Override
  public byte[] apply(byte[] value) {
    var in = CodedInputStream.newInstance(value, FRAME_BYTES, value.length - FRAME_BYTES);
    buffer.reset();
    try (JsonGenerator out = JSON.createGenerator(ObjectWriteContext.empty(), buffer)) {
      copy(ORDER, value, in, out);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return buffer.toByteArray();
  }

  private static void copy(Field[] fields, byte[] value, CodedInputStream in, JsonGenerator out)
      throws IOException {
    out.writeStartObject();
    for (int tag = in.readTag(); tag != 0; ) {
      Field field = fields[WireFormat.getTagFieldNumber(tag) - 1];
      out.writeName(field.name);
      if (field.isList) {
        out.writeStartArray();
      }
      int first = tag;
      do {
        switch (field.type) {
          case STRING -> {
            int length = in.readRawVarint32();
            out.writeUTF8String(value, FRAME_BYTES + in.getTotalBytesRead(), length);
            in.skipRawBytes(length);
          }
          case MESSAGE -> {
            int outer = in.pushLimit(in.readRawVarint32());
            copy(field.inner, value, in, out);
            in.popLimit(outer);
          }
          default -> out.writeNumber(in.readInt64());
        }
        tag = in.readTag();
      } while (field.isList && tag == first);
      if (field.isList) {
        out.writeEndArray();
      }
    }
    out.writeEndObject();
  }
}
