"""One OpenVPN process and its log."""

import os
import re
import shutil
import subprocess
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from .._paths import CHECKOUT

Command = Sequence[str | Path]

POLL_SECONDS = 0.02
READY = "Initialization Sequence Completed"

_CHECKOUT_BUILD = "build/openvpn/native/sbin/openvpn"
_INSTALLED = Path("/opt/pynq-ecc/sbin/openvpn")
_STAMPED_LINE = re.compile(r"(\d+\.\d{6}) ([0-9a-f]+) (.*)")
_STOP_SECONDS = 20


class VpnError(RuntimeError):
    """OpenVPN did not start, ended early or did not connect."""


class Entry(NamedTuple):
    """A line of the log, with the `time.time()` at which OpenVPN wrote it."""

    time: float
    text: str
    flags: int = 0  # those of `msg()` in OpenVPN's error.h


def find_openvpn() -> Path:
    """Return the OpenVPN that has the shim: the checkout's, or else the bundle's."""
    places = [CHECKOUT / _CHECKOUT_BUILD, _INSTALLED] if CHECKOUT else [_INSTALLED]
    for path in places:
        if path.exists():
            return path
    raise VpnError(
        f"there is no {' or '.join(map(str, places))}: "
        "run `make openvpn` in a checkout, or install the archive from `make bundle`"
    )


def write_private(path: Path, text: str) -> None:
    """Write a file that holds a key, for its owner's eyes only."""
    path.unlink(missing_ok=True)
    path.touch(mode=0o600, exist_ok=False)
    path.write_text(text)


class Process:
    """OpenVPN, which ends at the latest with the thread that started it."""

    def __init__(
        self, command: Command, log: Path, environment: Mapping[str, str], own_session: bool = False
    ) -> None:
        if shutil.which(command[0]) is None:
            raise VpnError(f"{command[0]} is not a program on this machine")
        self._log = log
        self._entries: list[Entry] = []
        self._bytes_read = 0
        with log.open("wb") as output:
            self._child = subprocess.Popen(
                ["setpriv", "--pdeathsig", "KILL", "--", *command],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                env={**os.environ, **environment},
                start_new_session=own_session,
            )
        self.pid = self._child.pid

    @staticmethod
    def arguments(config: Path) -> list[str | Path]:
        """Return the arguments that run `config` with a log that this class can read."""
        return ["--machine-readable-output", "--verb", "3", "--config", config]

    @property
    def running(self) -> bool:
        return self._child.poll() is None

    def entries(self) -> list[Entry]:
        """Return the log so far."""
        with self._log.open("rb") as log:
            log.seek(self._bytes_read)
            fresh = log.read()
        whole_lines = fresh[: fresh.rfind(b"\n") + 1]
        self._bytes_read += len(whole_lines)
        for line in whole_lines.decode(errors="replace").splitlines():
            match = _STAMPED_LINE.fullmatch(line)
            if match:
                self._entries.append(Entry(float(match[1]), match[3], int(match[2], 16)))
            else:
                self._entries.append(Entry(time.time(), line))
        return self._entries

    def times_of(self, text: str) -> list[float]:
        """Return when each line that holds `text` was written."""
        return [entry.time for entry in self.entries() if text in entry.text]

    def tail(self) -> str:
        """Return the end of the log, for an error message."""
        return "\n".join(f"    {entry.text}" for entry in self.entries()[-8:])

    def wait_for(self, text: str, timeout: float) -> None:
        """Wait until the log holds `text`."""
        deadline = time.monotonic() + timeout
        while True:
            was_running = self.running
            if self.times_of(text):
                return
            if not was_running:
                raise VpnError(f"OpenVPN ended with status {self._child.poll()}:\n{self.tail()}")
            if time.monotonic() > deadline:
                raise VpnError(f"OpenVPN did not log {text!r} in {timeout:g} s:\n{self.tail()}")
            time.sleep(POLL_SECONDS)

    def stop(self) -> int:
        """Ask the process to end, insist if it does not, and return its exit status."""
        self._child.terminate()
        try:
            return self._child.wait(_STOP_SECONDS)
        except subprocess.TimeoutExpired:
            return self.kill()

    def kill(self) -> int:
        """End the process at once, and return its exit status."""
        self._child.kill()
        return self._child.wait()
