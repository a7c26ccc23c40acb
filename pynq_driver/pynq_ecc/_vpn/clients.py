"""Real OpenVPN clients, a process each, followed through their logs."""

import time
from collections.abc import Callable
from contextlib import ExitStack

from .process import POLL_SECONDS, READY, Command, Process, VpnError, find_openvpn, write_private
from .scratch import scratch_folder

# Seconds for each client, or None for one that did not make it.
Times = list[float | None]
# Told again and again how many clients are through. It may raise to end the wait.
Progress = Callable[[int], object]

_HANDSHAKE = "Control Channel: TLS"
_RESTART = "process restarting"


class Clients:
    """`count` clients that all start now. They do their own arithmetic in software."""

    def __init__(
        self, config: str, address: tuple[str, int], count: int, command: Command | None = None
    ) -> None:
        if isinstance(count, bool) or not isinstance(count, int) or count < 1:
            raise ValueError(f"the number of clients must be a whole number from 1, not {count!r}")
        command = command or [find_openvpn()]
        self._cleanup = ExitStack()
        self.processes: list[Process] = []
        self.started = time.time()
        self._config = path = self._cleanup.enter_context(scratch_folder("clients")) / "client.conf"
        command = [*command, *Process.arguments(path), "--remote", address[0], str(address[1])]
        try:
            write_private(path, config)
            for number in range(count):
                log = path.with_name(f"{number}.log")
                self.processes.append(Process(command, log, {"PYNQ_ECC_POLICY": "off"}))
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> "Clients":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """End the clients and delete their key and logs."""
        for process in self.processes:
            process.kill()
        self._cleanup.close()

    def add_option(self, line: str) -> None:
        """Add a line to the config, which the clients read when they next reconnect."""
        with self._config.open("a") as config:
            config.write(f"{line}\n")

    def wait_connected(
        self, timeout: float, since: float | None = None, progress: Progress | None = None
    ) -> Times:
        """Return how long after `since` (by default their start) each client was connected."""
        start = self.started if since is None else since

        def connected(process: Process) -> float | None:
            return next((at - start for at in process.times_of(READY) if at >= start), None)

        return self._wait(connected, timeout, progress)

    def wait_renegotiated(
        self, nth: int, since: float, timeout: float, progress: Progress | None = None
    ) -> Times:
        """Return when each client finished the `nth` renegotiation of its session after `since`.

        A client that had to connect anew instead has lost its tunnel, and never counts.
        """

        def renegotiated(process: Process) -> float | None:
            connected = next((at for at in process.times_of(READY) if at >= since), None)
            if connected is None:
                return None
            dropped = next((at for at in process.times_of(_RESTART) if at > connected), time.time())
            renewals = [at for at in process.times_of(_HANDSHAKE) if connected < at < dropped]
            return renewals[nth - 1] - since if len(renewals) >= nth else None

        return self._wait(renegotiated, timeout, progress)

    def wait_dropped(self, since: float, timeout: float) -> float:
        """Wait until the first client loses its server, and return the time at which it did."""
        while time.time() < since + timeout:
            drops = [at for each in self.processes for at in each.times_of(_RESTART) if at >= since]
            if drops:
                return min(drops)
            time.sleep(10 * POLL_SECONDS)
        raise VpnError(f"no client saw the server restart in {timeout:g} s")

    def _wait(
        self, event: Callable[[Process], float | None], timeout: float, progress: Progress | None
    ) -> Times:
        deadline = time.monotonic() + timeout
        times: Times = [None] * len(self.processes)
        while True:
            pending = False
            for number, process in enumerate(self.processes):
                if times[number] is None:
                    was_running = process.running
                    times[number] = event(process)
                    pending |= was_running and times[number] is None
            if progress:
                progress(len(times) - times.count(None))
            if not pending or time.monotonic() > deadline:
                return times
            # Reading many logs often would take the processor from the handshakes.
            time.sleep(POLL_SECONDS * (1 + len(times) // 20))
