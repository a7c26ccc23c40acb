"""The compiler and the flags of each target."""

import platform
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from flow.support.running import Command, run
from flow.support.steps import jobs, say, show_progress

_HARDENING = ("-fstack-protector-strong", "-U_FORTIFY_SOURCE", "-D_FORTIFY_SOURCE=2")
# ARM code takes fewer instructions than Thumb, the compilers' default, for the same work.
_CORTEX_A9 = ("-mcpu=cortex-a9", "-mfpu=neon", "-marm")
_TRIPLES = {"armhf": "arm-linux-gnueabihf", "arm64": "aarch64-linux-gnu"}
_PYNQ_GLIBC = (2, 35)  # PYNQ 3's images are Ubuntu 22.04

TARGETS = ("native", *_TRIPLES)


@dataclass(frozen=True)
class Toolchain:
    """How to compile for one target. A cross target has the name of Debian's architecture."""

    name: str
    triple: str | None
    flags: tuple[str, ...]

    def tool(self, name: str) -> str:
        """Return the command of a tool such as `gcc` or `ar`."""
        return f"{self.triple}-{name}" if self.triple else name

    def fingerprint(self) -> str:
        """Return a text that changes whenever the compiler's output could."""
        return " ".join([run([self.tool("gcc"), "--version"]), *self.flags])

    def compile(
        self, sources: Sequence[Path], flags: Command, folder: Path, label: str | None = None
    ) -> list[Path]:
        """Compile C files side by side into `folder`, with progress if labelled."""
        folder.mkdir(parents=True, exist_ok=True)
        objects = [folder / f"{source.stem}.o" for source in sources]
        commands: list[Command] = [
            [self.tool("gcc"), *self.flags, *flags, "-c", source, "-o", output]
            for source, output in zip(sources, objects, strict=True)
        ]
        with ThreadPoolExecutor(jobs()) as pool:
            for done, _ in enumerate(pool.map(run, commands), start=1):
                if label:
                    show_progress(label, done, len(commands))
        return objects

    def archive(self, library: Path, objects: Sequence[Path]) -> None:
        """Replace a static library, in one step, with one of these objects."""
        partial = library.with_suffix(".partial")
        partial.parent.mkdir(exist_ok=True)
        partial.unlink(missing_ok=True)
        run([self.tool("ar"), "qcsD", partial, *objects])
        partial.replace(library)


def toolchain(target: str) -> Toolchain:
    """Return the toolchain of one of `TARGETS`."""
    for_zynq = target == "armhf" or (target == "native" and platform.machine() == "armv7l")
    flags = ("-O2", "-pipe", *_HARDENING, *(_CORTEX_A9 if for_zynq else ()))
    return Toolchain(target, _TRIPLES.get(target), flags)


def warn_if_too_new(binary: Path, make_target: str) -> None:
    """Say so if a cross-built file needs a newer C library than the boards have."""
    versions = re.findall(rb"GLIBC_(\d+)\.(\d+)", binary.read_bytes())
    major, minor = max((int(major), int(minor)) for major, minor in versions)
    if (major, minor) > _PYNQ_GLIBC:
        say(
            f"This binary needs glibc {major}.{minor}, which PYNQ 3's images do not have. For "
            f"those, run `make {make_target}` on the board, or build on Debian 12 or Ubuntu 22.04."
        )
