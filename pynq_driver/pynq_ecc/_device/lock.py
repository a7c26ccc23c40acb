"""The lock that gives one caller at a time the core: a mutex, then two locks on the device.

None of them queues its waiters, so a caller in a tight loop would keep the core for ever. Each
therefore has a turnstile: a waiter holds it until it has the lock, and the looping caller must
pass through it to come back.
"""

import os
import threading
import time
from collections.abc import Callable

from .._errors import DeviceError
from .byte_locks import among_drivers, among_processes
from .descriptors import Result


class DeviceLock:
    """Excludes this process's other threads and drivers, and every other process, forks too."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self.reset()

    def reset(self) -> None:
        """Start afresh, as a forked child must: the thread that held the mutex is not there."""
        # Unlike a Lock, an RLock knows its owner, so releasing it is safe whatever came before.
        self._mutex = threading.RLock()
        self._turnstile = threading.RLock()
        self._drivers = among_drivers(self._descriptor)
        self._processes = among_processes(self._descriptor)
        self._speaks_for_process = False

    def close(self, close_file: Callable[[], None], seconds: float) -> None:
        """Call `close_file` between other drivers' calls, since it drops their record lock too.

        If the device cannot be opened once more, as after a chroot, it stays open instead.
        """
        try:
            # A forked child may share the descriptor, whose locks would then outlive its closing.
            guard = os.open(f"/proc/self/fd/{self._descriptor}", os.O_RDWR | os.O_NOCTTY)
        except OSError:
            return
        try:
            self._release_file()  # a signal handler may be closing in mid-call
            among_drivers(guard).take(_countdown(seconds))  # a stuck driver must not prevent it
            self._drivers.descriptor = self._processes.descriptor = None
            close_file()
        finally:
            os.close(guard)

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
        left = _countdown(seconds)
        if not (self._turnstile.acquire(timeout=seconds) and self._mutex.acquire(timeout=left())):
            return False
        self._turnstile.release()
        if not self._drivers.take(left):
            return False
        self._speaks_for_process = True
        return self._processes.take(left)

    def _release_file(self) -> None:
        if self._speaks_for_process:  # or else the record lock may be another driver's
            self._processes.release()
            self._speaks_for_process = False
        self._drivers.release()

    def _release(self) -> None:
        if _owned(self._turnstile):
            self._turnstile.release()
        if _owned(self._mutex):
            self._release_file()
            self._mutex.release()


def _countdown(seconds: float) -> Callable[[], float]:
    deadline = time.monotonic() + seconds
    return lambda: max(0.0, deadline - time.monotonic())


def _owned(mutex: "threading.RLock") -> bool:
    return mutex._is_owned()  # type: ignore[attr-defined, no-any-return]
