"""Open and close descriptors so that none leaks, and none takes a standard stream's place."""

import os
import signal
import threading
from collections.abc import Callable
from contextlib import ExitStack
from types import FrameType
from typing import TypeVar

Result = TypeVar("Result")

_STANDARD_STREAMS = 3
_SIGNALS: tuple[int, ...] = tuple(signal.valid_signals())


def uninterrupted(work: Callable[[], Result]) -> Result:
    """Return `work()`. Signal handlers, which may raise between any two lines, run after it.

    Blocking the signals would not do: another thread would take them, and Python would still run
    the handlers here.
    """
    if threading.current_thread() is not threading.main_thread():
        return work()
    handlers = {number: each for number in _SIGNALS if callable(each := signal.getsignal(number))}
    with ExitStack() as afterwards:
        working = False

        def put_off(number: int, frame: FrameType | None) -> None:
            if working:
                afterwards.callback(handlers[number], number, frame)
            else:
                handlers[number](number, frame)

        try:
            working = True
            for number in handlers:
                signal.signal(number, put_off)
            return work()
        finally:
            working = False
            for number, handler in handlers.items():
                signal.signal(number, handler)


def opening(work: Callable[[], Result]) -> Result:
    """Return `work()`, uninterrupted, and with the number of any closed standard stream taken.

    If the window had that number, whatever the program printed would be written into it.
    """

    def with_numbers_taken() -> Result:
        with ExitStack() as placeholders:
            for _ in range(_STANDARD_STREAMS):
                placeholders.callback(os.close, os.open("/", os.O_PATH))
            return work()

    return uninterrupted(with_numbers_taken)
