"""Keep a forked child from inheriting its parent's sessions, channels and window."""

import os
import threading
from typing import Protocol
from weakref import WeakSet


class Private(Protocol):
    """What a child must let go of."""

    def close(self) -> None: ...


# No thread forks while this is held, so a thing can be opened and registered as one step.
held = threading.RLock()
_private: WeakSet[Private] = WeakSet()


def close_in_children(thing: Private) -> None:
    """Have every later child close its copy, before `os.fork` returns there."""
    with held:
        _private.add(thing)


def _in_child() -> None:
    try:
        for thing in list(_private):
            thing.close()
    finally:
        held.release()


os.register_at_fork(before=held.acquire, after_in_parent=held.release, after_in_child=_in_child)
