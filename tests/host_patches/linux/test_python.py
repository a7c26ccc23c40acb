"""Python on both engines' real devices, which the real udev gives to the group."""

import json
import shutil
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from benchmarks.linux import network
from benchmarks.linux.guest import Guest, GuestError
from benchmarks.linux.image import program
from benchmarks.linux.machines import SMALL_VIRT
from flow.support.archive import unpack_package
from flow.support.paths import ROOT
from flow.support.running import run
from pynq_ecc import reference
from pynq_ecc._spec.cipher_layout import DEVICE_PATH

HERE = Path(__file__).parent
GROUP = 900
LIBRARIES = "/usr/lib/arm-linux-gnueabihf"
PYTHON = f"LD_LIBRARY_PATH={LIBRARIES}/blas:{LIBRARIES}/lapack client {{}} python3 /use_engines.py"

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("debian")]


def python_files(folder):
    """Compiled by this machine's Python, which is the guest's release and far quicker."""
    shutil.copytree(ROOT / "pynq_driver/pynq_ecc", folder / "pynq_ecc")
    debian = unpack_package("python3-numpy", "armhf", with_dependencies=True) / "usr/lib"
    compiling = ["/usr/bin/python3", "-m", "compileall", "-q", "-x", "/tests?/|/f2py/|/distutils/"]
    run([*compiling, "--invalidation-mode=unchecked-hash", folder, *debian.glob("python3*")])
    return {str(path.relative_to(folder)): path for path in folder.rglob("*") if path.is_file()}


def test_the_group_has_both_engines(tmp_path):
    files = {
        **network.guest_files(),
        **python_files(tmp_path),
        "bin/client": program(HERE / "client.c"),
        "use_engines.py": HERE / "use_engines.py",
        "etc/udev/rules.d/60-pynq-ecc.rules": ROOT / "host_patches/packaging/60-pynq-ecc.rules",
    }
    with Guest(files, ("python3-numpy", "udev"), SMALL_VIRT) as guest:
        guest.run(f"echo pynq-ecc:x:{GROUP}: >/etc/group; rm /lib/udev/rules.d/*")
        guest.run("udevadm --version && /lib/systemd/systemd-udevd --daemon")
        # The installer triggers the core's node. The module's appears when the overlay is loaded.
        guest.run(f"udevadm trigger --subsystem-match=uio && {network.LOAD} && udevadm settle")
        modes = guest.run(f"stat -c '%g %a' /dev/uio0 {DEVICE_PATH}")
        assert modes.splitlines() == [f"{GROUP} 660"] * 2

        report = json.loads(guest.run(PYTHON.format(GROUP)))
        assert (report["user"], report["backend"]) == (65534, "board")
        assert report["points"] == [reference.multiply(35).x] and report["interrupts"] > 0
        sealed = AESGCM(bytes(32)).encrypt(bytes(12), b"text" * 350, b"header")
        assert report["sealed"] == sealed.hex() and "clients=1" in report["counters"]
        with pytest.raises(GuestError, match="no permission to open /dev/uio0"):
            guest.run(PYTHON.format(GROUP + 1))
