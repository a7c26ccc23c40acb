"""A kernel for QEMU's Zynq, built from Debian's source with the checks that Debian leaves out."""

import shutil
from pathlib import Path

from flow.support.errors import BuildError
from flow.support.running import run
from flow.support.steps import Stamp, exclusive, jobs, say
from host_patches.toolchains import toolchain

from .kernels import OUTPUT, Kernel

CONFIG = Path(__file__).with_name("zynq.config")

_FOLDER = OUTPUT / "zynq"
_BOARD = "zynq-zed.dtb"


def dropped_options(wanted: str, config: str) -> list[str]:
    """Return the settings that Kconfig has dropped, as it does without a word."""
    settings = (line for line in wanted.splitlines() if "CONFIG_" in line)
    return [line for line in settings if line not in config.splitlines()]


class ZynqKernel(Kernel):
    """All that it has is built in."""

    @property
    def release(self) -> str:
        return (self.headers() / "include/config/kernel.release").read_text().strip()

    @property
    def image(self) -> Path:
        return self.headers() / "arch/arm/boot/zImage"

    @property
    def device_tree(self) -> Path:
        """A ZedBoard's, which is the board that QEMU models."""
        return next((self.headers() / "arch/arm/boot/dts").rglob(_BOARD))

    def headers(self) -> Path:
        """Build the kernel, unless that has been done, and return its tree."""
        archive, tools = Kernel().source_archive(), toolchain(self.architecture)
        tree = _FOLDER / archive.name.removesuffix(".tar.xz")
        with exclusive(_FOLDER):
            stamp = Stamp(_FOLDER / "stamp", tree.name, tools.fingerprint(), CONFIG)
            if stamp.is_stale():
                say("Building a kernel for QEMU's Zynq: about ten minutes of one core")
                if not tree.exists():
                    shutil.rmtree(scratch := _FOLDER / "partial", ignore_errors=True)
                    scratch.mkdir()
                    run(["tar", "--extract", "--file", archive], scratch)
                    (scratch / tree.name).rename(tree)
                make = ["make", *self.make_variables(), f"-j{jobs()}"]
                run([*make, f"KCONFIG_ALLCONFIG={CONFIG}", "allnoconfig"], tree)
                if dropped := dropped_options(CONFIG.read_text(), (tree / ".config").read_text()):
                    raise BuildError(f"{tree.name} does not take {', '.join(dropped)}")
                run([*make, "zImage", "modules", "dtbs"], tree)
                stamp.save()
        return tree
