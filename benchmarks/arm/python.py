"""The distribution's Python for armhf, under `qemu-arm`."""

import os
from pathlib import Path

from flow.support.archive import unpack_package
from flow.support.paths import ROOT


def arm_python(*module_folders: Path) -> list[str]:
    """Return the arguments of `qemu-arm` that run the distribution's Python, with its numpy."""
    root = unpack_package("python3-numpy", "armhf", with_dependencies=True)
    if not (root / "lib").exists():  # from Debian 13 on, the loader is under /usr too
        (root / "lib").symlink_to("usr/lib")
    libraries = root / "usr/lib/arm-linux-gnueabihf"
    environment = {
        "LD_LIBRARY_PATH": f"{libraries}/blas:{libraries}/lapack",
        "PYTHONHOME": root / "usr",
        "PYTHONPATH": os.pathsep.join(map(str, (ROOT / "pynq_driver", *module_folders))),
        "PYTHONHASHSEED": 0,
    }
    settings = [part for name, value in environment.items() for part in ("-E", f"{name}={value}")]
    return ["-L", str(root), *settings, str(root / "usr/bin/python3")]
