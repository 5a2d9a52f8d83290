package wasmill.bench.data;

import java.util.List;

/** One generated order, before it is given a wire form. */
record Order(
    String id,
    int customer,
    String user,
    String domain,
    String region,
    String status,
    List<Item> items,
    long created) {

  record Item(String sku, int qty, int cents) {}

  String email() {
    return user + "@" + domain;
  }

  String maskedEmail() {
    return user.charAt(0) + "***@" + domain;
  }

  long total() {
    long total = 0;
    for (Item item : items) {
      total += (long) item.qty * item.cents;
    }
    return total;
  }
}
