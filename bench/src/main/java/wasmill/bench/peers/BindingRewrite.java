package wasmill.bench.peers;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.ObjectReader;
import tools.jackson.databind.ObjectWriter;
import tools.jackson.databind.json.JsonMapper;

/** Binds an order to objects, edits them and writes them out. */
final class BindingRewrite {
  private static final JsonMapper JSON = new JsonMapper();
  private static final ObjectReader READER = JSON.readerFor(Order.class);
  private static final ObjectWriter WRITER = JSON.writerFor(Order.class);

  /** Keeps the fields that a class does not name, at no cost when there are none. */
  static class Open {
    private Map<String, Object> extra;

    @JsonAnySetter
    void put(String name, Object value) {
      if (extra == null) {
        extra = new LinkedHashMap<>();
      }
      extra.put(name, value);
    }

    @JsonAnyGetter
    Map<String, Object> extra() {
      return extra;
    }
  }

  static final class Order extends Open {
    public String id;
    public Customer customer;
    public String region;
    public String status;
    public List<Item> items;
    public long created;
    public long total;
  }

  static final class Customer extends Open {
    public long id;
    public String email;
  }

  static final class Item extends Open {
    public String sku;
    public long qty;
    public long cents;
  }

  private BindingRewrite() {}

  static byte[] apply(byte[] value) {
    Order order = READER.readValue(value);
    order.total = 0;
    for (Item item : order.items) {
      order.total += item.qty * item.cents;
    }
    order.customer.email = RewriteForm.mask(order.customer.email);
    return WRITER.writeValueAsBytes(order);
  }
}
