package wasmill.bench.peers;

import tools.jackson.core.JsonParser;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.json.JsonFactory;

/** Streams up to the region and reads no further. */
final class RegionFilter {
  private static final JsonFactory JSON = new JsonFactory();

  private RegionFilter() {}

  static boolean keeps(byte[] order) {
    try (JsonParser in = JSON.createParser(ObjectReadContext.empty(), order)) {
      in.nextToken();
      for (String name = in.nextName(); name != null; name = in.nextName()) {
        if (name.equals("region")) {
          return "eu".equals(in.nextStringValue());
        }
        in.nextToken();
        in.skipChildren();
      }
      return false;
    }
  }
}
