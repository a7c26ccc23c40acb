"""Two network namespaces of our own, joined by a cable and to nothing else."""

import os
import secrets
import subprocess
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import pytest


@dataclass(frozen=True)
class Host:
    name: str
    address: str

    @property
    def enter(self):
        """What to put before a command so that it runs on this host."""
        return ["ip", "netns", "exec", self.name]


def ip(*arguments):
    subprocess.run(["ip", *arguments], check=True)


@contextmanager
def two_hosts():
    if os.geteuid() != 0:
        pytest.skip("network namespaces need root")
    stem = f"pynq-ecc-{secrets.token_hex(4)}"
    board, laptop = Host(f"{stem}-board", "198.51.100.1"), Host(f"{stem}-laptop", "198.51.100.2")
    with ExitStack() as cleanup:
        for host in (board, laptop):
            made = subprocess.run(["ip", "netns", "add", host.name], capture_output=True, text=True)
            if made.returncode != 0:
                pytest.skip(f"this machine allows no network namespaces: {made.stderr.strip()}")
            cleanup.callback(ip, "netns", "delete", host.name)
        ip("-n", board.name, "link", "add", "cable", "type", "veth",
           "peer", "name", "cable", "netns", laptop.name)  # fmt: skip
        for host in (board, laptop):
            ip("-n", host.name, "address", "add", f"{host.address}/24", "dev", "cable")
            ip("-n", host.name, "link", "set", "cable", "up")
        yield board, laptop
