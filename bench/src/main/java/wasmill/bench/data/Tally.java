package wasmill.bench.data;

import java.util.zip.CRC32C;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.json.JsonFactory;

/** A count of records, and a checksum of their partitions, timestamps, keys and values. */
public record Tally(long count, long checksum) {
  public static final Tally NONE = new Tally(0, 0);
  private static final JsonFactory JSON = new JsonFactory();

  static Tally of(Workload workload, int partition, long timestamp, byte[] key, byte[] value) {
    long content = workload.writesJson() ? hashJson(value) : crc(value);
    return new Tally(1, mix(mix(mix(partition, timestamp), crc(key)), content));
  }

  public Tally plus(Tally other) {
    return new Tally(count + other.count, checksum + other.checksum);
  }

  private static long crc(byte[] bytes) {
    var crc = new CRC32C();
    crc.update(bytes);
    return crc.getValue();
  }

  private static long hashJson(byte[] value) {
    try (JsonParser parser = JSON.createParser(ObjectReadContext.empty(), value)) {
      long hash = hashValue(parser, parser.nextToken());
      return parser.nextToken() == null ? hash : ~hash;
    }
  }

  /** Sums an object's members, so that their order does not count; an array's order does. */
  private static long hashValue(JsonParser parser, JsonToken token) {
    long hash = token.ordinal();
    switch (token) {
      case START_OBJECT -> {
        for (String name = parser.nextName(); name != null; name = parser.nextName()) {
          hash += mix(name.hashCode(), hashValue(parser, parser.nextToken()));
        }
      }
      case START_ARRAY -> {
        while (parser.nextToken() != JsonToken.END_ARRAY) {
          hash = mix(hash, hashValue(parser, parser.currentToken()));
        }
      }
      case VALUE_NUMBER_INT -> hash = mix(hash, parser.getLongValue());
      default -> hash = mix(hash, parser.getString().hashCode());
    }
    return hash;
  }

  private static long mix(long first, long second) {
    long mixed = (first * 0x9e3779b97f4a7c15L + second) * 0xbf58476d1ce4e5b9L;
    return mixed ^ (mixed >>> 29);
  }
}
