//! Adds each order's total and masks its customer's address.

use wasmill_sdk::{prelude::*, serde_json::Value};

#[transform]
fn clean(mut order: Value, out: &mut Output) -> Result {
    let mut total = 0;
    for item in order["items"].as_array().context("no items")? {
        total +=
            item["qty"].as_i64().context("no qty")? * item["cents"].as_i64().context("no cents")?;
    }
    let email = order["customer"]["email"].as_str().context("no email")?;
    let (name, domain) = email.rsplit_once('@').context("the address has no @")?;
    order["customer"]["email"] = format!("{name:.1}***@{domain}").into();
    order["total"] = total.into();
    out.json(&order)?;
    Ok(())
}
