"""The two locks on the device file: among the drivers in this process, and among processes."""

import ctypes
import errno
import fcntl
import os
import struct
from collections.abc import Callable

from .._errors import DeviceError
from .._spec.locks import CORE_PAIR, EXEC_RANDOM_BYTES, PAIR_BYTES, TURNSTILE, process_pair
from .waiting import wait_until

_F_OFD_SETLK = 37  # which Pythons from conda-forge and uv may lack
_AT_RANDOM = 25
_FLOCK = struct.Struct("hhqqi0q")


def _exec_random() -> bytes:
    getauxval = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_ulong)(("getauxval", ctypes.CDLL(None)))
    return ctypes.string_at(getauxval(_AT_RANDOM), EXEC_RANDOM_BYTES)


class BytePair:
    """A lock and its turnstile. `command` is that of `fcntl` for their kind of lock."""

    def __init__(self, descriptor: int, command: int, first: int) -> None:
        self.descriptor: int | None = descriptor
        self._command = command
        self._first = first

    def take(self, seconds_left: Callable[[], float]) -> bool:
        """Say whether the lock came in time. Whatever happens, `release` must follow."""
        if not (
            self.try_bytes(0, PAIR_BYTES)
            or (
                wait_until(lambda: self.try_bytes(TURNSTILE, 1), seconds_left())
                and wait_until(lambda: self.try_bytes(0, 1), seconds_left())
            )
        ):
            return False
        self._set(fcntl.F_UNLCK, TURNSTILE, 1)
        return True

    def release(self) -> None:
        """Give up both bytes, held or not."""
        if self.descriptor is not None:
            self._set(fcntl.F_UNLCK, 0, PAIR_BYTES)

    def try_bytes(self, start: int, count: int) -> bool:
        """Lock some of the pair, unless it is taken."""
        try:
            self._set(fcntl.F_WRLCK, start, count)
        except OSError as error:
            if error.errno in (errno.EACCES, errno.EAGAIN):
                return False
            raise DeviceError(f"cannot lock the device: {error.strerror}") from None
        return True

    def _set(self, kind: int, start: int, count: int) -> None:
        if self.descriptor is None:
            raise DeviceError("the connection is closed")
        request = _FLOCK.pack(kind, os.SEEK_SET, self._first + start, count, 0)
        fcntl.fcntl(self.descriptor, self._command, request)


def among_drivers(descriptor: int) -> BytePair:
    """Return the lock that excludes whatever else in this process has opened the device."""
    return BytePair(descriptor, _F_OFD_SETLK, process_pair(os.getpid(), _exec_random()))


def among_processes(descriptor: int) -> BytePair:
    """Return the lock that excludes other processes. The drivers in this one all share it."""
    return BytePair(descriptor, fcntl.F_SETLK, CORE_PAIR)
