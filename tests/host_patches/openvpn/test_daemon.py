"""The core stays in use, and in sight, once OpenVPN has detached and given up its privileges."""

import os
import pwd
import re
import signal
import socket
import sys
import threading
from contextlib import closing, suppress
from pathlib import Path

import pytest

from pynq_ecc._device.counters import read_counters
from pynq_ecc._vpn import Server
from pynq_ecc._vpn.clients import Clients
from pynq_ecc._vpn.configs import client_config, server_config
from pynq_ecc._vpn.pki import make_pki
from pynq_ecc._vpn.process import READY
from pynq_ecc._vpn.server import free_port
from tests.host_patches.openvpn.broken_cores import faulting
from tests.host_patches.openvpn.programs import openvpn, run, wait_until

# Run in a mount namespace, this puts a folder with our own `log` socket in place of /dev.
WITH_PRIVATE_DEV = """
for name in null random urandom; do touch "$0/$name" && mount --bind "/dev/$name" "$0/$name"; done
mount --rbind "$0" /dev && exec "$@"
"""


class LogFile:
    def __init__(self, folder):
        self.path = folder / "openvpn.log"
        self.command = [openvpn(), "--log", self.path]

    def read(self):
        return self.path.read_text()

    def close(self):
        pass


class Syslog:
    def __init__(self, folder):
        if run("unshare", "--mount", "true").returncode != 0:
            pytest.skip("this machine allows no mount namespaces")
        dev = folder / "dev"
        dev.mkdir()
        self.socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self.socket.bind(str(dev / "log"))
        self.command = ["unshare", "--mount", "sh", "-ec", WITH_PRIVATE_DEV, dev, openvpn()]
        self.lines = []
        # A full queue would block the server.
        threading.Thread(target=self._receive, daemon=True).start()

    def _receive(self):
        while line := self.socket.recv(4096):
            self.lines.append(line.decode())
        self.socket.close()

    def read(self):
        return "\n".join(self.lines)

    def close(self):
        self.socket.shutdown(socket.SHUT_RD)


@pytest.mark.skipif(os.geteuid() != 0, reason="--user and --chroot need root")
@pytest.mark.parametrize("kind", [LogFile, Syslog])
def test_daemon_user_and_chroot(tmp_path, monkeypatch, kind):
    pki, port, jail = make_pki(), free_port(), tmp_path / "jail"
    (jail / "tmp").mkdir(parents=True)
    config, pid_file = tmp_path / "server.conf", tmp_path / "pid"
    options = ["local 127.0.0.1", "daemon", "user nobody", "group nogroup", "tmp-dir /tmp"]
    config.write_text(server_config(pki.server, port, options=options))

    def connect():
        with Clients(client_config(pki.client), ("127.0.0.1", port), 1) as clients:
            assert None not in clients.wait_connected(60)

    with faulting(tmp_path) as core, closing(kind(tmp_path)) as log:
        monkeypatch.setenv("PYNQ_ECC_DEVICE", core.device)
        started = run(*log.command, "--config", config, "--chroot", jail, "--writepid", pid_file)
        assert started.returncode == 0, log.read()
        wait_until(lambda: pid_file.exists() and pid_file.read_text())
        pid = int(pid_file.read_text())
        try:
            wait_until(lambda: READY in log.read())
            assert Path(f"/proc/{pid}/root").readlink() == jail
            assert (
                f"Uid:\t{pwd.getpwnam('nobody').pw_uid}" in Path(f"/proc/{pid}/status").read_text()
            )
            connect()
            assert read_counters(pid).multiplications == 1 + 7  # one checks the key
            core.damage()
            connect()
            assert read_counters(pid).fallbacks == 7
            core.mend()
            wait_until(lambda: connect() or read_counters(pid).in_use)
        finally:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGTERM)
        wait_until(lambda: "pynq-ecc: totals:" in log.read())
        for message in ("using the core at", "going on in software", "the core is back"):
            assert log.read().count(message) == 1


def test_info_shows_a_running_server(tmp_path, monkeypatch):
    with faulting(tmp_path) as core:
        monkeypatch.setenv("PYNQ_ECC_DEVICE", core.device)
        with Server("prefer") as server:
            server.connect()
            core.damage()
            server.connect()
            info = run(sys.executable, "-m", "pynq_ecc", "info")
    (shown,) = [part for part in info.stdout.split("\n\n") if f"pid {server.process.pid}\n" in part]
    for line in (
        r"core: +NOT in use",
        r"calls: +6 \(8 point multiplications",
        r"fallbacks: +7 ",
        r"last error: +the operands were corrupted",
    ):
        assert re.search(line, shown)
