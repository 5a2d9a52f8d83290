"""Adds each order's total and masks its customer's address."""

from typing import Any

from wasmill import Output, transform


@transform
def clean(order: dict[str, Any], out: Output) -> None:
    name, at, domain = order["customer"]["email"].rpartition("@")
    if not at:
        raise ValueError("the address has no @")
    order["customer"]["email"] = f"{name[:1]}***@{domain}"
    order["total"] = sum(item["qty"] * item["cents"] for item in order["items"])
    out.json(order)
