"""The distribution's OpenVPN, with nothing but OPENSSL_CONF."""

from contextlib import ExitStack, contextmanager

import pytest

from benchmarks.arm.handshake import CLIENT_TUNNEL, TUNNEL
from benchmarks.arm.network import can_open_tunnels, private_network
from flow.support.archive import debian_mirror
from pynq_ecc._device.counters import read_counters
from pynq_ecc._vpn import Server
from pynq_ecc._vpn.process import READY, Process
from tests.host_patches.openssl import programs
from tests.host_patches.openssl.handshakes import each_certificate, each_version, expected, work
from tests.host_patches.openvpn.namespaces import ip, two_hosts
from tests.host_patches.openvpn.programs import STOCK_OPENVPN, run
from tests.host_patches.openvpn.test_service import lay_out_samples

pytestmark = pytest.mark.skipif(not can_open_tunnels(), reason="its server needs a tun device")

# The client's certificate and signature, and its own certificate as OpenSSL builds the chain.
VERIFICATIONS = 3


@pytest.fixture
def inside():
    with private_network() as prefix:
        yield prefix


@contextmanager
def serving(inside, core, certificates, tls, program=(STOCK_OPENVPN,), options=()):
    with Server(
        "require",
        certificates,
        tls,
        groups="secp384r1" if certificates == "P-384" else None,
        options=[*TUNNEL, *options],
        environment=programs.environment(core),
        command=[*inside, *program],
    ) as server:
        yield server


def client(inside):
    return {"command": [*inside, STOCK_OPENVPN], "options": CLIENT_TUNNEL}


@each_certificate
@each_version
def test_nothing_is_left_to_software(inside, core, certificates, tls):
    with serving(inside, core, certificates, tls) as server:
        server.connect(**client(inside))
        assert server.cipher_suite().startswith(f"TLSv{tls} ")
        assert work(server.counters()) == expected(certificates, VERIFICATIONS)


@each_certificate
@each_version
def test_handshakes_fail_without_the_core(inside, certificates, tls):
    with serving(inside, None, certificates, tls) as server:
        server.start_clients(1, **client(inside))
        server.process.wait_for("TLS handshake failed", 60)
        assert server.counters().denied > 0
        assert not any(work(server.counters()))


@pytest.mark.parametrize("cipher", ["AES-256-GCM", "CHACHA20-POLY1305"])
def test_a_tunnels_packets_go_to_the_engine(core, tmp_path, cipher):
    with two_hosts() as (board, laptop), ExitStack() as cleanup:
        lay_out_samples(tmp_path, board.address)

        def start(host, config, variables):
            command = [*host.enter, STOCK_OPENVPN, "--cd", tmp_path, "--config", config]
            command += ["--data-ciphers", cipher, "--disable-dco", "--persist-key"]
            process = Process(command, tmp_path / f"{host.name}.log", variables)
            cleanup.callback(process.kill)
            process.wait_for(READY, 60)
            return process

        def engines_passes_for_pings(size):
            before = read_counters(server.pid).packets
            ping = ["ping", "-n", "-c3", "-A", "-w30", f"-s{size}", "10.8.0.1"]
            assert run(*laptop.enter, *ping).returncode == 0
            return read_counters(server.pid).packets - before

        server = start(board, "server.conf", programs.environment(core))
        start(laptop, "client.conf", {})
        assert engines_passes_for_pings(16) == 0
        assert engines_passes_for_pings(1300) >= 3 * (2 + 1)


def test_in_a_chroot_as_another_user(core, tmp_path):
    tmp_path.chmod(0o777)
    jail = [f"chroot {tmp_path}", "tmp-dir /", "user nobody", "group nogroup"]
    with two_hosts() as (board, _):
        ip("-n", board.name, "link", "set", "lo", "up")
        with serving(board.enter, core, "P-384", "1.3", options=jail) as server:
            server.connect(**client(board.enter))
            assert tmp_path.samefile(f"/proc/{server.process.pid}/root")
            assert "UID set to nobody" in server.log()
            assert work(server.counters()) == expected("P-384", VERIFICATIONS)


@pytest.mark.slow
@pytest.mark.skipif(debian_mirror() is None, reason="it comes from Debian 13's archive")
@each_certificate
@each_version
def test_on_openssl_3_5(inside, core, certificates, tls):
    root = programs.debian_13("openvpn")
    program = [*programs.loader_of(root), root / "usr/sbin/openvpn"]
    with serving(inside, core, certificates, tls, program) as server:
        server.connect(**client(inside))
        assert "OpenSSL 3.5." in server.log()
        assert work(server.counters()) == expected(certificates, VERIFICATIONS)
