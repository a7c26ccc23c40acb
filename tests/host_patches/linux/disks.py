"""A board's SD card for the guest: Debian's systemd, udev, Python and DKMS, and both bundles."""

import shutil
import sys
import zipfile
from pathlib import Path

from benchmarks.linux import demo, network, vpn
from benchmarks.linux.image import fill_root
from benchmarks.linux.machines import VIRT
from flow.support.archive import unpack_package
from flow.support.paths import BUILD, ROOT
from flow.support.running import run
from host_patches.packaging.bundle import make_bundle

RELEASE = "e85d84d"
BOARD = Path(__file__).with_name("board")
SITE = "usr/local/share/pynq-venv/lib/python3/site-packages"
PACKAGES = (*demo.PACKAGES, "systemd", "udev", "kmod", "python3-numpy", "sed", "grep", "util-linux")
HANDOFF = '<D><PARAMETER NAME="PCW_ACT_FPGA0_PERIPHERAL_FREQMHZ" VALUE="100"/></D>'
TEXTS = {
    "etc/machine-id": "0123456789abcdef" * 2,
    "etc/modprobe.d/emulator.conf": "options pynq_ecc_cipher timeout_ms=20000",
    "usr/lib/python3/dist-packages/venv.pth": f"import site; site.addsitedir('/{SITE}')",
    "etc/systemd/system/default.target": "[Unit]\nWants=multi-user.target console.service",
}


def write_overlay(folder):
    folder.mkdir(parents=True)
    (folder / "pynq_ecc.bit").touch()
    (folder / "pynq_ecc.hwh").write_text(HANDOFF)
    return folder


def released_bundle(folder):
    """Made by the release's own script, with its installer, units and Python. OpenVPN is new."""
    folder.mkdir()
    run(["git", "archive", f"--output={folder / 'release.tar'}", RELEASE], ROOT)
    run(["tar", "xf", "release.tar"], folder)
    write_overlay(folder / "build/overlay" / demo.BOARD)
    (folder / "build/openvpn").symlink_to(BUILD / "openvpn")
    (folder / "build/wheel-board").mkdir()
    with zipfile.ZipFile(folder / "build/wheel-board/release-none-any.whl", "w") as wheel:
        for path in (folder / "pynq_driver/pynq_ecc").rglob("*.*"):
            wheel.write(path, path.relative_to(folder / "pynq_driver"))
    bundling = [sys.executable, "-m", "host_patches.service.bundle", demo.BOARD]
    run(["env", "PYTHONPATH=pynq_driver", *bundling], folder)
    return next((folder / "build/bundle").iterdir())


def finish_packages(root):
    """Do the little of the packages' own scripts that is needed."""
    libraries = root / "usr/lib/arm-linux-gnueabihf"
    for name in ("blas", "lapack"):
        (libraries / f"lib{name}.so.3").symlink_to(f"{name}/lib{name}.so.3")
    (root / "bin/sh").unlink(missing_ok=True)
    (root / "bin/sh").symlink_to("busybox")
    for folder in ("applets", "dev", "proc", "run", "sys", "tmp", "var/lib/dkms"):
        (root / folder).mkdir(parents=True, exist_ok=True)
    for applet in ("awk", "diff", "gzip", "tar"):
        (root / "applets" / applet).symlink_to("../bin/busybox")
    (root / "etc/systemd/system/getty-static.service").symlink_to("/dev/null")
    (root / "usr/local/bin/strip").symlink_to("/bin/true")
    (root / f"lib/modules/{VIRT.kernel.release}/build/include").mkdir(parents=True)
    # The same release of Python as the guest's, which would take minutes over this.
    run(["/usr/bin/python3", "-m", "compileall", "-q", "-x", "/tests?/", root / "usr/lib"])


def write_disk(folder, with_release):
    root, disk = folder / "root", folder / "disk"
    files = {
        **network.guest_files(),
        **vpn.guest_files(folder),
        "new.tar.gz": make_bundle(demo.BOARD, write_overlay(folder / "overlay"), folder),
        "usr/sbin/dkms": unpack_package("dkms", "armhf") / "usr/sbin/dkms",
        "usr/local/bin/make": BOARD / "make",
        "etc/systemd/system/console.service": BOARD / "console.service",
        f"{SITE}/pynq.py": BOARD / "pynq_stand_in.py",
    }
    if with_release:
        files["released.tar.gz"] = released_bundle(folder / "release")
    fill_root(root, VIRT.kernel, files, PACKAGES)
    for name, text in TEXTS.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text + "\n")
    finish_packages(root)
    run(["/sbin/mke2fs", "-q", "-t", "ext4", "-d", root, disk, "600M"])
    shutil.rmtree(root)
    return disk
