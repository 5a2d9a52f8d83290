"""Sums up each order, and keeps the large ones, keyed by id."""

from typing import Any

from wasmill import Output, Settings, transform


class Limits(Settings):
    min_total: int


@transform
def summarize(order: dict[str, Any], out: Output, limits: Limits) -> None:
    total = sum(item["qty"] * item["cents"] for item in order["items"])
    if total >= limits.min_total:
        out.json({"id": order["id"], "total": total}).key(order["id"])
