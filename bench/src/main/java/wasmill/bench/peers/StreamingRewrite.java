package wasmill.bench.peers;

import java.io.ByteArrayOutputStream;
import java.util.function.UnaryOperator;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.ObjectWriteContext;
import tools.jackson.core.json.JsonFactory;

/** Copies an order token by token, and makes the edits on the way. */
final class StreamingRewrite implements UnaryOperator<byte[]> {
  private static final JsonFactory JSON = new JsonFactory();
  private final ByteArrayOutputStream buffer = new ByteArrayOutputStream();

  @Override
  public byte[] apply(byte[] order) {
    buffer.reset();
    try (JsonParser in = JSON.createParser(ObjectReadContext.empty(), order);
        JsonGenerator out = JSON.createGenerator(ObjectWriteContext.empty(), buffer)) {
      long total = 0;
      in.nextToken();
      out.writeStartObject();
      for (String name = copyName(in, out); name != null; name = copyName(in, out)) {
        switch (name) {
          case "customer" -> copyCustomer(in, out);
          case "items" -> total = copyItems(in, out);
          default -> out.copyCurrentStructure(in);
        }
      }
      out.writeNumberProperty("total", total);
      out.writeEndObject();
    }
    return buffer.toByteArray();
  }

  /** Moves on to the next member's value, or returns null at the object's end. */
  private static String copyName(JsonParser in, JsonGenerator out) {
    String name = in.nextName();
    if (name != null) {
      out.writeName(name);
      in.nextToken();
    }
    return name;
  }

  private static void copyCustomer(JsonParser in, JsonGenerator out) {
    out.writeStartObject();
    for (String name = copyName(in, out); name != null; name = copyName(in, out)) {
      if (name.equals("email")) {
        out.writeString(RewriteForm.mask(in.getString()));
      } else {
        out.copyCurrentStructure(in);
      }
    }
    out.writeEndObject();
  }

  private static long copyItems(JsonParser in, JsonGenerator out) {
    long total = 0;
    out.writeStartArray();
    while (in.nextToken() == JsonToken.START_OBJECT) {
      long qty = 0;
      long cents = 0;
      out.writeStartObject();
      for (String name = copyName(in, out); name != null; name = copyName(in, out)) {
        switch (name) {
          case "qty" -> out.writeNumber(qty = in.getLongValue());
          case "cents" -> out.writeNumber(cents = in.getLongValue());
          default -> out.copyCurrentStructure(in);
        }
      }
      out.writeEndObject();
      total += qty * cents;
    }
    out.writeEndArray();
    return total;
  }
}
