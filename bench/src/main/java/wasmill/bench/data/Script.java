package wasmill.bench.data;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;

/** Each order as a workload sends it, and the values that must come of it. */
final class Script {
  private static final int HEADERS = 20;
  private static final int PARTS = 10;
  private static final int ONE_BAD_IN = 100;

  record Line(byte[] input, List<String> outputs, boolean toSide) {
    Line(String input, String... outputs) {
      this(input.getBytes(UTF_8), List.of(outputs), false);
    }

    static Line aside(String input) {
      return new Line(input.getBytes(UTF_8), List.of(input), true);
    }
  }

  private final Workload workload;
  private final Shape shape;
  private final AvroOrders avro = new AvroOrders();

  Script(Workload workload, Shape shape) {
    this.workload = workload;
    this.shape = shape;
  }

  Line line(Order order, long index) throws IOException {
    return switch (workload.task) {
      case COPY -> {
        String value = workload == Workload.TINY ? part(order, 0) : shape.json(order);
        yield new Line(value, value);
      }
      case FILTER -> {
        String json = shape.json(order);
        yield order.region().equals("eu") ? new Line(json, json) : new Line(json);
      }
      case REWRITE ->
          workload == Workload.DEAD_LETTERS && index % ONE_BAD_IN == 0
              ? Line.aside(shape.json(order).replace('@', '.'))
              : new Line(shape.json(order), shape.rewrittenJson(order));
      case AVRO -> new Line(avro.encode(order), List.of(shape.json(order)), false);
      case PROTOBUF -> new Line(ProtobufOrders.encode(order), List.of(shape.json(order)), false);
      case CSV -> new Line(row(order), rowAsJson(order));
      case SPLIT -> {
        var parts = IntStream.range(0, PARTS).mapToObj(n -> part(order, n)).toArray(String[]::new);
        yield new Line(String.join(",", parts), parts);
      }
      case ROUTE ->
          index % 2 == 0 ? Line.aside("eu:" + row(order)) : new Line(row(order), row(order));
    };
  }

  List<Header> headers(Order order) {
    return IntStream.range(0, workload == Workload.HEADERS ? HEADERS : 0)
        .<Header>mapToObj(n ->
            new RecordHeader("header-" + n, ("v" + order.customer() / (n + 1)).getBytes(UTF_8)))
        .toList();
  }

  /** 20 bytes. */
  private static String part(Order order, int number) {
    return order.created() + "-" + (100_000 + order.customer() * (number + 1) % 900_000);
  }

  private static String row(Order order) {
    return String.join(
        ",", order.id(), order.email(), order.region(), "" + order.total(), "" + order.created());
  }

  private static String rowAsJson(Order order) {
    return "{\"id\":\""
        + order.id()
        + "\",\"email\":\""
        + order.email()
        + "\",\"region\":\""
        + order.region()
        + "\",\"total\":"
        + order.total()
        + ",\"created\":"
        + order.created()
        + "}";
  }
}
