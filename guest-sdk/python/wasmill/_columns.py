"""Gathers a batch's outputs and rejections into an outcome."""

from collections.abc import Callable

from wit_world.imports.types import Column, Headers, Outcome, Rejection

from wasmill._record import Header, Input

_NULL = -1
_UNCHANGED = -2
# About what the host spends on an output, a header or a rejection, apart from its bytes.
_ENTRY_BYTES = 32


def _size(header: Header) -> int:
    return _ENTRY_BYTES + len(header.name) + len(header.value or b"")


def _column(entries: list[bytes | None]) -> Column:
    lengths = [_NULL if entry is None else len(entry) for entry in entries]
    return Column(lengths, b"".join(filter(None, entries)))


class Columns:
    """Each dict holds, by output index, only what differs from the output's source."""

    def __init__(self, batch: Input) -> None:
        self.input = batch
        # The input that is being worked on.
        self.source = 0
        # Leaves out what a source's first output takes over, which is no larger than the input.
        self.size = 0
        self.sources: list[int] = []
        self.keys: dict[int, bytes | None] = {}
        self.values: dict[int, bytes | None] = {}
        self.headers: dict[int, list[Header]] = {}
        self.timestamps: dict[int, int] = {}
        self.routes: dict[int, int] = {}
        self.partitions: dict[int, int] = {}
        self.rejections: list[Rejection] = []

    def add(self) -> int:
        """Adds an output and returns its index."""
        sources, source = self.sources, self.source
        if sources and sources[-1] == source:
            key, value = self.input.keys[source], self.input.values[source]
            self.size += _ENTRY_BYTES + len(key or b"") + len(value or b"")
            self.size += sum(map(_size, self.input.headers[source]))
        sources.append(source)
        return len(sources) - 1

    def set(self, column: dict[int, bytes | None], index: int, entry: bytes | None) -> None:
        column[index] = entry
        if entry:
            self.size += len(entry)

    def append_header(self, index: int, header: Header) -> None:
        self._own_headers(index).append(header)
        self.size += _size(header)

    def remove_header(self, index: int, name: bytes) -> None:
        headers = self.headers.get(index, self.input.headers[self.sources[index]])
        kept = [header for header in headers if header.name != name]
        if len(kept) < len(headers):
            self._own_headers(index)[:] = kept

    def _own_headers(self, index: int) -> list[Header]:
        if index not in self.headers:
            self.headers[index] = list(self.input.headers[self.sources[index]])
            self.size += sum(map(_size, self.headers[index]))
        return self.headers[index]

    def reject(self, message: str, stack_trace: str) -> None:
        """Takes back the outputs of the input that is being worked on."""
        numbers = self.timestamps, self.routes, self.partitions
        while self.sources and self.sources[-1] == self.source:
            self.sources.pop()
            for changes in (self.keys, self.values, self.headers, *numbers):
                changes.pop(len(self.sources), None)
        self.size += _ENTRY_BYTES + len(message) + len(stack_trace)
        self.rejections.append(Rejection(self.source, message, stack_trace))

    def finish(self, consumed: int) -> Outcome:
        batch = self.input.batch
        return Outcome(
            consumed=consumed,
            sources=self.sources,
            timestamps=self._numbers(self.timestamps, batch.timestamps.__getitem__),
            keys=self._bytes(self.keys),
            values=self._bytes(self.values),
            headers=self._headers(),
            routes=self._numbers(self.routes, batch.routes.__getitem__),
            partitions=self._numbers(self.partitions, lambda _: _UNCHANGED),
            rejections=self.rejections,
        )

    def _numbers(self, changes: dict[int, int], of: Callable[[int], int]) -> list[int] | None:
        if not changes:
            return None
        return [changes.get(index, of(source)) for index, source in enumerate(self.sources)]

    def _spread(self, indexes: list[int], lengths: list[int]) -> list[int]:
        if len(lengths) == len(self.sources):
            return lengths
        changes = dict(zip(indexes, lengths, strict=True))
        return [changes.get(index, _UNCHANGED) for index in range(len(self.sources))]

    def _bytes(self, changes: dict[int, bytes | None]) -> Column | None:
        if not changes:
            return None
        indexes = sorted(changes)
        column = _column([changes[index] for index in indexes])
        return Column(self._spread(indexes, column.lengths), column.bytes)

    def _headers(self) -> Headers | None:
        if not self.headers:
            return None
        indexes = sorted(self.headers)
        headers = [header for index in indexes for header in self.headers[index]]
        return Headers(
            self._spread(indexes, [len(self.headers[index]) for index in indexes]),
            _column([header.name for header in headers]),
            _column([header.value for header in headers]),
        )
