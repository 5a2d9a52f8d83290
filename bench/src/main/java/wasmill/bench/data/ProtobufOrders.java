package wasmill.bench.data;

import com.google.protobuf.DescriptorProtos.FileDescriptorProto;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.DescriptorValidationException;
import com.google.protobuf.Descriptors.FileDescriptor;
import com.google.protobuf.DynamicMessage;
import com.google.protobuf.TextFormat;
import java.nio.ByteBuffer;

/** Writes orders with Java's Protobuf library, in the schema registry's framing. */
public final class ProtobufOrders {
  public static final int SCHEMA_ID = 8;

  /** The magic byte, the schema's id, and the index of its first message. */
  public static final int FRAME_BYTES = 6;

  public static final String SCHEMA =
      """
      syntax = "proto2";
      message Order {
        optional string id = 1;
        optional Customer customer = 2;
        optional string region = 3;
        optional string status = 4;
        repeated Item items = 5;
        optional int64 created = 6;
      }
      message Customer { optional int32 id = 1; optional string email = 2; }
      message Item { optional string sku = 1; optional int32 qty = 2; optional int32 cents = 3; }
      """;

  /** The same, since Java's library cannot read a schema's text. */
  public static final Descriptor ORDER =
      firstMessage(
          """
          message_type {
            name: "Order"
            field { name: "id" number: 1 type: TYPE_STRING }
            field { name: "customer" number: 2 type_name: "Customer" }
            field { name: "region" number: 3 type: TYPE_STRING }
            field { name: "status" number: 4 type: TYPE_STRING }
            field { name: "items" number: 5 type_name: "Item" label: LABEL_REPEATED }
            field { name: "created" number: 6 type: TYPE_INT64 }
          }
          message_type {
            name: "Customer"
            field { name: "id" number: 1 type: TYPE_INT32 }
            field { name: "email" number: 2 type: TYPE_STRING }
          }
          message_type {
            name: "Item"
            field { name: "sku" number: 1 type: TYPE_STRING }
            field { name: "qty" number: 2 type: TYPE_INT32 }
            field { name: "cents" number: 3 type: TYPE_INT32 }
          }
          """);

  private ProtobufOrders() {}

  static byte[] encode(Order order) {
    var customer = message("Customer", order.customer(), order.email());
    var items = order.items().stream().map(i -> message("Item", i.sku(), i.qty(), i.cents()));
    byte[] payload =
        message(
                "Order",
                order.id(),
                customer,
                order.region(),
                order.status(),
                items.toList(),
                order.created())
            .toByteArray();
    var framed = ByteBuffer.allocate(FRAME_BYTES + payload.length);
    return framed.put((byte) 0).putInt(SCHEMA_ID).put((byte) 0).put(payload).array();
  }

  private static DynamicMessage message(String name, Object... fields) {
    Descriptor type = ORDER.getFile().findMessageTypeByName(name);
    var message = DynamicMessage.newBuilder(type);
    for (int i = 0; i < fields.length; i++) {
      message.setField(type.findFieldByNumber(i + 1), fields[i]);
    }
    return message.build();
  }

  private static Descriptor firstMessage(String file) {
    try {
      var parsed = TextFormat.parse(file, FileDescriptorProto.class);
      return FileDescriptor.buildFrom(parsed, new FileDescriptor[0]).getMessageTypes().getFirst();
    } catch (TextFormat.ParseException | DescriptorValidationException e) {
      throw new IllegalStateException(e);
    }
  }
}
