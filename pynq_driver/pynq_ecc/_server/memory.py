"""The bound on the memory that requests take, whether they arrive, wait or have ended."""

import gc

from .._files import MIB

MOST_HELD_BYTES = 24 * MIB  # of all bodies together
CONNECTION_BYTES = 64 << 10  # about what the buffers of a closed connection leave behind
_GARBAGE_BYTES = 4 * MIB


class Body:
    """A request's body. `is_dropped` says that its data is gone, and that no more is kept."""

    def __init__(self) -> None:
        self.data = bytearray()
        self.is_dropped = False


class Memory:
    """Makes room by dropping the body that began first, so slow clients shut nobody out."""

    def __init__(self) -> None:
        self._arriving: dict[Body, None] = {}  # in the order of their first bytes
        self._held = self._garbage = 0
        gc.collect()
        gc.freeze()  # later collections skip what exists by now, and so are short

    def append(self, body: Body, data: bytes) -> None:
        """Add to a body. That may drop any that is still arriving, and even this one."""
        if body.is_dropped:
            return
        self._arriving[body] = None
        body.data += data
        self._held += len(data)
        while self._held > MOST_HELD_BYTES:
            self.drop(next(iter(self._arriving)))

    def keep(self, body: Body) -> None:
        """Protect a whole body until its owner drops it."""
        self._arriving.pop(body, None)

    def drop(self, body: Body) -> None:
        """Free a body."""
        self._arriving.pop(body, None)
        size, body.data, body.is_dropped = len(body.data), bytearray(), True
        self._held -= size
        self.count_garbage(size)

    def count_garbage(self, size: int) -> None:
        """Collect cycles by their size. Python counts only objects, and would wait far too long."""
        self._garbage += size
        if self._garbage > _GARBAGE_BYTES:
            self._garbage = 0
            gc.collect()
