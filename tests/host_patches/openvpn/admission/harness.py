"""Run an OpenVPN against a stock peer, and see whether it starts and whether it admits the peer."""

import functools
import os
import re
import select
import subprocess
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from pynq_ecc._vpn.server import free_port
from tests.host_patches.openvpn.admission import pki
from tests.host_patches.openvpn.namespaces import two_hosts
from tests.host_patches.openvpn.programs import STOCK_OPENVPN

SERVER, CLIENT = "server", "client"
_ROLES = {
    SERVER: "dev null\ntls-server\ndh none\n",
    CLIENT: "dev null\ntls-client\nnobind\n",
}
_MULTI_CLIENT = "dev tun\nserver 10.8.0.0 255.255.255.0\ntopology subnet\ndh none\n"
_STARTED = "link remote:"
_REFUSED = "TLS handshake failed|restarting|[Ee]xiting|AUTH_FAILED"
_PATIENCE_SECONDS = 60


@functools.cache
def own_chain(key="P-256"):
    """The certificate and the CA of the OpenVPN under test, apart from those of its peers."""
    root = pki.authority("CN=home")
    return pki.issue("CN=tested", root, key=key), root


@dataclass(frozen=True)
class Case:
    """The config and files of the OpenVPN under test, and what its peer presents."""

    trusted: list | str | bytes | None  # `ca`: certificates, or the file as it is
    sent: list  # the peer's certificates, its own first
    crl: str | bytes | None = None
    lines: str = ""
    peer_lines: str = ""
    role: str = SERVER  # of the OpenVPN under test
    own: tuple = ()  # what its `cert` holds, and last the CA that the peer trusts
    files: dict = field(default_factory=dict)  # "peer.cnf" is the peer's OpenSSL config
    multi_client: bool = False  # `mode server`, for which stock needs a tun device and so root
    stock_admits: bool | None = None  # where the case is there to show one or the other
    stock_starts: bool = True
    peer_program: str | Path = STOCK_OPENVPN  # ours sends what OpenSSL would mend or hold back
    cause: str = ""  # words in our log, where both refuse
    limit: str | None = None  # words in our log, if ours cannot start or admit as stock does

    def lay_out(self, folder):
        """Write both ends' files, and return the config of the OpenVPN under test."""
        *own, home = self.own or own_chain()
        files = {"own.crt": own, "own.key": pki.key_text(own[0].key), "peer-ca.crt": [home]}
        config = _MULTI_CLIENT if self.multi_client else _ROLES[self.role]
        config += "cert own.crt\nkey own.key\n"
        peer = _ROLES[CLIENT if self.role == SERVER else SERVER]
        peer += "ca peer-ca.crt\ntls-cert-profile insecure\n" + "pull\n" * self.multi_client
        if self.trusted is not None:
            files["ca.crt"] = self.trusted
            config += "ca ca.crt\n"
        if self.crl is not None:
            files["crl.pem"] = self.crl
            config += "crl-verify crl.pem\n"
        if self.sent:
            files |= {"peer.crt": self.sent, "peer.key": pki.key_text(self.sent[0].key)}
            peer += "cert peer.crt\nkey peer.key\n"
        files |= {
            "tested.conf": f"{config}{self.lines}\n",
            "peer.conf": f"{peer}{self.peer_lines}\n",
        }
        for name, content in (files | {"peer.cnf": ""} | self.files).items():
            data = pki.bundle(content) if isinstance(content, list) else content
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
        return folder / "tested.conf"


@dataclass(frozen=True)
class Outcome:
    started: bool
    admitted: bool
    log: str
    peer_started: bool = True


class _Running:
    """An OpenVPN whose log is read as it comes, so that nothing polls."""

    def __init__(self, cleanup, command, environment):
        self.log = ""
        self._process = cleanup.enter_context(
            subprocess.Popen(
                ["setpriv", "--pdeathsig", "KILL", "--", *command],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                env=os.environ | environment,
            )
        )
        cleanup.callback(self._process.kill)

    def fileno(self):
        return self._process.stdout.fileno()

    def says(self, wanted, peer=None):
        """Return whether `wanted` comes before a refusal by this end or by the peer."""
        while not (found := re.search(f"({wanted})|{_REFUSED}", self.log)):
            ends = [self, peer] if peer else [self]
            ready = select.select(ends, [], [], _PATIENCE_SECONDS)[0]
            assert ready, f"OpenVPN is silent after:\n{self.log}"
            more = os.read(ready[0].fileno(), 1 << 16)
            ready[0].log += more.decode(errors="replace")
            if not more or (ready[0] is peer and re.search(_REFUSED, peer.log)):
                return False
        return found[1] is not None


def trial(program, case, folder, environment=None):
    """Run `program` with the case's config, against the case's peer.

    Unless `environment` says otherwise, neither the core nor the system's OpenSSL config is used.
    """
    case.lay_out(folder)
    settings = {"OPENSSL_CONF": os.devnull, "PYNQ_ECC_POLICY": "off"} | (environment or {})
    ends = [(program, "tested.conf", settings)]
    peer_settings = {"OPENSSL_CONF": str(folder / "peer.cnf"), "PYNQ_ECC_POLICY": "off"}
    ends += [(case.peer_program, "peer.conf", peer_settings)]
    with ExitStack() as cleanup:
        address, port, entrances = "127.0.0.1", str(free_port()), ([], [])
        if case.multi_client:
            hosts = cleanup.enter_context(two_hosts())
            address, entrances = hosts[0].address, [host.enter for host in hosts]
        places = (["--local", address, "--lport", port], ["--remote", address, port])
        running = {}
        order = ends if case.role == SERVER else ends[::-1]
        for (binary, config, variables), enter, place in zip(order, entrances, places, strict=True):
            options = ["--cd", folder, "--verb", "3", "--disable-dco", "--config", config, *place]
            end = running[config] = _Running(cleanup, [*enter, binary, *options], variables)
            is_listener = case.multi_client and len(running) == 1
            if not end.says("Sequence Completed" if is_listener else _STARTED):
                is_peer = config == "peer.conf"
                return Outcome(is_peer, False, end.log, peer_started=not is_peer)
        tested = running["tested.conf"]
        sign = "PUSH_REPLY" if case.multi_client else "Peer Connection Initiated"
        return Outcome(True, tested.says(sign, running["peer.conf"]), tested.log)
