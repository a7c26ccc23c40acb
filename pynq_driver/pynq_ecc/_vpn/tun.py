"""A stand-in for a tun device, so that a tunnel needs no root and touches no interface or route.

OpenVPN 2.7 can give its packets to a program on a socket. That program hands the socket to us.
"""

import os
import select
import shlex
import socket
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack

from .process import POLL_SECONDS, VpnError
from .scratch import scratch_folder

# Called again and again during a wait. It may raise to end the wait.
Watch = Callable[[], object]

# It stays until we hang up, as OpenVPN writes no packet once its program has ended.
_HAND_OVER = """
import os, signal, socket, sys
signal.signal(signal.SIGINT, signal.SIG_DFL)
os.chdir(sys.argv[1])
owner = socket.socket(socket.AF_UNIX)
owner.connect("socket")
socket.send_fds(owner, [b"."], [int(os.environ["TUNTAP_SOCKET_FD"])])
owner.recv(1)
"""
_ATTACH_SECONDS = 60
_LONGEST_PACKET = 65536


class Tun:
    """Put `options` into the config of one OpenVPN, start it, and call `attach`."""

    def __init__(self, watch: Watch | None = None) -> None:
        self.watch = watch or (lambda: None)
        with ExitStack() as cleanup:
            folder = cleanup.enter_context(scratch_folder("tun"))
            program = folder / "hand-over"
            command = shlex.join([sys.executable, "-I", "-S", "-c", _HAND_OVER, str(folder)])
            program.write_text(f"#!/bin/sh\nexec {command}\n")
            program.chmod(0o700)
            self._listener = cleanup.enter_context(socket.socket(socket.AF_UNIX))
            opened = os.open(folder, os.O_PATH)  # a socket's own path can have only 107 bytes
            cleanup.callback(os.close, opened)
            self._listener.bind(f"/proc/self/fd/{opened}/socket")
            self._listener.listen()
            self._cleanup = cleanup.pop_all()
        quoted = str(program).replace("\\", "\\\\").replace('"', '\\"')
        self.options = [
            *("dev tun", f'dev-node "unix:{quoted}"', "script-security 2"),
            *("ifconfig-noexec", "route-noexec"),
        ]

    def attach(self) -> None:
        """Take the socket from an OpenVPN that has opened its device."""
        if not self._wait_for(self._listener, _ATTACH_SECONDS):
            raise VpnError("OpenVPN did not open its stand-in for a tun device")
        program = self._cleanup.enter_context(self._listener.accept()[0])
        _, (descriptor,), _, _ = socket.recv_fds(program, 1, 1)
        self._packets = self._cleanup.enter_context(socket.socket(fileno=descriptor))

    def send(self, packet: bytes) -> None:
        """Give OpenVPN a packet to encrypt."""
        try:
            self._packets.send(packet)
        except OSError as error:
            raise VpnError(f"OpenVPN takes no more packets: {error}") from None

    def receive(self, timeout: float) -> bytes | None:
        """Return the next packet that OpenVPN has decrypted, or None after so many seconds."""
        arrived = self._wait_for(self._packets, timeout)
        return self._packets.recv(_LONGEST_PACKET) if arrived else None

    def _wait_for(self, source: socket.socket, timeout: float) -> bool:
        deadline, poller = time.monotonic() + timeout, select.poll()
        poller.register(source, select.POLLIN)
        while not poller.poll(1000 * POLL_SECONDS):
            self.watch()
            if time.monotonic() > deadline:
                return False
        return True

    def close(self) -> None:
        self._cleanup.close()
