"""Where a module's function puts its outputs."""

from collections.abc import Buffer
from operator import index as integer
from typing import Self

from wasmill import _json
from wasmill._columns import Columns
from wasmill._record import Header


def _bytes(data: str | Buffer) -> bytes:
    # Through a memoryview, because bytes(5) would quietly be five zeros.
    return data.encode() if isinstance(data, str) else memoryview(data).tobytes()


def _nullable(data: str | Buffer | None) -> bytes | None:
    return None if data is None else _bytes(data)


class Emitted:
    """An output whose other parts can still be changed."""

    __slots__ = ("_columns", "_index")

    def __init__(self, columns: Columns, index: int) -> None:
        self._columns = columns
        self._index = index

    def key(self, key: str | Buffer | None) -> Self:
        """Sets the key, and with it the partition that the host picks."""
        self._columns.set(self._columns.keys, self._index, _nullable(key))
        return self

    def header(self, name: str | Buffer, value: str | Buffer | None) -> Self:
        """Sets a header, in place of all that have its name."""
        return self.remove_header(name).append_header(name, value)

    def append_header(self, name: str | Buffer, value: str | Buffer | None) -> Self:
        """Adds a header at the end, even if one has its name."""
        self._columns.append_header(self._index, Header(_bytes(name), _nullable(value)))
        return self

    def remove_header(self, name: str | Buffer) -> Self:
        """Removes every header with this name."""
        self._columns.remove_header(self._index, _bytes(name))
        return self

    def timestamp(self, timestamp: int) -> Self:
        """Sets the timestamp, in epoch milliseconds."""
        if not -(1 << 63) <= integer(timestamp) < 1 << 63:
            raise ValueError(f"the timestamp {timestamp} does not fit in 64 bits")
        self._columns.timestamps[self._index] = integer(timestamp)
        return self

    def route(self, name: str) -> Self:
        """Sends the output to one of the pipeline's routes; "" is the sink."""
        for number, route in enumerate(self._columns.input.routes):
            if route.name == name:
                self._columns.routes[self._index] = number
                return self
        raise LookupError(f'there is no route named "{name}": add it to `routes` under [sink]')

    def partition(self, partition: int | None) -> Self:
        """Picks the output partition; None gives the choice back to the host."""
        if partition is not None and not 0 <= integer(partition) < 1 << 31:
            raise ValueError(f"a partition cannot be {partition}")
        self._columns.partitions[self._index] = -1 if partition is None else integer(partition)
        return self


class Output:
    """Takes any number of outputs for one record; with none, the record is dropped.

    Each output has its source's key, headers, timestamp and route until Emitted changes them.
    """

    __slots__ = ("_columns",)

    def __init__(self, columns: Columns) -> None:
        self._columns = columns

    def keep(self) -> Emitted:
        """Emits the record with the value it came with."""
        return Emitted(self._columns, self._columns.add())

    def value(self, value: str | Buffer | None) -> Emitted:
        """Emits this value; None makes a tombstone."""
        return self._emit(_nullable(value))

    def json(self, value: object) -> Emitted:
        """Emits this value as JSON."""
        return self._emit(_json.write(value))

    def _emit(self, value: bytes | None) -> Emitted:
        columns = self._columns
        index = columns.add()
        columns.set(columns.values, index, value)
        return Emitted(columns, index)
