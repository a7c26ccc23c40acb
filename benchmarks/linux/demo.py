"""`make demo-linux`: install the bundle in ARM Linux, and run IPsec and OpenVPN on the engine."""

import re
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from flow.support.errors import exit_on_error
from flow.support.paths import BUILD
from flow.support.steps import say
from host_patches.packaging.bundle import make_bundle
from pynq_ecc._vpn.pki import make_pki

from . import network
from .guest import Guest, GuestError
from .image import KERNEL
from .network import ADDRESSES

BOARD = "pynq-z2"
INSTALL = f"/pynq-ecc-{BOARD}/install.sh"
ROUND_TRIPS = 50

_PACKAGES = ("bash", "coreutils", "findutils", "libcap-ng0")
_OPENVPN = "/opt/pynq-ecc/sbin/openvpn --cd /etc/pynq-ecc --suppress-timestamps"
_SERVER_ADDRESS = "10.8.0.1"
_BYTES = 1400


def _credentials() -> dict[str, str]:
    """Return the files that the sample configs name, and the accounts."""
    pki = make_pki()
    static = f"OpenVPN Static key V1-----\n{secrets.token_hex(256)}\n-----END OpenVPN Static key V1"
    files = {"ca.crt": pki.server.ca, "tls-crypt.key": f"-----BEGIN {static}-----\n"}
    for name, end in (("server", pki.server), ("client", pki.client)):
        files |= {f"{name}.crt": end.cert, f"{name}.key": end.key}
    return {
        **{f"etc/pynq-ecc/{name}": text for name, text in files.items()},
        "etc/passwd": "root:x:0:0::/:/bin/sh\nnobody:x:65534:65534::/:/bin/false\n",
        "etc/group": "root:x:0:\nnogroup:x:65534:\n",
    }


@contextmanager
def boot() -> Iterator[Guest]:
    """Yield a guest with the bundle unpacked, but not installed."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        files = {"bundle.tar.gz": make_bundle(BOARD, BUILD / "overlay" / BOARD, folder)}
        for path, text in _credentials().items():
            files[path] = folder / Path(path).name
            files[path].write_text(text)
        guest = Guest({**network.guest_files(), **files}, _PACKAGES)
    with guest:
        guest.run("tar xzf /bundle.tar.gz -C /")
        yield guest


def ipsec(guest: Guest) -> Iterator[str]:
    """Run ESP between the engine and the kernel's own software, with each cipher."""
    for number, cipher in enumerate(network.CIPHERS):
        if number:
            network.unload(guest)
        network.protect(guest, "far", cipher)
        guest.run(network.LOAD)
        network.protect(guest, "near", cipher)
        before = network.counters(guest)
        guest.run(network.round_trips(ROUND_TRIPS, _BYTES))
        counters = network.counters(guest).items()
        yield f"{cipher}: " + " ".join(f"{name}={value - before[name]}" for name, value in counters)
        network.unprotect(guest)


def openvpn(guest: Guest) -> list[str]:
    """Run the sample configs, the server on both engines, and return what it says of them."""
    remote = f"s/^remote [^ ]*/remote {ADDRESSES['far']}/"
    guest.run("modprobe tun && cp /opt/pynq-ecc/samples/*.conf /etc/pynq-ecc/")
    guest.run(f"sed -i '{remote}' /etc/pynq-ecc/client.conf")
    for end, host, policy in (("server", "far", "require"), ("client", "near", "off")):
        # Not `ip netns exec`, whose new /sys would hide the FPGA manager's state.
        command = f"nsenter -n/run/netns/{host} {_OPENVPN} --config {end}.conf"
        guest.run(f": >/tmp/{end}; PYNQ_ECC_POLICY={policy} {command} >/tmp/{end} 2>&1 & {end}=$!")
        waiting = f"! grep -q 'Sequence Completed' /tmp/{end} && kill -0 ${end}"
        guest.run(f"while {waiting}; do sleep 0.5; done; kill -0 ${end} || ! cat /tmp/{end}")
    guest.run(network.round_trips(ROUND_TRIPS, _BYTES, _SERVER_ADDRESS))
    log = guest.run("kill $client $server; wait; cat /tmp/server")
    if not re.search(r"totals:.* packets=[1-9].* software_packets=0", log):
        raise GuestError(f"the engine did not carry the tunnel:\n{log}")
    return re.findall("pynq-ecc: (.*)", log)


def main() -> None:
    say(f"Booting Linux {KERNEL.release} under QEMU, with the emulators as its devices")
    with boot() as guest:
        say("Installing the bundle. The guest has no compiler, so its module is cross-built")
        print(guest.run(INSTALL))
        network.join_hosts(guest)
        say(f"IPsec: {ROUND_TRIPS} round trips of {_BYTES} bytes, with software at the far end")
        for line in ipsec(guest):
            print(line)
        say(f"OpenVPN: a handshake and {ROUND_TRIPS} round trips, with a client in software")
        print(*openvpn(guest), sep="\n")


if __name__ == "__main__":
    with exit_on_error():
        main()
