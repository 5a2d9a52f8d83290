"""A running module has no files, so whatever Python would read later is read at build time."""

import linecache
import re
import sys
from importlib import import_module

# The standard library imports these only once it needs them.
_LAZY_IMPORTS = (
    "_strptime",
    "ast",
    "encodings.ascii",
    "encodings.cp1252",
    "encodings.idna",
    "encodings.latin_1",
    "encodings.unicode_escape",
    "encodings.utf_16",
    "encodings.utf_16_be",
    "encodings.utf_16_le",
    "encodings.utf_32",
    "encodings.utf_32_be",
    "encodings.utf_32_le",
    "encodings.utf_8_sig",
    "_suggestions",
    "unicodedata",
    "warnings",
)

# componentize-py mounts the project at /0, and the SDK and packages at the next numbers.
_PROJECT = "/0/"
_MOUNT = re.compile(r'File "/\d+/')


def preload() -> None:
    for name in _LAZY_IMPORTS:
        import_module(name)
    for module in list(sys.modules.values()):
        path = getattr(module, "__file__", None) or ""
        if path.startswith(_PROJECT):
            # With no modification time, linecache keeps the lines for stack traces.
            linecache.cache[path] = (0, None, linecache.getlines(path), path)


def without_mounts(stack_trace: str) -> str:
    return _MOUNT.sub('File "', stack_trace)
