// Sums up each order, and keeps the large ones, keyed by id.

import { json } from "wasmill";

/** @typedef {{ id: string, items: { qty: number, cents: number }[] }} Order */

let minTotal = 0;

/** @param {import("wasmill").Settings} settings */
export function init(settings) {
  minTotal = settings.number("min_total");
}

export const transform = json((/** @type {Order} */ order, out) => {
  const total = order.items.reduce((sum, item) => sum + item.qty * item.cents, 0);
  if (total >= minTotal) out.json({ id: order.id, total }).key(order.id);
});
