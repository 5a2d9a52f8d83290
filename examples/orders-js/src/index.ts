// Adds each order's total and masks its customer's address.

import { json } from "wasmill";

interface Order {
  customer: { email: string };
  items: { qty: number; cents: number }[];
  total?: number;
}

export const transform = json<Order>((order, out) => {
  const { email } = order.customer;
  const at = email.lastIndexOf("@");
  if (at < 0) throw new Error("the address has no @");
  const [initial = ""] = email.slice(0, at);
  order.customer.email = `${initial}***${email.slice(at)}`;
  order.total = order.items.reduce((sum, item) => sum + item.qty * item.cents, 0);
  out.json(order);
});
