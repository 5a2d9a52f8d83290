"""The component's exports. Importing this file, at build time, imports the user's `main`."""

import gc
import logging
import sys
import traceback
from importlib import import_module

from componentize_py_types import Err
from wit_world.imports import host, log
from wit_world.imports.types import Batch, Outcome

from wasmill import _function, _snapshot
from wasmill._columns import Columns
from wasmill._output import Output
from wasmill._record import Input

# A call returns early once it has made this much, so that a module that multiplies its input
# stays far below the limits on memory and output.
_OUTCOME_BYTES = 4 << 20

_LEVELS = {
    logging.DEBUG: log.Level.DEBUG,
    logging.INFO: log.Level.INFO,
    logging.WARNING: log.Level.WARN,
    logging.ERROR: log.Level.ERROR,
}


def _text(text: str) -> str:
    """The host takes only valid Unicode, and a str can hold lone surrogates."""
    return text.encode(errors="backslashreplace").decode()


def _stack_trace(error: BaseException) -> str:
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [frame for frame in report.stack if "/wasmill/_" not in frame.filename]
    return _text(_snapshot.without_mounts("".join(report.format())))


class _HostLog(logging.Handler):
    """Sends the logging module's messages to the host, with the record that they are about."""

    columns: Columns | None = None

    def emit(self, record: logging.LogRecord) -> None:
        level = max((known for known in _LEVELS if known <= record.levelno), default=logging.DEBUG)
        source = self.columns.source if self.columns else None
        log.write(_LEVELS[level], source, _text(self.format(record)))


import_module("main")
if len(_function.registered) != 1:
    raise RuntimeError("exactly one function must have @transform or @deserializer")
_plan = _function.Plan(_function.registered[0])
_log = _HostLog()
_snapshot.preload()
# What was imported lives for ever, so the collector need not look at it again.
gc.freeze()


class Transform:
    # componentize-py makes a new instance of this class for each call.
    step: _function.Step

    def init(self, settings: list[tuple[str, str]]) -> None:
        enabled = (number for number, level in _LEVELS.items() if log.enabled(level))
        logging.basicConfig(
            level=min(enabled, default=logging.CRITICAL),
            format="%(message)s",
            handlers=[_log],
            force=True,
        )
        try:
            Transform.step = _plan.bind(dict(settings))
        except Exception as error:
            raise Err(_text(f"settings: {error}")) from error

    def apply(self, batch: Batch) -> Outcome:
        records, step = Input(batch), Transform.step
        columns = _log.columns = Columns(records)
        out = Output(columns)
        index, checked, count = 0, 0, len(batch.offsets)
        while index < count and columns.size < _OUTCOME_BYTES:
            if index == checked:
                checked += host.checkpoint(index)
                if index == checked:
                    break
            columns.source = index
            try:
                step(records, index, out)
            except (Exception, SystemExit) as error:  # noqa: BLE001
                columns.reject(_text(f"{type(error).__name__}: {error}"), _stack_trace(error))
            index += 1
        _log.columns = None
        sys.stdout.flush()
        return columns.finish(index)


Deserializer = Transform
