"""One input record, read from the batch's columns on demand."""

from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from wit_world.imports import host
from wit_world.imports.host import Route
from wit_world.imports.types import Batch, Column, TimestampType

from wasmill import _json

__all__ = ["Header", "Input", "Record", "Route", "TimestampType"]


class Header(NamedTuple):
    name: bytes
    value: bytes | None


def _entries(column: Column) -> list[bytes | None]:
    data, end = column.bytes, 0
    return [None if size < 0 else data[end : (end := end + size)] for size in column.lengths]


class Input:
    """A batch, each of whose columns is split once a record asks for it."""

    def __init__(self, batch: Batch) -> None:
        self.batch = batch
        self.values = _entries(batch.values)

    @cached_property
    def keys(self) -> list[bytes | None]:
        return _entries(self.batch.keys)

    @cached_property
    def headers(self) -> list[tuple[Header, ...]]:
        columns = self.batch.headers
        names = (name or b"" for name in _entries(columns.names))
        headers = map(Header, names, _entries(columns.values), strict=True)
        return [tuple(islice(headers, count)) for count in columns.counts]

    @cached_property
    def routes(self) -> list[Route]:
        return [
            Route(route.name, route.topic and route.topic.replace("{topic}", self.batch.topic))
            for route in host.routes()
        ]


class Record:
    """A Kafka record, or what an earlier module made of one."""

    __slots__ = ("_index", "_input")

    def __init__(self, batch: Input, index: int) -> None:
        self._input = batch
        self._index = index

    @property
    def key(self) -> bytes | None:
        """None is null, which is not the same as empty."""
        return self._input.keys[self._index]

    @property
    def value(self) -> bytes | None:
        """None is a tombstone."""
        return self._input.values[self._index]

    def json(self) -> Any:
        """The value, parsed; None for a tombstone."""
        value = self.value
        return None if value is None else _json.parse(value)

    @property
    def headers(self) -> tuple[Header, ...]:
        """Every header, in order and with duplicates."""
        return self._input.headers[self._index]

    def header(self, name: str) -> bytes | None:
        """The value of the last header with this name."""
        return dict(self.headers).get(name.encode())

    @property
    def timestamp(self) -> int | None:
        """Epoch milliseconds."""
        timestamp = self._input.batch.timestamps[self._index]
        return None if timestamp == -1 else timestamp

    @property
    def timestamp_type(self) -> TimestampType:
        """Whether the producer or the broker set the timestamp."""
        return self._input.batch.timestamp_type

    @property
    def topic(self) -> str:
        """The source topic."""
        return self._input.batch.topic

    @property
    def partition(self) -> int:
        """The source partition."""
        return self._input.batch.partition

    @property
    def offset(self) -> int:
        """The source offset, which repeats after an earlier module split a record."""
        return self._input.batch.offsets[self._index]

    @property
    def route(self) -> Route:
        """Where the record is bound so far."""
        return self._input.routes[self._input.batch.routes[self._index]]
