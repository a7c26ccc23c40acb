"""The lock that gives one caller at a time the core: among threads, drivers, then processes.

A mutex does not queue its waiters, so a caller in a tight loop would keep the core for ever. It
therefore has a turnstile: a waiter holds that until it has the mutex, and the looping caller must
pass through it to come back.
"""

import os
import threading
from collections.abc import Callable
from contextlib import ExitStack

from .._errors import DeviceError
from .._spec.locks import BEAT_MILLISECONDS
from .byte_locks import CLOSED, DriverLock
from .descriptors import Result
from .queue import WAITERS, Queue
from .waiting import Patience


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
        self._drivers = DriverLock(self._descriptor)
        self.queue = Queue(self._descriptor)
        self._waiters = self._drivers.waiters + WAITERS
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
            DriverLock(guard).take(Patience(seconds))  # a stuck driver must not prevent it
            self._drivers.file.descriptor = self.queue.file.descriptor = CLOSED
            close_file()
        finally:
            os.close(guard)

    def run(
        self, work: Callable[[], Result], seconds: float, on_timeout: Callable[[], Result]
    ) -> Result:
        """Return `work()`, done under the lock, or `on_timeout()` if the lock stays taken.

        This is not a context manager, because Ctrl-C can strike inside `__enter__` or `__exit__`.
        """
        if self.is_mine():
            raise DeviceError("a call was made from inside another, as by a signal handler")
        try:
            try:
                return work() if self._acquire(seconds) else on_timeout()
            finally:
                self._release()
        except BaseException:
            self._release()  # the first release may be what was interrupted
            raise

    def is_mine(self) -> bool:
        """Say whether this thread is inside `run`."""
        return _owned(self._mutex)

    def is_wanted(self) -> bool:
        """Say, from inside `run`, whether another thread, driver or process waits for the lock."""
        if not self._turnstile.acquire(False):
            return True
        self._turnstile.release()
        return self.queue.file.any_taken(self._waiters)

    def between_calls(self, work: Callable[[], object], seconds: float) -> None:
        """Do `work` when none of this process's threads has the lock, or after `seconds`."""
        patience = Patience(seconds)
        with ExitStack() as held:
            # A batch keeps the mutex until it sees somebody at the turnstile.
            for mutex in () if self.is_mine() else (self._turnstile, self._mutex):
                if _take(mutex, patience):
                    held.callback(mutex.release)
            work()

    def _acquire(self, seconds: float) -> bool:
        patience = Patience(seconds)
        if not (_take(self._turnstile, patience) and _take(self._mutex, patience)):
            return False
        self._turnstile.release()
        if not self._drivers.take(patience):
            return False
        self._speaks_for_process = True
        return self.queue.take(patience)

    def _release_file(self) -> None:
        if self._speaks_for_process:  # or else the record lock may be another driver's
            self.queue.release()
            self._speaks_for_process = False
        self._drivers.release()

    def _release(self) -> None:
        if _owned(self._turnstile):
            self._turnstile.release()
        if _owned(self._mutex):
            self._release_file()
            self._mutex.release()


def _take(mutex: "threading.RLock", patience: Patience) -> bool:
    while not mutex.acquire(timeout=min(patience.left(), BEAT_MILLISECONDS / 1000)):
        if not patience.left():
            return False
    return True


def _owned(mutex: "threading.RLock") -> bool:
    return mutex._is_owned()  # type: ignore[attr-defined, no-any-return]
