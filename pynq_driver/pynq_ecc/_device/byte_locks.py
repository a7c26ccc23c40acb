"""Locks on bytes of the device file, and the one that this process's drivers take turns by."""

import ctypes
import errno
import fcntl
import os
import struct
from typing import NamedTuple

from .._errors import DeviceError
from .._spec.locks import EXEC_RANDOM_BYTES, PAIR_BYTES, TURNSTILE, process_pair
from .waiting import Patience, wait_with

CLOSED = -1  # in place of a descriptor

_F_OFD_SETLK = 37  # which Pythons from conda-forge and uv may lack
_AT_RANDOM = 25
_FLOCK = struct.Struct("hhqqi0q")


def _exec_random() -> bytes:
    getauxval = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_ulong)(("getauxval", ctypes.CDLL(None)))
    return ctypes.string_at(getauxval(_AT_RANDOM), EXEC_RANDOM_BYTES)


def question(start: int, length: int) -> bytes:
    """Return what asks the kernel about some bytes."""
    return _FLOCK.pack(fcntl.F_WRLCK, os.SEEK_SET, start, length, 0)


class ByteLock(NamedTuple):
    """Another process's lock, as the kernel describes it."""

    kind: int
    whence: int
    start: int
    length: int
    pid: int


class ByteLocks:
    """Locks of one sort on a file. `command` is the one of `fcntl` that sets them."""

    def __init__(self, descriptor: int, command: int) -> None:
        self.descriptor = descriptor
        self._command = command

    def try_lock(self, kind: int, start: int, length: int) -> bool:
        """Lock some bytes unless they are taken, or unlock them."""
        return self._ask(self._command, kind, start, length) is not None

    def find(self, kind: int, start: int, length: int) -> ByteLock | None:
        """Return a lock of another process that is in the way of this one."""
        fields = _FLOCK.unpack(self._ask(fcntl.F_GETLK, kind, start, length) or b"")
        return None if fields[0] == fcntl.F_UNLCK else ByteLock(*fields)

    def any_taken(self, questions: tuple[bytes, ...]) -> bool:
        """Say whether `find` would find a lock for any `question`, at a third of the cost."""
        try:
            for each in questions:
                if fcntl.fcntl(self.descriptor, fcntl.F_GETLK, each)[0] != fcntl.F_UNLCK:
                    return True
        except (ValueError, OSError):
            return True  # the next attempt to lock names the cause
        return False

    def _ask(self, command: int, kind: int, start: int, length: int) -> bytes | None:
        request = _FLOCK.pack(kind, os.SEEK_SET, start, length, 0)
        try:
            return fcntl.fcntl(self.descriptor, command, request)
        except ValueError:  # CLOSED, which a signal handler may set between any two lines
            if kind == fcntl.F_UNLCK:
                return request
            raise DeviceError("the connection is closed") from None
        except OSError as error:
            if error.errno in (errno.EACCES, errno.EAGAIN):
                return None
            raise DeviceError(f"cannot lock the device: {error.strerror}") from None


class DriverLock:
    """Excludes whatever else in this process has opened the device: a byte and its turnstile."""

    def __init__(self, descriptor: int) -> None:
        self.file = ByteLocks(descriptor, _F_OFD_SETLK)
        self._first = process_pair(os.getpid(), _exec_random())
        self.waiters = (question(self._first + TURNSTILE, 1),)

    def take(self, patience: Patience) -> bool:
        """Say whether the lock came in time. Whatever happens, `release` must follow."""
        if not (
            self.try_bytes(0, PAIR_BYTES)
            or (
                wait_with(patience, lambda: self.try_bytes(TURNSTILE, 1))
                and wait_with(patience, lambda: self.try_bytes(0, 1))
            )
        ):
            return False
        return self.file.try_lock(fcntl.F_UNLCK, self._first + TURNSTILE, 1)

    def release(self) -> None:
        """Give up both bytes, held or not."""
        self.file.try_lock(fcntl.F_UNLCK, self._first, PAIR_BYTES)

    def try_bytes(self, start: int, length: int) -> bool:
        """Lock some of the pair, unless it is taken."""
        return self.file.try_lock(fcntl.F_WRLCK, self._first + start, length)


def claim_byte(descriptor: int, byte: int) -> bool:
    """Lock a byte for as long as this open file lasts, unless another has it."""
    return ByteLocks(descriptor, _F_OFD_SETLK).try_lock(fcntl.F_WRLCK, byte, 1)
