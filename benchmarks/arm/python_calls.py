"""Count what the Python driver does on the ARM while the core works, and while it stands still."""

import os
import statistics
import subprocess
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from flow.support.archive import unpack_package
from flow.support.paths import ROOT
from pynq_ecc._device.emulator import Emulator
from pynq_ecc._spec.layout import Register

from . import python_guest
from .instructions import Access, CountError, counted


class Share(NamedTuple):
    """An item's instructions and bus words, on average."""

    instructions: int
    words: float


class Split(NamedTuple):
    """What lies between starting the core and first polling it, and all the rest."""

    overlapped: Share
    gap: Share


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


def count_calls(calls: Sequence[tuple[str, str]], items: int) -> Iterator[Split]:
    """Run each call and curve on so many items."""
    with Emulator(cipher=False) as emulator, counted(watching=True) as run:
        sysfs = run.output.parent
        state = sysfs / "class/fpga_manager/fpga0/state"
        state.parent.mkdir(parents=True)
        state.write_text("operating\n")
        arguments = [
            f"{run.output}.live",
            str(sysfs),
            emulator.device,
            str(emulator.pid),
            str(items),
        ]
        command = [*run.qemu, *arm_python(), python_guest.__file__, *arguments]
        done = subprocess.run([*command, *map(" ".join, calls)], capture_output=True, text=True)
        if done.returncode != 0:
            raise CountError(f"the ARM's Python ended with status {done.returncode}: {done.stderr}")
        trace = run.accesses()
    if any(access.size != 4 or access.offset % 4 for access in trace):
        raise CountError("the driver made an access that was not one aligned word")
    marks = [at for at, access in enumerate(trace) if access.offset == 4 * python_guest.MARK]
    for first, last in zip(marks[::2], marks[1::2], strict=True):
        yield split(trace[first : last + 1], items)


def _is_poll(access: Access) -> bool:
    return access.offset == Register.CONTROL and not access.is_store


def split(trace: Sequence[Access], items: int) -> Split:
    """Divide a call's work. A wait counts as two polls: the last that fails, and the next."""
    instructions, words = {True: 0, False: 0}, {True: 0, False: 0}
    polls, starts, overlaps = [], 0, False
    for earlier, access in pairwise(trace):
        taken = access.instructions - earlier.instructions
        if _is_poll(earlier) and _is_poll(access):
            polls.append(taken)
            continue
        instructions[overlaps] += taken
        words[overlaps] += 1
        if access.offset == Register.CONTROL:
            overlaps = access.is_store
            starts += access.is_store
    if starts != items or not polls:
        raise CountError(
            f"the trace has {starts} commands and {len(polls)} polls for {items} items"
        )
    instructions[False] += items * statistics.median_low(polls)
    words[False] += items
    overlapped, gap = (
        Share(round(instructions[part] / items), round(words[part] / items, 1))
        for part in (True, False)
    )
    return Split(overlapped, gap)
