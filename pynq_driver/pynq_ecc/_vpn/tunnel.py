"""Real packets through a real tunnel on loopback, without root."""

import os
import re
import socket
import struct
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing

from .process import Command, VpnError
from .server import Server
from .tun import Tun, Watch

CIPHERS = ("AES-256-GCM", "CHACHA20-POLY1305")
SERVER_ADDRESS = "10.8.0.1"
NETWORK = ("topology subnet", "server 10.8.0.0 255.255.255.0")
NO_PINGS = "keepalive 600 1200"  # for when every packet is to be counted

_IP_HEADER = struct.Struct("!BBHIBBH4s4s")
_ECHO_HEADER = struct.Struct("!BBHI")
SMALLEST_PACKET = _IP_HEADER.size + _ECHO_HEADER.size
_IPV4, _TIME_TO_LIVE, _ECHO_REQUEST = 0x45, 64, 8
_PATIENCE_SECONDS = 60


def _checksum(data: bytes) -> int:
    return 0xFFFF - (int.from_bytes(data + bytes(len(data) % 2), "big") % 0xFFFF or 0xFFFF)


def ping(source: str, destination: str, size: int) -> bytes:
    """Return an ICMP echo request with random contents. `size` counts the whole IP packet."""
    contents, addresses = os.urandom(size - SMALLEST_PACKET), (source, destination)

    def header(checksum: int) -> bytes:
        fields = _IPV4, 0, size, 0, _TIME_TO_LIVE, socket.IPPROTO_ICMP, checksum
        return _IP_HEADER.pack(*fields, *map(socket.inet_aton, addresses))

    def echo(checksum: int) -> bytes:
        return _ECHO_HEADER.pack(_ECHO_REQUEST, 0, checksum, 0) + contents

    return header(_checksum(header(0))) + echo(_checksum(echo(0)))


class Peer:
    """A connected client, whose ciphers run in software, and our end of its tunnel."""

    def __init__(
        self,
        server: Server,
        cipher: str,
        options: Sequence[str] = (),
        command: Command | None = None,
        watch: Watch | None = None,
    ) -> None:
        with ExitStack() as cleanup:
            self.tun = cleanup.enter_context(closing(Tun(watch)))
            lines = [*self.tun.options, f"data-ciphers {cipher}", *options]
            clients = cleanup.enter_context(server.start_clients(1, command, lines))
            (self.process,) = clients.processes
            if None in clients.wait_connected(_PATIENCE_SECONDS, None, lambda _: self.tun.watch()):
                raise VpnError(f"the client did not connect:\n{self.process.tail()}")
            self.tun.attach()
            log = "\n".join(entry.text for entry in self.process.entries())
            self.address: str = re.findall(r"PUSH_REPLY.*,ifconfig ([\d.]+)", log)[0]
            self._cleanup = cleanup.pop_all()

    def close(self) -> None:
        self._cleanup.close()


class Tunnel:
    """A server and one client. `options` go to the server, and `watch` can end any wait.

    The rest is as for `Server`.
    """

    def __init__(
        self,
        policy: str = "require",
        cipher: str = CIPHERS[0],
        *,
        tcp: bool = False,
        options: Sequence[str] = (),
        environment: Mapping[str, str] | None = None,
        command: Command | None = None,
        watch: Watch | None = None,
    ) -> None:
        with ExitStack() as cleanup:
            self.tun = cleanup.enter_context(closing(Tun(watch)))
            lines = [*self.tun.options, *NETWORK, f"data-ciphers {cipher}", *options]
            lines += ["proto tcp-server"] * tcp
            self.server = cleanup.enter_context(
                Server(policy, options=lines, environment=environment, command=command)
            )
            self.tun.attach()
            self.peer = cleanup.enter_context(
                closing(Peer(self.server, cipher, ["proto tcp-client"] * tcp, watch=watch))
            )
            self._cleanup = cleanup.pop_all()

    def round_trip(self, size: int, timeout: float = _PATIENCE_SECONDS) -> None:
        """Have the server open one packet and seal another, and check that both arrive whole."""
        client, server = (self.peer.tun, self.peer.address), (self.tun, SERVER_ADDRESS)
        for (near, source), (far, destination) in ((client, server), (server, client)):
            packet = ping(source, destination, size)
            near.send(packet)
            arrived = far.receive(timeout)
            if arrived != packet:
                self.server.check_running()
                fate = "lost" if arrived is None else "corrupted"
                raise VpnError(f"a packet for {destination} was {fate}")

    def close(self) -> None:
        """End the server and the client, and delete their keys and logs."""
        self._cleanup.close()

    def __enter__(self) -> "Tunnel":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
