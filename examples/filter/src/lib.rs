//! Keeps the orders of one region.

use wasmill_sdk::prelude::*;

#[transform]
fn filter(order: Peek) -> Result<bool> {
    Ok(order.get("region")? == "eu")
}
