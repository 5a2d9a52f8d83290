package wasmill.bench.data;

import java.util.List;
import java.util.zip.CRC32C;
import org.apache.kafka.common.header.Header;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.json.JsonFactory;

/** A count of records, and a checksum of their partitions, timestamps, keys, values and headers. */
public record Tally(long count, long checksum) {
  public static final Tally NONE = new Tally(0, 0);
  private static final JsonFactory JSON = new JsonFactory();

  /** An output that is not what the generator worked out. */
  public static final class WrongOutput extends RuntimeException {
    private static final long serialVersionUID = 1;

    WrongOutput(Tally expected, Tally seen) {
      super("wrong output: expected " + expected + " but read " + seen);
    }
  }

  /** The side topic's headers are left out, since only wasmill adds any to a dead letter. */
  static Tally of(
      Workload workload,
      boolean onSide,
      int partition,
      long timestamp,
      byte[] key,
      byte[] value,
      Iterable<Header> headers) {
    if (onSide) {
      return ofBytes(~partition, timestamp, key, value, List.of());
    }
    long content = workload.task.writesJson() ? hashJson(value) : crc(value);
    return of(partition, timestamp, key, content, headers);
  }

  public static Tally ofBytes(
      int partition, long timestamp, byte[] key, byte[] value, Iterable<Header> headers) {
    return of(partition, timestamp, key, crc(value), headers);
  }

  private static Tally of(
      int partition, long timestamp, byte[] key, long content, Iterable<Header> headers) {
    long checksum = mix(mix(mix(partition, timestamp), crc(key)), content);
    for (Header header : headers) {
      checksum = mix(mix(checksum, header.key().hashCode()), crc(header.value()));
    }
    return new Tally(1, checksum);
  }

  public void mustBe(Tally expected) {
    if (!equals(expected)) {
      throw new WrongOutput(expected, this);
    }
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
