"""Shows how far a long call has come."""

from __future__ import annotations

import ctypes
import sys
import time
from contextlib import contextmanager
from typing import Callable, Generator, Iterator

from . import _c

Report = Callable[[float], object]

_QUIET_SECONDS = 1.0
_SECONDS_BETWEEN = 0.25


class _Line:
    """A line on standard error, which shows once a call has proved long."""

    def __init__(self) -> None:
        self._next = time.monotonic() + _QUIET_SECONDS
        self._text = ""

    def __call__(self, done: float) -> None:
        if time.monotonic() >= self._next:
            self._next = time.monotonic() + _SECONDS_BETWEEN
            self._text = f"shadowvol: {done:.0%}"
            print("\r" + self._text, end="", file=sys.stderr, flush=True)

    def clear(self) -> None:
        if self._text:
            print("\r" + " " * len(self._text), end="\r", file=sys.stderr, flush=True)


def _is_watched() -> bool:
    """Whether standard error is a terminal or a notebook."""
    return sys.stderr is not None and (sys.stderr.isatty() or "ipykernel" in sys.modules)


def _relay(report: Report, errors: list[BaseException]) -> Generator[bool, float, None]:
    """Passes on what it is sent, and yields whether to go on.

    ctypes drops an exception that leaves a callback, and Ctrl-C's can be raised on a function's
    very first instruction. A generator resumes inside its `try`.
    """
    try:
        while True:
            report((yield True))
    except GeneratorExit:
        raise
    except BaseException as error:
        errors.append(error)
    yield False


@contextmanager
def reporting(query: _c.Object, progress: Report | bool | None) -> Iterator[None]:
    """Has the calls of a locked sv_sun_query report, and raises what a report raised."""
    if progress is False or (progress is None and not _is_watched()):
        yield
        return
    line = _Line()
    errors: list[BaseException] = []
    report: Report = line
    if progress is not None and not isinstance(progress, bool):
        report = progress
    relay = _relay(report, errors)
    next(relay)
    # The context is the generator, so C calls its send() with no function of ours in between.
    callback = ctypes.CFUNCTYPE(ctypes.c_bool, ctypes.py_object, ctypes.c_double)(type(relay).send)
    try:
        _c.call("sun_query_on_progress", query.handle, callback, ctypes.py_object(relay))
        yield
    except RuntimeError:
        if errors:
            raise errors.pop() from None
        raise
    finally:
        _c.call("sun_query_on_progress", query.handle, None, None)
        line.clear()
