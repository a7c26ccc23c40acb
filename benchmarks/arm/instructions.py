"""Count an armhf program's user-space instructions under QEMU, function by function."""

import functools
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from flow.support import running
from flow.support.paths import BUILD
from host_patches.toolchains import toolchain

OUTPUT = BUILD / "benchmarks"
PLUGIN = OUTPUT / "counter_plugin.so"
# QEMU 7.2 takes a host pointer for a guest's when it passes on an ICMP error's sender, and so
# writes into the guest's heap. With the guest at a multiple of 4 GiB, the two agree.
_GUEST_BASE = ("-B", hex(1 << 32))
QEMU = ("qemu-arm", *_GUEST_BASE, "-cpu", "cortex-a9", "-L", "/usr/arm-linux-gnueabihf")
IN_LIBRARIES = " > libraries"
_SYMBOLS = "symbols"

Profile = dict[str, int]


class CountError(RuntimeError):
    """The instructions could not be counted."""


@functools.cache
def qemu_takes_plugins() -> bool:
    """Tell whether this machine's QEMU can count at all. A statically linked one cannot."""
    return "-plugin" in subprocess.run([QEMU[0], "-h"], capture_output=True, text=True).stdout


@dataclass(frozen=True)
class Counted:
    """One run under the counter: put `qemu` before the program, and read `profile` after it."""

    output: Path
    helpers: Collection[str]
    module: Path | None

    @property
    def qemu(self) -> list[str]:
        options = [f"file={PLUGIN}", f"output={self.output}"]
        options += [f"helper={prefix}" for prefix in self.helpers]
        if self.module:
            options += [f"module={self.module}", f"symbols={self.output.with_name(_SYMBOLS)}"]
        return [*QEMU, "-plugin", ",".join(option.replace(",", ",,") for option in options)]

    def so_far(self) -> int:
        """Return the running program's instructions, without its waits for the hardware."""
        return int.from_bytes(Path(f"{self.output}.live").read_bytes()[:8], sys.byteorder)

    def profile(self, leave_out: Collection[str] = ()) -> Profile:
        """Return the instructions by function, the dearest first.

        What a function spends in shared libraries stands under its name plus `IN_LIBRARIES`, and
        is left out with it.
        """
        counts: Counter[str] = Counter()
        for function, own, in_libraries, _ in self._blocks():
            counts[function] += own
            counts[function + IN_LIBRARIES] += in_libraries
        for function in leave_out:
            if function not in counts:
                raise CountError(f"{function} never ran, or was inlined, so it cannot be left out")
            del counts[function], counts[function + IN_LIBRARIES]
        return dict((+counts).most_common())

    def by_caller(self, leave_out: Collection[str] = ()) -> Profile:
        """Return the instructions by function, with those of the helpers and libraries it calls."""
        counts: Counter[str] = Counter()
        for function, *_, charged in self._blocks():
            counts[function] += charged
        for function in leave_out:
            if counts.pop(function, None) is None:
                raise CountError(f"{function} never ran, or was inlined, so it cannot be left out")
        return dict((+counts).most_common())

    def _blocks(self) -> Iterator[tuple[str, int, int, int]]:
        if not self.output.exists():
            raise CountError("the program left no count: it did not exit by itself")
        for line in self.output.read_text().splitlines():
            symbol, own, in_libraries, charged = line.split()
            # The compiler's specialised copies have names such as `f.constprop.0`.
            yield re.sub(r"(?<=\w)\..*", "", symbol), int(own), int(in_libraries), int(charged)


def _functions_of(module: Path) -> str:
    listing = running.run([toolchain("armhf").tool("nm"), "--print-size", module])
    return "".join(re.findall(r"^\w+ \w+ [tT] .*\n", listing, re.MULTILINE))


@contextmanager
def counted(helpers: Collection[str] = (), module: Path | None = None) -> Iterator[Counted]:
    """Prepare one run under the counter. `helpers` are how the names of such functions start.

    The functions of the shared object `module` are counted by name, as the program's own are.
    """
    if not qemu_takes_plugins():
        raise CountError(f"this {QEMU[0]} was built without plugins; Debian 12's has them")
    if not PLUGIN.exists():
        raise CountError(f"{PLUGIN} is missing: run `make arm-benchmarks`")
    with tempfile.TemporaryDirectory(prefix="pynq-ecc-count-") as directory:
        if module:
            Path(directory, _SYMBOLS).write_text(_functions_of(module))
        yield Counted(Path(directory, "blocks"), helpers, module and module.resolve())


def profile_program(
    *command: str | Path, leave_out: Collection[str] = (), env: Mapping[str, str] | None = None
) -> Profile:
    """Run an armhf program to its end and return its profile."""
    with counted() as run:
        done = subprocess.run([*run.qemu, *command], capture_output=True, text=True, env=env)
        if done.returncode != 0:
            raise CountError(f"{command[0]} ended with status {done.returncode}: {done.stderr}")
        return run.profile(leave_out)


def per_repeat(once: Profile, repeated: Profile, extra_repeats: int) -> Profile:
    """Return the cost of one repeat, without what a program does only at its start and end.

    Work that depends on random values differs between the runs, so an entry can be negative.
    """
    difference = Counter(repeated)
    difference.subtract(once)
    shares = ((name, round(count / extra_repeats)) for name, count in difference.most_common())
    return {name: share for name, share in shares if share}
