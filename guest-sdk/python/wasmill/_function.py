"""What a module's function may take and return."""

from collections.abc import Callable, Mapping
from inspect import signature
from operator import itemgetter
from typing import Any, get_type_hints

from wasmill import _json, _settings
from wasmill._output import Emitted, Output
from wasmill._record import Input, Record

type Function = Callable[..., bool | None]
type Step = Callable[[Input, int, Output], None]

# The places of a function's arguments among all that it could be given.
_VALUE, _RECORD, _OUTPUT, _SETTINGS = range(4)

registered: list[Function] = []


def transform[F: Function](function: F) -> F:
    """Makes this function the module's transform."""
    registered.append(function)
    return function


def deserializer[F: Function](function: F) -> F:
    """Makes this function the module's deserializer."""
    # `wasmill build` tells the kinds apart by the decorator's name.
    return transform(function)


def _place(hint: object) -> int:
    if isinstance(hint, type) and issubclass(hint, _settings.Settings):
        return _SETTINGS
    return _RECORD if hint is Record else _OUTPUT if hint is Output else _VALUE


def _reader(hint: object) -> Callable[[bytes], Any]:
    if hint in (bytes, bytes | None):
        return bytes
    if hint in (str, str | None):
        return bytes.decode
    is_json = hint in (Any, object, list, int, float, bool)
    if isinstance(hint, type) and not (is_json or issubclass(hint, dict)):
        raise TypeError(
            f"the value cannot be given as a {hint.__name__}: take it as a dict, a TypedDict, a "
            "list, a str or bytes"
        )
    return _json.parse


class Plan:
    """How to call a function, worked out from its annotations when the module is built."""

    def __init__(self, function: Function) -> None:
        annotations = get_type_hints(function)
        hints = [annotations.get(name) for name in signature(function).parameters]
        self._function = function
        self._places = [_place(hint) for hint in hints]
        self._hints = dict(zip(self._places, hints, strict=True))
        if len(self._hints) < len(hints) or not hints:
            raise TypeError(
                f"{function.__name__} must take the value, a Record, an Output or Settings, each "
                "at most once; annotate its parameters, as in `out: Output`"
            )
        self._read = _reader(self._hints.get(_VALUE))

    def bind(self, texts: Mapping[str, str]) -> Step:
        function, hints, places = self._function, self._hints, self._places
        settings = _settings.parse(hints[_SETTINGS], texts) if _SETTINGS in hints else None
        takes_value, takes_record = _VALUE in hints, _RECORD in hints
        read = self._read
        # With one index, itemgetter would not give a tuple.
        pick = itemgetter(*places) if places[1:] else itemgetter(slice(places[0], places[0] + 1))

        def step(batch: Input, index: int, out: Output) -> None:
            value = batch.values[index]
            if takes_value:
                if value is None:
                    out.keep()
                    return
                value = read(value)
            record = Record(batch, index) if takes_record else None
            verdict: object = function(*pick((value, record, out, settings)))
            if verdict is True:
                out.keep()
            elif not (verdict is None or verdict is False or isinstance(verdict, Emitted)):
                raise TypeError(
                    f"{function.__name__} returned a {type(verdict).__name__}: return nothing or a "
                    "bool, and give new values to the Output"
                )

        return step
