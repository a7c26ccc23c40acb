"""An OpenVPN server on loopback, with a throwaway PKI, that cleans up after itself."""

import random
import re
import socket
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace

from .._device.counters import ProgramCounters, read_counters
from .._spec.counters import COUNTERS
from .clients import Clients, Progress
from .configs import client_config, server_config, with_options
from .pki import make_pki
from .process import READY, Command, Process, VpnError, find_openvpn, write_private
from .scratch import scratch_folder

POLICIES = ("prefer", "require", "check", "off")

_LOOPBACK = "127.0.0.1"
# Below the ports that the kernel hands to clients, so none can take ours during a restart.
_PORTS = range(20000, 32000)
_START_SECONDS = 60
_OF_CERTIFICATES = "the certificates' curve"
_REFUSED = "TLS_ERROR"


class Server:
    """A running server. It finds the core as any program does: on the board, or by its environment.

    Parameters
    ----------
    policy : one of `POLICIES`; "off" is plain mbedTLS.
    certificates : one of `KEY_KINDS`.
    tls : one of `TLS_VERSIONS`.
    groups : the `tls-groups` line, or None for OpenVPN's default. By default the certificates'
        curve, without which TLS 1.2 refuses them, and P-384 with RSA.
    options : further lines of the config.
    environment : further variables, such as `PYNQ_ECC_DEVICE`.
    command : what runs OpenVPN, if not the build that `find_openvpn` finds.
    """

    def __init__(
        self,
        policy: str = "require",
        certificates: str = "P-384",
        tls: str = "1.3",
        *,
        groups: str | None = _OF_CERTIFICATES,
        options: Sequence[str] = (),
        environment: Mapping[str, str] | None = None,
        command: Command | None = None,
    ) -> None:
        if policy not in POLICIES:
            raise ValueError(f"policy must be one of {', '.join(POLICIES)}, not {policy!r}")
        pki = make_pki(certificates)
        if groups == _OF_CERTIFICATES:
            groups = "secp256r1" if certificates == "P-256" else "secp384r1"
        self._address = (_LOOPBACK, free_port())
        self._client_config = client_config(pki.client)
        self._config = server_config(
            pki.server, self._address[1], tls, groups, (f"local {_LOOPBACK}", *options)
        )
        self._command = command or [find_openvpn()]
        self._environment = {**(environment or {}), "PYNQ_ECC_POLICY": policy}
        with ExitStack() as cleanup:
            self._directory = cleanup.enter_context(scratch_folder("server"))
            self._start(())
            cleanup.callback(lambda: self.process.stop())
            self._cleanup = cleanup.pop_all()

    def __enter__(self) -> "Server":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """End the server and its clients, and delete their keys and logs."""
        self._cleanup.close()

    def restart(self, options: Sequence[str] = ()) -> None:
        """Replace the server with a new process on the same port, with further config lines."""
        status = self.process.stop()
        if status != 0:
            raise VpnError(f"the server ended with status {status}:\n{self.process.tail()}")
        self._start(options)

    def start_clients(
        self, count: int, command: Command | None = None, options: Sequence[str] = ()
    ) -> Clients:
        """Start clients without waiting for them. They end with the server, if not before."""
        config = with_options(self._client_config, options)
        clients = Clients(config, self._address, count, command)
        return self._cleanup.enter_context(clients)

    def connect(
        self,
        count: int = 1,
        *,
        timeout: float = 300,
        progress: Progress | None = None,
        command: Command | None = None,
        options: Sequence[str] = (),
    ) -> list[float]:
        """Connect `count` clients at once, end them, and return the seconds that each took."""
        refusals = len(self.process.times_of(_REFUSED))

        def watch(connected: int) -> None:
            self.check_running()
            if progress:
                progress(connected)
            # A refused client hears nothing, and would try again until the time is up.
            if connected < count and len(self.process.times_of(_REFUSED)) > refusals:
                raise VpnError(f"the server refused a handshake:\n{self.process.tail()}")

        with self.start_clients(count, command, options) as clients:
            times = clients.wait_connected(timeout, progress=watch)
            if None in times:
                lost = clients.processes[times.index(None)]
                fate = f"did not connect in {timeout:g} s" if lost.running else "ended unconnected"
                raise VpnError(
                    f"{times.count(None)} of {count} clients {fate}.\n"
                    f"The server's log ends:\n{self.process.tail()}\n"
                    f"A client's log ends:\n{lost.tail()}"
                )
        return [seconds for seconds in times if seconds is not None]

    def check_running(self) -> None:
        """Raise `VpnError` if the server has ended."""
        if not self.process.running:
            raise VpnError(f"the server ended unasked:\n{self.process.tail()}")

    def counters(self) -> ProgramCounters:
        """Return the shim's calls, multiplications, cycles and so on since the server was ready.

        That leaves out the one multiplication with which mbedTLS checks a key as it loads it.
        """
        now = read_counters(self.process.pid)
        if now is None or self._when_ready is None:
            self.check_running()
            raise VpnError("the server shows no counters: was it built by `make openvpn`?")
        names = (*COUNTERS, "packet_cycles")
        since = {name: getattr(now, name) - getattr(self._when_ready, name) for name in names}
        return replace(now, **since)

    def log(self) -> str:
        """Return the log since the last start."""
        return "\n".join(entry.text for entry in self.process.entries())

    def cipher_suite(self) -> str:
        """Return the TLS version and cipher suite of the last handshake."""
        line = r"Control Channel: (TLSv[\d.]+), cipher (?:TLSv[\d.]+ )?([\w-]+)"
        found = re.findall(line, self.log())
        if not found:
            raise VpnError("no client has connected yet")
        return " ".join(found[-1])

    def _start(self, options: Sequence[str]) -> None:
        path = self._directory / "server.conf"
        write_private(path, with_options(self._config, options))
        command = [*self._command, *Process.arguments(path)]
        # In its own session it outlasts an interrupted notebook cell.
        self.process = Process(
            command, path.with_suffix(".log"), self._environment, own_session=True
        )
        try:
            self.process.wait_for(READY, _START_SECONDS)
            self._when_ready = read_counters(self.process.pid)
        except BaseException:
            self.process.kill()
            raise


def free_port() -> int:
    """Return a UDP port of the loopback interface that nothing uses."""
    # Not the module's own generator: two programs that seeded it alike would collide.
    for port in random.SystemRandom().sample(_PORTS, 100):
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
            try:
                probe.bind((_LOOPBACK, port))
            except OSError:
                continue
            return port
    raise VpnError(f"found no free UDP port on {_LOOPBACK}")
