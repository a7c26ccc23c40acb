"""The two OpenVPNs, and how to run a program on a user's files within limits."""

import os
import re
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from .._files import MIB
from .._vpn.process import POLL_SECONDS, Process

STOCK_OPENVPN = Path("/usr/sbin/openvpn")  # what the system's units run
MOST_CPU_SECONDS = 10
_MOST_SECONDS = 60
_LIMITED = (
    "prlimit",
    f"--cpu={MOST_CPU_SECONDS}",
    f"--as={256 * MIB}",
    f"--fsize={8 * MIB}",
    "--core=0",
)


class Stock(NamedTuple):
    """The system's OpenVPN."""

    path: Path
    version: tuple[int, ...]
    openssl: tuple[int, ...]


class TooSlow(Exception):
    """A program went past the limits."""


def output_of(command: list[str], given: bytes = b"") -> bytes:
    """Return what a program prints, which is nothing if it is missing or goes past the limits."""
    try:
        limited = [*_LIMITED, *command]
        return subprocess.run(
            limited, input=given, capture_output=True, timeout=_MOST_SECONDS
        ).stdout
    except subprocess.TimeoutExpired:
        return b""


def find_stock() -> Stock | None:
    """Return the system's OpenVPN, if there is one on OpenSSL."""
    text = output_of([str(STOCK_OPENVPN), "--version"])
    found = re.match(rb"(?s)OpenVPN (\d+)\.(\d+).*library versions: OpenSSL (\d+)\.(\d+)", text)
    if found is None:
        return None
    numbers = tuple(map(int, found.groups()))
    return Stock(STOCK_OPENVPN, numbers[:2], numbers[2:])


class Runs(ExitStack):
    """OpenVPN processes and their files, which are nameless and in memory: they may hold keys."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._folder = folder
        self._processes: list[Process] = []

    def file(self, data: bytes) -> Path:
        """Return the path of a new file."""
        file = self.enter_context(tempfile.TemporaryFile(dir="/dev/shm"))  # noqa: SIM115
        file.write(data)
        file.flush()
        return Path(f"/proc/{os.getpid()}/fd/{file.fileno()}")

    def start(self, program: Path, text: str, **environment: str) -> Process:
        """Start OpenVPN with a config, in software."""
        config = self.file(text.encode(errors="surrogateescape"))
        command = [*_LIMITED, program, "--cd", self._folder, *Process.arguments(config)]
        process = Process(command, self.file(b""), {**environment, "PYNQ_ECC_POLICY": "off"})
        self.callback(process.kill)
        self._processes.append(process)
        return process

    def wait(self, is_done: Callable[[], object]) -> bool:
        """Return True once `is_done`, or False if a process ends first."""
        deadline = time.monotonic() + _MOST_SECONDS
        while True:
            ended = [process for process in self._processes if not process.running]
            if is_done():
                return True
            if time.monotonic() > deadline or any(process.kill() < 0 for process in ended):
                raise TooSlow
            if ended:
                return False
            time.sleep(POLL_SECONDS)
