"""The steps of a build: skip what is up to date, and show progress."""

import fcntl
import hashlib
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def say(message: str) -> None:
    print(f"==> {message}", flush=True)


def jobs() -> int:
    """Return how many compilers to run at once."""
    return len(os.sched_getaffinity(0))


def show_progress(label: str, done: int, total: int) -> None:
    """Keep a count on a terminal's last line. In a log, give a line to each quarter."""
    line = f"    {label}: {done} of {total} files"
    if sys.stdout.isatty():
        print(f"\r{line}", end="\n" if done == total else "", flush=True)
    elif 4 * done // total != 4 * (done - 1) // total:
        print(line, flush=True)


class Stamp:
    """Remembers what a step was last finished with. A path stands for its file's content."""

    def __init__(self, path: Path, *inputs: str | Path) -> None:
        self._path = path
        digest = hashlib.sha256()
        for item in inputs:
            digest.update(item.read_bytes() if isinstance(item, Path) else item.encode())
            digest.update(b"\0")
        self.key = digest.hexdigest()

    def is_stale(self) -> bool:
        """Tell whether the step must run. If so, it stays stale until it is saved."""
        if self._path.exists() and self._path.read_text() == self.key:
            return False
        self._path.unlink(missing_ok=True)
        return True

    def save(self) -> None:
        self._path.write_text(self.key)


@contextmanager
def exclusive(folder: Path) -> Iterator[None]:
    """Create a folder and keep other builds out of it, as `make -j` needs."""
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / ".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield
