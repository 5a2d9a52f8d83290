//! Sums up each order, and keeps the large ones, keyed by id.

use wasmill_sdk::prelude::*;

#[settings]
struct Settings {
    min_total: i64,
}

#[data]
struct Order {
    id: String,
    items: Vec<Item>,
}

#[data]
struct Item {
    qty: i64,
    cents: i64,
}

#[data]
struct Summary<'a> {
    id: &'a str,
    total: i64,
}

#[transform]
fn summarize(order: Order, out: &mut Output, settings: &Settings) -> Result {
    let total = order.items.iter().map(|item| item.qty * item.cents).sum();
    if total >= settings.min_total {
        out.json(&Summary { id: &order.id, total })?.key(order.id.as_str());
    }
    Ok(())
}
