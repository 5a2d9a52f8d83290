import com.fasterxml.jackson.databind.JsonNode;
import java.io.OutputStream;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.util.Base64;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.UUID;
import org.apache.avro.Conversions;
import org.apache.avro.Schema;
import org.apache.avro.SchemaParser;
import org.apache.avro.data.TimeConversions;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.EncoderFactory;
import org.apache.avro.util.TimePeriod;

/** Turns plain JSON into Java's objects, and lets the Avro library convert and write them. */
final class AvroWriter {
  private static final GenericData MODEL = new GenericData();

  static {
    List.of(
            new Conversions.DecimalConversion(),
            new Conversions.BigDecimalConversion(),
            new Conversions.UUIDConversion(),
            new Conversions.DurationConversion(),
            new TimeConversions.DateConversion(),
            new TimeConversions.TimeMillisConversion(),
            new TimeConversions.TimeMicrosConversion(),
            new TimeConversions.TimestampMillisConversion(),
            new TimeConversions.TimestampMicrosConversion(),
            new TimeConversions.TimestampNanosConversion(),
            new TimeConversions.LocalTimestampMillisConversion(),
            new TimeConversions.LocalTimestampMicrosConversion(),
            new TimeConversions.LocalTimestampNanosConversion())
        .forEach(MODEL::addLogicalTypeConversion);
  }

  static void write(Path schemas, int id, boolean blocking, JsonNode value, OutputStream out)
      throws Exception {
    var parser = new SchemaParser();
    Path references = schemas.resolve(id + ".references.json");
    if (Files.exists(references)) {
      // The parser resolves names across all that it has read.
      try (var files = Files.newDirectoryStream(schemas, "*.*.avsc")) {
        for (Path file : files) {
          parser.parse(file);
        }
      }
    }
    Schema schema = parser.parse(schemas.resolve(id + ".avsc")).mainSchema();
    var factory = new EncoderFactory().configureBlockSize(64);
    var encoder =
        blocking ? factory.blockingBinaryEncoder(out, null) : factory.binaryEncoder(out, null);
    new GenericDatumWriter<>(schema, MODEL).write(datum(value, schema), encoder);
    encoder.flush();
  }

  private static Object datum(JsonNode value, Schema schema) {
    String text = value.asText();
    if (schema.getLogicalType() != null && !value.isNumber()) {
      return switch (schema.getLogicalType().getName()) {
        case "decimal", "big-decimal" -> new BigDecimal(text);
        case "uuid" -> UUID.fromString(text);
        case "date" -> LocalDate.parse(text);
        case "time-millis", "time-micros" -> LocalTime.parse(text);
        case "timestamp-millis", "timestamp-micros", "timestamp-nanos" -> Instant.parse(text);
        case "duration" ->
            TimePeriod.of(
                value.get("months").asLong(),
                value.get("days").asLong(),
                value.get("millis").asLong());
        default -> LocalDateTime.parse(text);
      };
    }
    return switch (schema.getType()) {
      case NULL -> null;
      case BOOLEAN -> value.booleanValue();
      case INT -> value.intValue();
      case LONG -> value.longValue();
      case FLOAT -> Float.valueOf(text);
      case DOUBLE -> Double.valueOf(text);
      case STRING -> text;
      case BYTES -> ByteBuffer.wrap(Base64.getDecoder().decode(text));
      case FIXED -> new GenericData.Fixed(schema, Base64.getDecoder().decode(text));
      case ENUM -> new GenericData.EnumSymbol(schema, text);
      case ARRAY -> value.valueStream().map(item -> datum(item, schema.getElementType())).toList();
      case MAP -> {
        var map = new LinkedHashMap<String, Object>();
        value.forEachEntry((name, field) -> map.put(name, datum(field, schema.getValueType())));
        yield map;
      }
      case RECORD -> {
        var record = new GenericData.Record(schema);
        schema
            .getFields()
            .forEach(f -> record.put(f.pos(), datum(value.get(f.name()), f.schema())));
        yield record;
      }
      case UNION ->
          datum(
              value,
              schema.getTypes().stream().max(Comparator.comparing(t -> fit(value, t))).get());
    };
  }

  /** Higher for the variant that a value is meant to have. */
  private static int fit(JsonNode value, Schema variant) {
    boolean fits =
        switch (variant.getType()) {
          case NULL -> value.isNull();
          case BOOLEAN -> value.isBoolean();
          case INT -> value.isInt();
          case LONG -> value.isIntegralNumber();
          case FLOAT, DOUBLE -> value.isDouble();
          case ARRAY -> value.isArray();
          case RECORD -> variant.getFields().stream().allMatch(field -> value.has(field.name()));
          case ENUM -> variant.hasEnumSymbol(value.asText());
          default -> false;
        };
    return fits ? 2 : variant.getType() == Schema.Type.NULL || !value.isTextual() ? 0 : 1;
  }
}
