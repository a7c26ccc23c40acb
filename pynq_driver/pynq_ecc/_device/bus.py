"""A process's one descriptor and mapping of a register window, and the accesses to it.

There is only one of each, because closing any descriptor of a file drops the process's record
locks on it.
"""

import mmap
import os
import stat
import threading
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from .._errors import DeviceError
from .._spec.layout import BUFFER_OFFSET, WINDOW_BYTES, Field, Register
from .lock import DeviceLock

Indices = NDArray[np.intp]
Words = NDArray[np.uint32]

_CONTROL = Register.CONTROL // 4

_open: dict[tuple[int, int], "Bus"] = {}
_registry = threading.RLock()  # re-entrant, as the garbage collector may close a bus at any time


def indices_of(*fields: Field) -> Indices:
    """Return the window's word indices of some buffer fields."""
    words = [word for field in fields for word in range(field.offset, field.end)]
    return BUFFER_OFFSET // 4 + np.array(words, dtype=np.intp)


class Bus:
    """Blocks move by index arrays, for which numpy makes one aligned 32-bit access a word.

    A slice copy would go to memcpy or memset, which may widen, repeat or misalign accesses: on
    device memory that can be a bus error.
    """

    def __init__(self, path: str, key: tuple[int, int]) -> None:
        self.descriptor = os.open(path, os.O_RDWR | os.O_SYNC | os.O_NOCTTY | os.O_NONBLOCK)
        try:
            self._mapping = mmap.mmap(self.descriptor, WINDOW_BYTES)
        except BaseException:
            os.close(self.descriptor)
            raise
        self.words: Words = np.frombuffer(self._mapping, dtype=np.uint32)
        self.cells = self.words.data  # for single words, at half the cost
        self.lock = DeviceLock(self.descriptor)
        self.is_memory = stat.S_ISREG(os.fstat(self.descriptor).st_mode)
        self.on_close: list[Callable[[], None]] = []  # for what lasts as long as the bus
        self._key = key
        self._users = 0

    @staticmethod
    def open(path: str) -> "Bus":
        """Return the process's bus for this device. Close it as often as it is opened."""
        try:
            status = os.stat(path)  # noqa: PTH116 (a Path would turn "" into ".")
            is_memory = stat.S_ISREG(status.st_mode) and status.st_size >= WINDOW_BYTES
            if not (is_memory or stat.S_ISCHR(status.st_mode)):
                raise DeviceError(f"{path} is neither a UIO device nor an emulator's window")
            key = status.st_dev, status.st_ino
            with _registry:
                bus = _open.get(key) or Bus(path, key)
                bus._users += 1
                _open[key] = bus
                return bus
        except PermissionError:
            raise DeviceError(
                f"no permission to open {path}: run as its owner, in its group, or as root"
            ) from None
        except OSError as error:
            raise DeviceError(f"cannot open the device {path}: {error.strerror}") from None

    def close(self, seconds: float) -> None:
        """Unmap the window once its last user has gone, waiting this long for other drivers."""
        with _registry:
            self._users -= 1
            if self._users == 0:
                self.lock.close(self._close_file, seconds)

    def _close_file(self) -> None:
        for callback in self.on_close:
            callback()
        del _open[self._key], self.words, self.cells
        self._mapping.close()
        os.close(self.descriptor)

    def is_truncated(self) -> bool:
        """Say whether an emulator's file has been cut short, so that an access would be fatal."""
        return self.is_memory and os.fstat(self.descriptor).st_size < WINDOW_BYTES

    def read(self, indices: Indices) -> bytes:
        """Return some words."""
        return self.words[indices].tobytes()

    def write(self, indices: Indices, words: Words) -> None:
        """Store some words."""
        self.words[indices] = words

    def read_control(self) -> int:
        """Return the control word."""
        return self.words.item(_CONTROL)

    def write_control(self, value: int) -> None:
        """Store the control word."""
        self.words[_CONTROL] = value


def fence() -> None:
    """Order memory accesses, for an emulator on a host that reorders them, such as an ARM.

    Python has no barrier of its own, but a lock's release followed by an acquisition is one.
    """
    lock = threading.Lock()
    lock.acquire()
    lock.release()
    lock.acquire()


def _reset_after_fork() -> None:
    global _registry
    _registry = threading.RLock()
    for bus in _open.values():
        bus.lock.reset()


# A child forked in mid-closing would keep that lock for as long as it lived.
os.register_at_fork(
    before=lambda: _registry.acquire(),
    after_in_parent=lambda: _registry.release(),
    after_in_child=_reset_after_fork,
)
