"""The sample configs and the systemd units."""

import os
import re
import shlex
import shutil
from contextlib import ExitStack

import pytest

from pynq_ecc._device.counters import read_counters
from pynq_ecc._spec import broker
from pynq_ecc._vpn.configs import server_config
from pynq_ecc._vpn.pki import make_pki
from pynq_ecc._vpn.process import READY, Process, VpnError
from pynq_ecc._vpn.server import free_port
from tests.host_patches.openvpn.namespaces import two_hosts
from tests.host_patches.openvpn.programs import ROOT, STOCK_OPENVPN, openvpn, run, wait_until

SERVICE = ROOT / "host_patches" / "packaging"
LOADER, SERVER = "pynq-ecc-load.service", "pynq-ecc-openvpn@.service"
SOCKET, BROKER = "pynq-ecc-broker.socket", "pynq-ecc-broker.service"


def setting(unit, name):
    """Return the words of all of a unit's lines with this key."""
    return shlex.split(" ".join(re.findall(rf"(?m)^{name}=(.*)", (SERVICE / unit).read_text())))


def as_the_unit_runs_it(folder):
    """Return the unit's own command, with no more capabilities than the unit grants."""
    names = [name[4:].lower() for name in setting(SERVER, "CapabilityBoundingSet")]
    arguments = [word.replace("%i", "server") for word in setting(SERVER, "ExecStart")[1:]]
    arguments = [word.replace("/run/openvpn-server", str(folder)) for word in arguments]
    bounds = "--bounding-set=-all,+" + ",+".join(names)
    return ["setpriv", bounds, openvpn(), "--cd", folder, *arguments]


def lay_out_samples(folder, server_address):
    pki = make_pki()
    (folder / "ca.crt").write_text(pki.server.ca)
    for end in ("server", "client"):
        (folder / f"{end}.crt").write_text(getattr(pki, end).cert)
        (folder / f"{end}.key").write_text(getattr(pki, end).key)
    assert run(openvpn(), "--genkey", "tls-crypt", folder / "tls-crypt.key").returncode == 0
    shutil.copy(SERVICE / "server.conf", folder)
    sample = (SERVICE / "client.conf").read_text()
    client, remotes = re.subn(r"(?m)^remote \S+", f"remote {server_address}", sample)
    assert remotes == 1
    (folder / "client.conf").write_text(client)


@pytest.mark.skipif(not os.access("/dev/net/tun", os.W_OK), reason="there is no tun device")
def test_a_ping_crosses_the_sample_tunnel_before_and_after_a_restart(core, tmp_path):
    with two_hosts() as (board, laptop), ExitStack() as cleanup:
        lay_out_samples(tmp_path, board.address)

        def start(host, *command):
            process = Process([*host.enter, *command], tmp_path / f"{host.name}.log", {})
            cleanup.callback(process.kill)
            process.wait_for(READY, 60)
            return process

        def pings():
            return run(*laptop.enter, "ping", "-n", "-c1", "-w10", "10.8.0.1").returncode == 0

        assert not pings()
        server = start(board, *as_the_unit_runs_it(tmp_path))
        client = start(laptop, STOCK_OPENVPN, "--cd", tmp_path, "--config", "client.conf")
        assert pings()
        assert client.times_of("CHACHA20-POLY1305'")
        counters = read_counters(server.pid)
        assert (counters.multiplications, counters.software_multiplications) == (1 + 7, 0)

        wait_until(lambda: "HEADER,CLIENT_LIST" in (tmp_path / "status-server.log").read_text())
        assert server.stop() == 0
        assert client.times_of("server-pushed-connection-reset")
        start(board, *as_the_unit_runs_it(tmp_path))
        wait_until(lambda: len(client.times_of(READY)) == 2)
        assert pings()


@pytest.mark.skipif(os.geteuid() != 0, reason="a /run of its own needs root")
@pytest.mark.parametrize("folder", ["/run/openvpn", "/run/openvpn-server"])
def test_the_unit_makes_the_folder_of_a_management_socket(core, tmp_path, folder):
    config = tmp_path / "server.conf"
    options = [f"management {folder}/x.sock unix", "local 127.0.0.1"]
    config.write_text(server_config(make_pki().server, free_port(), options=options))

    def start(*steps):
        script = "; ".join(["mount -t tmpfs none /run", *steps, 'exec "$@"'])
        command = ["unshare", "--mount", "sh", "-ec", script, "sh", openvpn(), "--config", config]
        process = Process(command, tmp_path / "log", {})
        try:
            process.wait_for(READY, 60)
        finally:
            process.kill()

    if run("unshare", "--mount", "true").returncode != 0:
        pytest.skip("this machine allows no mount namespaces")
    steps = re.findall(r"(?m)^ExecStartPre=(-?)(.*)", (SERVICE / SERVER).read_text())
    start(*(f"{step} || true" if may_fail else step for may_fail, step in steps))
    with pytest.raises(VpnError, match=r"x\.sock"):
        start()


def test_the_units_order_the_boot():
    assert "bootpy.service" in setting(LOADER, "After")
    for key in ("Wants", "After"):
        assert SOCKET in setting(LOADER, key)
        for client in (SERVER, "provider.conf"):
            assert {SOCKET, LOADER} <= set(setting(client, key))


def test_the_units_use_the_paths_and_the_group_that_the_programs_do():
    assert setting(SOCKET, "ListenDatagram") == [f"/run/{broker.SOCKET}"]
    assert f"/run/{broker.ENGINE_MARKER}" in (SERVICE / LOADER).read_text().split()
    (group,) = setting(SOCKET, "SocketGroup")
    assert f"\ng {group} " in (SERVICE / "pynq-ecc.sysusers").read_text()
    assert int(*setting(BROKER, "LimitNOFILE")) > 2 * broker.MOST_SESSIONS


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
def test_systemd_accepts_the_units(tmp_path):
    def verify(change=lambda text: text):
        for unit in (SOCKET, BROKER, LOADER, SERVER):
            # It insists that the programs exist. test_bundle.py checks their real paths.
            text = re.sub(r"/opt/pynq-ecc/\S+", "/bin/true", (SERVICE / unit).read_text())
            (tmp_path / unit).write_text(change(text))
        units = (tmp_path / unit.replace("@", "@a") for unit in (SOCKET, BROKER, LOADER, SERVER))
        done = run("systemd-analyze", "verify", "--man=no", *units)
        return done.returncode, [line for line in done.stderr.splitlines() if "pynq-ecc" in line]

    assert verify() == (0, [])
    assert verify(lambda text: text.replace("DeviceAllow", "DeviceAlow"))[1]


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
def test_systemd_rates_the_broker_as_well_confined(tmp_path):
    def exposure(text):
        (tmp_path / BROKER).write_text(text)
        report = run("systemd-analyze", "security", "--offline=yes", tmp_path / BROKER)
        if "--offline" in report.stderr:
            pytest.skip("systemd-analyze rates a unit's file only from version 250 on")
        return float(*re.findall(r"Overall exposure level for \S+ ([\d.]+)", report.stdout))

    text = (SERVICE / BROKER).read_text()
    assert exposure(text) < 1.5 < exposure(text.replace("CapabilityBoundingSet=", ""))
