"""JSON as its standard has it: UTF-8, with no NaN or Infinity."""

import json
from typing import Any, NoReturn


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is not JSON")


_decode = json.JSONDecoder(parse_constant=_refuse).decode
_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode


def parse(value: bytes) -> Any:
    return _decode(value.decode())


def write(value: object) -> bytes:
    return _encode(value).encode()
