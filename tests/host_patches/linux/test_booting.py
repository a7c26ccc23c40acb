"""A board's life with systemd as the guest's init. PYNQ and the compiler are stand-ins."""

import re
from contextlib import contextmanager
from dataclasses import replace

import pytest

from benchmarks.linux import demo, network, vpn
from benchmarks.linux.guest import Guest
from benchmarks.linux.machines import SMALL_VIRT
from flow.support.errors import BuildError
from flow.support.paths import ROOT
from flow.support.running import run
from host_patches.linux.sources import NAME
from pynq_ecc._spec.backends import MARKED_FAMILY
from pynq_ecc._spec.cipher_layout import DEVICE_PATH
from tests.host_patches.linux.disks import RELEASE, write_disk

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("debian")]

KV260 = replace(SMALL_VIRT, poses_as=MARKED_FAMILY)
SERVER = "pynq-ecc-openvpn@server"
UNITS = f"pynq-ecc-load {SERVER}"
CONFIGS = "sha256sum /etc/pynq-ecc/*"
OURS = "find /etc /lib/modules /opt /usr/local /usr/src /var/lib/dkms -iname '*pynq[-_]ecc*'"


@contextmanager
def booted(disk):
    with Guest({}, machine=KV260, disk=disk) as guest:
        network.join_hosts(guest, far_is_init=True)
        yield guest
        assert not re.search("BUG|Oops|WARNING", guest.run("busybox dmesg"))
        guest.shut_down()


def install(guest, bundle):
    unpacking = f"rm -rf /pynq-ecc-* && tar xzf /{bundle}.tar.gz -C /"
    return guest.run(f"{unpacking} && {demo.INSTALL}")


def use_tunnel(guest):
    """Return the log of the running server, once a client's datagrams have crossed it."""
    journal = f"journalctl -b -o cat -u pynq-ecc-load -u {SERVER}"
    guest.run(f"systemctl is-active pynq-ecc-load && systemctl is-active {SERVER} || ! {journal}")
    vpn.start(guest, "client")
    guest.run(network.round_trips(20, 1400, vpn.SERVER_ADDRESS))
    vpn.stop(guest, "client")
    return guest.run(journal)


def assert_both_engines_serve(guest, compares=False):
    log = use_tunnel(guest)
    assert network.counters(guest)["clients"] == 1, log
    info = guest.run("pynq-ecc info --check")
    guest.run(f"systemctl stop {SERVER}; journalctl --sync")
    totals = re.findall("totals: .*", guest.run(f"journalctl -b -o cat -u {SERVER}"))[-1]
    counts = {name: int(value) for name, value in re.findall(r"(\w+)=(\d+)", totals)}
    assert counts["packets"] >= 40 and counts["calls"] > 0, info
    assert counts["software_packets"] == (counts["packets"] if compares else 0), totals
    assert counts["fallbacks"] == counts["differences"] == 0, totals
    guest.run(f"systemctl start {SERVER}")


def assert_uninstalls(guest):
    configs = guest.run(CONFIGS)
    guest.run(f"{demo.INSTALL} --uninstall")
    assert guest.run(OURS) == "/etc/pynq-ecc" and guest.run(CONFIGS) == configs
    assert "pynq-ecc" not in guest.run(
        "systemctl list-units --type=service --state=active,activating"
    )
    assert NAME not in guest.run("cat /proc/modules")


def test_install_reboot_and_uninstall(tmp_path):
    disk = write_disk(tmp_path, with_release=False)
    with booted(disk) as guest:
        assert "DKMS has built" in install(guest, "new")
        guest.run(f"systemctl enable {UNITS}")
        assert guest.run("cat /sys/class/fpga_manager/fpga0/state") == "unknown"
    with booted(disk) as guest:
        assert_both_engines_serve(guest)
        modes = guest.run(f"stat -c '%G %a' /dev/uio0 {DEVICE_PATH}")
        assert modes.splitlines() == ["pynq-ecc 660"] * 2
        guest.run("systemctl stop pynq-ecc-load")
        assert guest.run(f"cat {network.PARAMETERS}/enabled /run/pynq-ecc/loaded") == "N\n0"
        assert_uninstalls(guest)


def test_an_upgrade_from_the_release_keeps_its_config(tmp_path):
    try:
        run(["git", "cat-file", "-e", RELEASE], ROOT)
    except BuildError:
        pytest.skip("this checkout lacks the release's history")
    disk = write_disk(tmp_path, with_release=True)
    with booted(disk) as guest:
        install(guest, "released")
        guest.run("cp /opt/pynq-ecc/samples/server.conf /etc/pynq-ecc/")
        guest.run("echo PYNQ_ECC_POLICY=check >/etc/pynq-ecc/server.env")
        guest.run(f"systemctl enable --now {UNITS}")
        assert "passed its known-answer test" in use_tunnel(guest)
        assert NAME not in guest.run("cat /proc/modules")
        configs = guest.run(CONFIGS)

        assert "DKMS has built" in install(guest, "new")
        guest.run(
            f"test ! -e /opt/pynq-ecc/python/pynq_ecc/_window.py && systemctl restart {UNITS}"
        )
        assert_both_engines_serve(guest, compares=True)
    with booted(disk) as guest:
        assert_both_engines_serve(guest, compares=True)
        assert guest.run(CONFIGS) == configs
        assert_uninstalls(guest)
