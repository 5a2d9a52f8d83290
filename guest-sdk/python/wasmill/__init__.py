"""Write a wasmill module as a function of one record.

    from wasmill import Output, transform

    @transform
    def rekey(order: dict[str, str], out: Output) -> None:
        out.keep().key(order["id"])

The annotations of the function's parameters, in any order, say what it is given:

    bytes, str               the value as it is
    Record                   key, value, headers and place
    Output                   where outputs go
    a subclass of Settings   the settings, parsed once
    dict, a TypedDict, Any   the value, parsed from JSON

A function that takes the value never sees a tombstone, which passes on untouched.
It returns nothing, or a bool that says whether to keep the record.
An exception rejects that record alone, and none of its outputs is written.
"""

from wasmill import schemas
from wasmill._function import deserializer, transform
from wasmill._output import Emitted, Output
from wasmill._record import Header, Record, Route, TimestampType
from wasmill._settings import Settings

__all__ = [
    "Emitted",
    "Header",
    "Output",
    "Record",
    "Route",
    "Settings",
    "TimestampType",
    "deserializer",
    "schemas",
    "transform",
]
