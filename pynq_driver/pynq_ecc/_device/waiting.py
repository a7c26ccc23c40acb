"""Polling with a deadline."""

import os
import time
from collections.abc import Callable

from .._spec.backends import SPIN_MICROSECONDS

_SPIN_SECONDS = SPIN_MICROSECONDS / 1e6
_LONGEST_NAP = 1e-3


def wait_until(condition: Callable[[], bool], seconds: float) -> bool:
    """Poll until the condition holds, and say whether it did in time."""
    start = time.monotonic()
    while True:
        waited = time.monotonic() - start  # first, so that a suspended caller looks once more
        if condition():
            return True
        if waited >= seconds:
            return False
        if waited < _SPIN_SECONDS:
            os.sched_yield()
        else:
            time.sleep(min(waited / 8, _LONGEST_NAP))
