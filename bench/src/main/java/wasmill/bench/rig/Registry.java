package wasmill.bench.rig;

import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Map;
import tools.jackson.databind.json.JsonMapper;
import wasmill.bench.data.AvroOrders;

/** As much of a schema registry as a reader needs: the orders' schema, by its id. */
final class Registry {
  private Registry() {}

  /** Serves until the program ends, and returns the URL. */
  static String start() throws IOException {
    byte[] reply =
        JsonMapper.shared().writeValueAsBytes(Map.of("schema", AvroOrders.SCHEMA.toString()));
    var server = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
    server.createContext(
        "/schemas/ids/" + AvroOrders.SCHEMA_ID,
        exchange -> {
          try (exchange) {
            exchange.getResponseHeaders().set("Content-Type", "application/json");
            exchange.sendResponseHeaders(200, reply.length);
            exchange.getResponseBody().write(reply);
          }
        });
    server.start();
    return "http://127.0.0.1:" + server.getAddress().getPort();
  }
}
