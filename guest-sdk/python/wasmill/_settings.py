"""Reads typed settings from the host's strings: a string is itself, and all else is JSON."""

import dataclasses
from collections.abc import Mapping
from enum import Enum
from typing import Any, Literal, Union, dataclass_transform, get_args, get_origin, get_type_hints

from wasmill import _json


@dataclass_transform(kw_only_default=True)
class Settings:
    """A subclass is a dataclass whose fields are the module's settings.

    A field with no default is required. An exception in `__post_init__` stops the pipeline and
    blames no record.
    """

    def __init_subclass__(cls) -> None:
        dataclasses.dataclass(cls, kw_only=True)


def parse(cls: Any, texts: Mapping[str, str]) -> object:
    hints = get_type_hints(cls)
    values = {}
    for field in dataclasses.fields(cls):
        if field.init and field.name in texts:
            try:
                values[field.name] = _read(hints[field.name], texts[field.name])
            except (TypeError, ValueError, ArithmeticError) as error:
                raise ValueError(f"`{field.name}`: {error}") from error
        elif field.init and field.default is field.default_factory is dataclasses.MISSING:
            raise ValueError(f"`{field.name}` is missing")
    return cls(**values)


def _read(hint: Any, text: str) -> object:
    origin, arguments = get_origin(hint) or hint, get_args(hint)
    if origin is Union:
        return _read(next(option for option in arguments if option is not type(None)), text)
    if origin is Literal:
        choices = {str(choice): choice for choice in arguments}
        if text not in choices:
            raise ValueError(f"expected one of {', '.join(choices)}, not {text!r}")
        return choices[text]
    if origin in (bool, int, float, list, dict, set, frozenset, tuple):
        return _read_json(origin, text)
    if origin is bytes:
        return text.encode()
    if isinstance(origin, type) and issubclass(origin, dict):
        return _read_json(dict, text)
    if isinstance(origin, type) and issubclass(origin, Enum) and text in origin.__members__:
        return origin[text]
    return text if origin is Any else origin(text)


def _read_json(wanted: type, text: str) -> object:
    try:
        value = _json.parse(text.encode())
    except ValueError:
        value = text
    converts_from: dict[type, type] = {float: int, set: list, frozenset: list, tuple: list}
    if type(value) not in (wanted, converts_from.get(wanted)):
        raise ValueError(f"expected {wanted.__name__}, not {text!r}")
    return wanted(value)
