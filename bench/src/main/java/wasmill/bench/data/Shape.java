package wasmill.bench.data;

import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;

/** A seed, and a way to lay an order out. The published shape is kept out of everyday runs. */
public enum Shape {
  EVERYDAY(0x5eed_0001_0000_0000L, List.of("user"), List.of("example.com")),
  PUBLISHED(
      0x7a11_c0de_0000_0000L,
      List.of("ana.", "li", "m.okafor", "zo"),
      List.of("example.org", "mail.example.net"));

  static final long FIRST_TIMESTAMP = 1_783_823_400_000L;
  private static final int LARGE_ITEMS = 277;
  private static final int HUGE_ITEMS = 27_500;
  private static final List<String> STATUSES = List.of("paid", "open", "shipped", "refunded");
  private static final List<String> REGIONS =
      List.of("eu", "us", "uk", "cn", "in", "br", "jp", "au", "ca", "za");

  private final long seed;
  private final List<String> users;
  private final List<String> domains;

  Shape(long seed, List<String> users, List<String> domains) {
    this.seed = seed;
    this.users = users;
    this.domains = domains;
  }

  Order order(long index, Workload workload) {
    var random = new SplittableRandom(seed + index);
    int count = this == EVERYDAY ? random.nextInt(2, 4) : random.nextInt(1, 5);
    var items = new ArrayList<Order.Item>();
    count = workload == Workload.LARGE ? LARGE_ITEMS : count;
    for (int left = workload == Workload.HUGE ? HUGE_ITEMS : count; left > 0; left--) {
      String sku = (char) random.nextInt('A', 'Z' + 1) + "-" + random.nextInt(100);
      items.add(new Order.Item(sku, random.nextInt(1, 10), random.nextInt(100, 10_000)));
    }
    int customer = random.nextInt(100_000);
    return new Order(
        "ord-" + index,
        customer,
        pick(users, random) + customer,
        pick(domains, random),
        pick(REGIONS, random),
        pick(STATUSES, random),
        items,
        FIRST_TIMESTAMP + index / 100);
  }

  /** The order as it is sent. */
  String json(Order order) {
    return "{" + fields(order, order.email()) + "}";
  }

  /** What the rewrite must make of it, worked out without any system's code. */
  String rewrittenJson(Order order) {
    return "{" + fields(order, order.maskedEmail()) + ",\"total\":" + order.total() + "}";
  }

  private String fields(Order order, String email) {
    String id = text("id", order.id());
    String region = text("region", order.region());
    String status = text("status", order.status());
    String created = number("created", order.created());
    String who = pair(number("id", order.customer()), text("email", email));
    String customer = "\"customer\":{" + who + "}";
    var list = new ArrayList<String>();
    for (Order.Item item : order.items()) {
      String amount = number("qty", item.qty()) + "," + number("cents", item.cents());
      list.add("{" + pair(text("sku", item.sku()), amount) + "}");
    }
    String items = "\"items\":[" + String.join(",", list) + "]";
    return this == EVERYDAY
        ? String.join(",", id, customer, region, status, items, created)
        : String.join(",", created, customer, region, items, id, status);
  }

  private String pair(String first, String second) {
    return this == EVERYDAY ? first + "," + second : second + "," + first;
  }

  private static String text(String name, String value) {
    return "\"" + name + "\":\"" + value + "\"";
  }

  private static String number(String name, long value) {
    return "\"" + name + "\":" + value;
  }

  private static String pick(List<String> choices, SplittableRandom random) {
    return choices.get(random.nextInt(choices.size()));
  }
}
