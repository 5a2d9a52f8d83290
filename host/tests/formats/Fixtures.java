import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;

/**
 * Makes each folder's input.jsonl by writing the values of its expected.jsonl with Java's own
 * libraries. A line's headers may name its `schema` id (else 1), its Protobuf `message`, and Avro's
 * `blocking` encoder.
 */
final class Fixtures {
  static final ObjectMapper JSON = new ObjectMapper();

  public static void main(String[] folders) throws Exception {
    for (String folder : folders) {
      Path schemas = Path.of(folder, "schemas");
      var lines = new ArrayList<String>();
      for (String line : Files.readAllLines(Path.of(folder, "expected.jsonl"))) {
        var record = (ObjectNode) JSON.readTree(line);
        var headers = new HashMap<String, String>();
        record
            .path("headers")
            .forEach(h -> headers.put(h.get("key").asText(), h.get("value").asText()));
        if (record.hasNonNull("value")) {
          int id = Integer.parseInt(headers.getOrDefault("schema", "1"));
          var bytes = new ByteArrayOutputStream();
          bytes.write(ByteBuffer.allocate(5).put((byte) 0).putInt(id).array());
          if (Files.exists(schemas.resolve(id + ".proto"))) {
            ProtobufWriter.write(
                schemas, id, headers.get("message"), record.remove("value"), bytes);
          } else {
            AvroWriter.write(
                schemas, id, headers.containsKey("blocking"), record.remove("value"), bytes);
          }
          record.put("value_base64", bytes.toByteArray());
        }
        lines.add(record.toString());
      }
      Files.write(Path.of(folder, "input.jsonl"), lines);
    }
  }
}
