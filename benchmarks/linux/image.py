"""The guest's files: Debian's packages and modules, and our programs."""

import shutil
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from flow.support.archive import unpack_package
from flow.support.running import run
from flow.support.steps import Stamp, exclusive
from host_patches.lib import build as library
from host_patches.linux.kernels import OUTPUT, Kernel
from host_patches.linux.sources import NAME, module_sources
from host_patches.toolchains import toolchain

KERNEL = Kernel()
HERE = Path(__file__).parent

# None is of arch/arm, so that software is generic C, as on the images.
_MODULES = (
    *("crypto/*.ko*", "lib/crypto/*.ko*", "net/xfrm/*.ko*", "net/ipv4/esp4.ko*"),
    *("drivers/net/veth.ko*", "drivers/net/tun.ko*", "drivers/uio/uio.ko*"),
)


def engine_module() -> Path:
    """Return our module, built for the guest's kernel."""
    return KERNEL.build(NAME, module_sources())


def program(source: Path) -> Path:
    """Build a C file for the guest, with the C library."""
    tools, output = toolchain("armhf"), OUTPUT / "programs" / source.stem
    key = library.build_library(tools)
    with exclusive(output.parent):
        stamp = Stamp(output.with_suffix(".stamp"), key, source)
        if stamp.is_stale():
            flags = (*tools.flags, *library.flags("armhf"), "-static")
            run([tools.tool("gcc"), *flags, source, library.archive("armhf"), "-o", output])
            stamp.save()
    return output


def _add_modules(root: Path) -> None:
    shipped = next(KERNEL.files.glob(f"**/lib/modules/{KERNEL.release}"))
    modules = root / "lib/modules" / KERNEL.release
    for pattern in ("modules.*", *(f"kernel/{each}" for each in _MODULES)):
        for path in shipped.glob(pattern):
            _place(path, modules / path.relative_to(shipped))
    run(["/sbin/depmod", "--basedir", root, KERNEL.release])
    _place(KERNEL.uio_driver(), root / "modules/uio_pdrv_genirq.ko")


def _place(source: Path, destination: Path) -> None:
    destination.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, destination)


def write_initrd(folder: Path, files: Mapping[str, Path], packages: Sequence[str]) -> Path:
    """Pack a root file system in `folder`, with these files by their paths in the guest."""
    root, initrd = folder / "root", folder / "initrd"
    root.mkdir()
    for name in ("iproute2", *packages):
        unpacked = unpack_package(name, "armhf", with_dependencies=True)
        run(["cp", "--archive", "--force", f"{unpacked}/.", root])
    for unused in ("usr/share", "usr/lib/arm-linux-gnueabihf/gconv"):
        shutil.rmtree(root / unused, ignore_errors=True)
    _add_modules(root)
    busybox = next(unpack_package("busybox-static", "armhf").glob("**/bin/busybox"))
    for name, source in {"bin/busybox": busybox, "init": HERE / "init.sh", **files}.items():
        _place(source, root / name)
    root.chmod(0o755)
    names = "\0".join([".", *(str(path.relative_to(root)) for path in sorted(root.rglob("*")))])
    with initrd.open("wb") as packed:
        packing = ["cpio", "--create", "--null", "--quiet", "--format=newc", "--owner=0:0"]
        subprocess.run(packing, input=names.encode(), stdout=packed, cwd=root, check=True)
    shutil.rmtree(root)
    return initrd
