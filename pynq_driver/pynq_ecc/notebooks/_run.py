"""The one long run that a kernel has at a time, and the two ways to stop it."""

import signal
import subprocess
import threading
from typing import ClassVar


class Stopped(Exception):
    """The user has stopped the run."""


class Run:
    """A turn to run. Two at once would disturb each other's timings.

    Jupyter's interrupt is a SIGINT for the kernel's process group, which the kernel ignores between
    cells and never passes to a thread. So a run keeps an idle child, and sees the signal end it.
    """

    _turn: ClassVar = threading.Lock()
    _latest: ClassVar["Run | None"] = None

    def __init__(self) -> None:
        self._asked_to_stop = False
        try:
            self._witness = subprocess.Popen(
                ["env", "--default-signal=INT", "cat"],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
            )
        except BaseException:
            Run._turn.release()
            raise
        Run._latest = self

    @classmethod
    def if_free(cls) -> "Run | None":
        """Take the turn, unless another run has it."""
        return cls() if cls._turn.acquire(blocking=False) else None

    @classmethod
    def taking_over(cls) -> "Run":
        """Stop any other run, and take the turn once it has ended."""
        if cls._latest:
            cls._latest.stop()
        cls._turn.acquire()
        return cls()

    def stop(self) -> None:
        """Have the next `check` raise."""
        self._asked_to_stop = True

    @property
    def is_stopped(self) -> bool:
        return self._asked_to_stop or self._witness.poll() == -signal.SIGINT

    def check(self) -> None:
        """Raise `Stopped` after `stop` or an interrupt."""
        if self.is_stopped:
            raise Stopped

    def end(self) -> None:
        """Give up the turn. From here on, `is_stopped` knows of every interrupt before it."""
        try:
            self._witness.kill()  # a forked child may hold its pipe open
            self._witness.communicate()
        finally:
            Run._turn.release()
