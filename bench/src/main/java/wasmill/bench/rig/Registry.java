package wasmill.bench.rig;

import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Map;
import tools.jackson.databind.json.JsonMapper;
import wasmill.bench.data.AvroOrders;
import wasmill.bench.data.ProtobufOrders;

/** As much of a schema registry as a reader needs: the orders' schemas, by id. */
final class Registry {
  private Registry() {}

  /** Serves until the program ends, and returns the URL. */
  static String start() throws IOException {
    var server = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
    add(server, AvroOrders.SCHEMA_ID, "AVRO", AvroOrders.SCHEMA.toString());
    add(server, ProtobufOrders.SCHEMA_ID, "PROTOBUF", ProtobufOrders.SCHEMA);
    server.start();
    return "http://127.0.0.1:" + server.getAddress().getPort();
  }

  private static void add(HttpServer server, int id, String type, String schema) {
    byte[] reply =
        JsonMapper.shared().writeValueAsBytes(Map.of("schemaType", type, "schema", schema));
    server.createContext(
        "/schemas/ids/" + id,
        exchange -> {
          try (exchange) {
            exchange.getResponseHeaders().set("Content-Type", "application/json");
            exchange.sendResponseHeaders(200, reply.length);
            exchange.getResponseBody().write(reply);
          }
        });
  }
}
