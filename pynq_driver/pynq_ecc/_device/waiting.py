"""Polling with a deadline."""

import os
import time
from collections.abc import Callable

from .._spec.backends import SPIN_MICROSECONDS
from .._spec.locks import LEASE_MILLISECONDS

_SPIN_SECONDS = SPIN_MICROSECONDS / 1e6
_LONGEST_NAP = 1e-3

# Given the seconds waited so far, it sleeps until there is news, or returns False if it cannot.
Sleep = Callable[[float], bool]


class Patience:
    """A time-out that does not run on while this process is stopped."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self.waited = 0.0
        self._last = time.monotonic()

    def left(self) -> float:
        """Return the seconds that remain. A longer gap than a lease counts as one."""
        now = time.monotonic()
        self.waited += min(now - self._last, LEASE_MILLISECONDS / 1000)
        self._last = now
        return max(0.0, self.seconds - self.waited)


def wait_with(
    patience: Patience, condition: Callable[[], bool], sleep: Sleep | None = None
) -> bool:
    """Poll until the condition holds, and say whether it did in time."""
    while True:
        left = patience.left()  # first, so that a suspended caller looks once more
        if condition():
            return True
        if not left:
            return False
        if patience.waited < _SPIN_SECONDS:
            os.sched_yield()
        elif not (sleep and sleep(patience.waited)):
            time.sleep(min(patience.waited / 8, _LONGEST_NAP))


def wait_until(condition: Callable[[], bool], seconds: float, sleep: Sleep | None = None) -> bool:
    """Poll for so many seconds."""
    return wait_with(Patience(seconds), condition, sleep)
