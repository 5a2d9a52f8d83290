//! Keeps the orders of one region.

use std::borrow::Cow;

use wasmill_sdk::prelude::*;

#[data]
struct Order<'a> {
    #[serde(borrow)]
    region: Cow<'a, str>,
}

#[transform]
fn filter(order: Order) -> bool {
    order.region == "eu"
}
