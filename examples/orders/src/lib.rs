//! Adds each order's total and masks its customer's address.

use wasmill_sdk::prelude::*;

#[transform]
fn clean(order: Json, out: &mut Output) -> Result {
    let email = order.get("customer").get("email");
    let address = email.str()?;
    let (name, domain) = address.rsplit_once('@').context("the customer's address has no @")?;
    let initial = &name[..name.ceil_char_boundary(1)];
    email.set(concat([initial, "***@", domain]))?;

    let mut total: i64 = 0;
    for item in order.get("items").items()? {
        let cents = item.get("qty").i64()?.checked_mul(item.get("cents").i64()?);
        total = cents.and_then(|cents| total.checked_add(cents)).context("the total overflows")?;
    }
    order.get("total").set(total)?;

    out.json(order)?;
    Ok(())
}
