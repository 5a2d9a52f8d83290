package wasmill.bench.peers;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.util.function.UnaryOperator;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.ObjectWriteContext;
import tools.jackson.core.json.JsonFactory;

/** Splits a row at its commas. It knows no quoting, so it does less than a CSV library would. */
final class CsvToJson implements UnaryOperator<byte[]> {
  private static final JsonFactory JSON = new JsonFactory();
  private final ByteArrayOutputStream buffer = new ByteArrayOutputStream();

  @Override
  public byte[] apply(byte[] row) {
    String[] fields = new String(row, UTF_8).split(",");
    buffer.reset();
    try (JsonGenerator out = JSON.createGenerator(ObjectWriteContext.empty(), buffer)) {
      out.writeStartObject();
      out.writeStringProperty("id", fields[0]);
      out.writeStringProperty("email", fields[1]);
      out.writeStringProperty("region", fields[2]);
      out.writeNumberProperty("total", Long.parseLong(fields[3]));
      out.writeNumberProperty("created", Long.parseLong(fields[4]));
      out.writeEndObject();
    }
    return buffer.toByteArray();
  }
}
