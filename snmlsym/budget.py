"""A time limit on a block of code, in any thread, with no signal and no process."""

import ctypes
import gc
import sys
import threading
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from functools import partial
from numbers import Real
from types import FrameType
from typing import Any

from snmlsym.errors import InputError

_RETRY = 0.005  # seconds until the next look at a thread that must not be interrupted just now
_REPEAT = 0.2  # seconds for `finally` blocks to run, before the exception counts as swallowed
# An exception here would leave an import or the handling of state half done, or be printed and then ignored.
_DELICATE_MODULES = (__name__, "importlib._bootstrap", "_frozen_importlib", "weakref", "_weakrefset")
_DELICATE_METHODS = ("__enter__", "__exit__", "__del__")
_COLLECTION = threading.Lock()


class OutOfTime(BaseException):
    """Raised inside a `budget` block. It is no Exception, so that `except Exception` lets it pass."""


class budget:
    """Leave the block once `seconds` have passed; None means never. `expired` says whether it was interrupted.

    An import or a single C call is allowed to finish first. Use it in a `with` statement, not through ExitStack.

    >>> with budget(0.01) as limit:
    ...     while True:
    ...         pass
    >>> limit.expired
    True
    """

    def __init__(self, seconds: float | None) -> None:
        if seconds is not None and (isinstance(seconds, bool) or not isinstance(seconds, Real) or not seconds >= 0):
            raise InputError(f"The timeout must be a number of seconds, 0 or more, or None; got {seconds!r}.")
        self._seconds = None if seconds is None or seconds >= threading.TIMEOUT_MAX else float(seconds)
        self.expired = False
        self._ended = False
        self._wake = threading.Event()
        # A class of its own tells this block's timeout from that of an enclosing block.
        self._alarm: type[OutOfTime] = type("OutOfTime", (OutOfTime,), {})

    def __enter__(self) -> "budget":
        if self._ended:
            raise InputError("A budget serves one block. Make a new one.")
        outside = _delicate_frames(sys._getframe(1))
        self._watchdog = threading.Thread(target=self._watch, args=(threading.get_ident(), outside), daemon=True)
        try:
            if self._seconds is not None:
                self._watchdog.start()
        except BaseException:  # Ctrl-C: no __exit__ will follow
            self._wake.set()
            raise
        return self

    @property
    def __exit__(self) -> Callable[..., Any]:
        # An alarm on its way would land on the first instruction of a Python method, where no `try` can catch it.
        # A generator resumes inside its `try`. `max` is a C function that sends it False and then the arguments of
        # __exit__, and returns the one with the highest answer: the exception's type if it is ours, otherwise False.
        leaving = self._leaving()
        next(leaving)
        return partial(max, False, key=leaving.send)

    def _leaving(self) -> Generator[int, object, None]:
        try:
            yield 0
        except self._alarm:
            pass
        finally:
            self._ended = True
            self._wake.set()
        if self._seconds is not None:
            self._watchdog.join()
        kind = yield 1
        yield 2 if kind is self._alarm else 0
        while True:
            yield 0

    def _watch(self, thread: int, outside: set[FrameType]) -> None:
        fire = partial(
            ctypes.pythonapi.PyThreadState_SetAsyncExc, ctypes.c_ulong(thread), ctypes.py_object(self._alarm)
        )
        delay = self._seconds
        while not self._wake.wait(delay) and not self._ended:
            delay = _RETRY
            with _without_collection():
                if (frame := sys._current_frames().get(thread)) is None:
                    return
                position = frame.f_lasti
                safe = _delicate_frames(frame) <= outside and sys._current_frames().get(thread) is frame
                # The thread may have run on meanwhile. From here to the shot it cannot, as there is no call or loop.
                if safe and frame.f_lasti == position and not self._ended:
                    self.expired, delay = True, _REPEAT
                    fire()


@contextmanager
def _without_collection() -> Iterator[None]:
    """Python 3.11 may collect garbage, and switch threads, halfway through making another thread's frame: a crash."""
    with _COLLECTION:
        was_enabled = gc.isenabled()
        gc.disable()
        try:
            yield
        finally:
            if was_enabled:
                gc.enable()


def _delicate_frames(frame: FrameType | None) -> set[FrameType]:
    """The calls on a stack that must not be interrupted."""
    frames = set()
    while frame is not None:
        if frame.f_globals.get("__name__") in _DELICATE_MODULES or frame.f_code.co_name in _DELICATE_METHODS:
            frames.add(frame)
        frame = frame.f_back
    return frames
