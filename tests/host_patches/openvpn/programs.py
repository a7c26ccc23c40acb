"""The programs that these tests run, and a way to wait for them."""

import subprocess
import time

from flow.support.paths import BUILD, ROOT

STOCK_OPENVPN = "/usr/sbin/openvpn"
QEMU = {
    "armhf": ["qemu-arm", "-cpu", "cortex-a9", "-L", "/usr/arm-linux-gnueabihf"],
    "arm64": ["qemu-aarch64", "-cpu", "cortex-a53", "-L", "/usr/aarch64-linux-gnu"],
}


def openvpn(target="native"):
    return BUILD / "openvpn" / target / "sbin" / "openvpn"


def run(*command, **options):
    options = {"cwd": ROOT, "timeout": 600, **options}
    return subprocess.run(command, capture_output=True, text=True, **options)


def wait_until(condition, timeout=120):
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.01)
