"""The lock that gives one caller at a time the core: a mutex, then a record lock on the device.

Neither kind queues its waiters, so a caller in a tight loop would keep the core for ever. Each
therefore has a turnstile: a waiter holds it until it has the lock, and the looping caller must
pass through it to come back.
"""

import errno
import fcntl
import threading
import time
from collections.abc import Callable
from typing import TypeVar

from .._errors import DeviceError
from .waiting import wait_until

# Bytes of the device file. The C driver locks the same ones.
CORE_BYTE = 0
TURNSTILE_BYTE = 1

Result = TypeVar("Result")


class DeviceLock:
    """Excludes this process's other threads and every other process, forked children too."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor: int | None = descriptor
        self.reset()

    def reset(self) -> None:
        """Start afresh, as a forked child must: the thread that held the mutex is not there."""
        # Unlike a Lock, an RLock knows its owner, so releasing it is safe whatever came before.
        self._mutex = threading.RLock()
        self._turnstile = threading.RLock()

    def forget_descriptor(self) -> None:
        """Stop using the descriptor, which is about to be closed and may then be reused."""
        self._descriptor = None

    def run(
        self, work: Callable[[], Result], seconds: float, on_timeout: Callable[[], Result]
    ) -> Result:
        """Return `work()`, done under the lock, or `on_timeout()` if the lock stays taken.

        This is not a context manager, because Ctrl-C can strike inside `__enter__` or `__exit__`.
        """
        if _owned(self._mutex):
            raise DeviceError("a call was made from inside another, as by a signal handler")
        try:
            try:
                return work() if self._acquire(seconds) else on_timeout()
            finally:
                self._release()
        except BaseException:
            self._release()  # the first release may be what was interrupted
            raise

    def between_calls(self, work: Callable[[], object], seconds: float) -> None:
        """Do `work` when none of this process's threads has the lock, or after `seconds`."""
        taken = self._mutex.acquire(timeout=seconds)
        try:
            work()
        finally:
            if taken:
                self._mutex.release()

    def _acquire(self, seconds: float) -> bool:
        deadline = time.monotonic() + seconds

        def left() -> float:
            return max(0.0, deadline - time.monotonic())

        if not (self._turnstile.acquire(timeout=seconds) and self._mutex.acquire(timeout=left())):
            return False
        self._turnstile.release()
        if not (
            self._try_bytes(CORE_BYTE, 2)
            or (
                wait_until(lambda: self._try_bytes(TURNSTILE_BYTE, 1), left())
                and wait_until(lambda: self._try_bytes(CORE_BYTE, 1), left())
            )
        ):
            return False
        self._unlock_bytes(TURNSTILE_BYTE, 1)
        return True

    def _try_bytes(self, first: int, count: int) -> bool:
        if self._descriptor is None:
            raise DeviceError("the connection is closed")
        try:
            fcntl.lockf(self._descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB, count, first)
        except OSError as error:
            if error.errno in (errno.EACCES, errno.EAGAIN):
                return False
            raise DeviceError(f"cannot lock the device: {error.strerror}") from None
        return True

    def _unlock_bytes(self, first: int, count: int) -> None:
        if self._descriptor is not None:
            fcntl.lockf(self._descriptor, fcntl.LOCK_UN, count, first)

    def _release(self) -> None:
        if _owned(self._turnstile):
            self._turnstile.release()
        if _owned(self._mutex):
            self._unlock_bytes(CORE_BYTE, 2)
            self._mutex.release()


def _owned(mutex: "threading.RLock") -> bool:
    return mutex._is_owned()  # type: ignore[attr-defined, no-any-return]
