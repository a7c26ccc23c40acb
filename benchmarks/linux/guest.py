"""Boot Debian's ARM kernel under QEMU, with both emulators where a KV260 has its engines.

The guest's RAM is a file that the emulators map too, which gives the engine its DMA. Their windows
are RAM beyond what Linux is told of. The guest has no network device.
"""

import json
import os
import re
import select
import socket
import subprocess
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from flow.support.errors import BuildError
from flow.support.running import run
from pynq_ecc._device.emulator import anonymous_file, find_program
from pynq_ecc._spec.backends import CORE_ADDRESSES
from pynq_ecc._spec.cipher_layout import WINDOW_OFFSET
from pynq_ecc._spec.layout import WINDOW_BYTES

from .image import KERNEL, write_initrd

RAM_ADDRESS = 0x4000_0000
_RAM_BYTES = 2 << 30
_CORE_ADDRESS = CORE_ADDRESSES[1]
ENGINE_AT = _CORE_ADDRESS - RAM_ADDRESS + WINDOW_OFFSET  # in the file of the RAM
_CORE_LINE = 89
_LEVEL, _EDGE = 4, 1
_CONTROLLER = "/machine/unattached/device[{processors}]"
_PULSE_SECONDS = 0.05
_SECONDS = 300
_STATUS = re.compile(rb"@@ (\d+)\n")
_NODE = """/ {{
  fabric@{address:x} {{
    compatible = "generic-uio";
    reg = <0 {address:#x} 0 {size:#x}>;
    interrupts = <0 {line} {trigger}>;
  }};
}};
"""


class GuestError(BuildError):
    """The guest did not start, or a command in it failed."""


class Guest:
    """A running guest. `files` are by their paths in it, and `packages` are Debian's.

    One that is `counting` has a single processor and counts its instructions. Its interrupt is a
    pulse, since the emulator lowers the line long after the hardware would. `ram_address` is where
    the engine believes the RAM to begin.
    """

    def __init__(
        self,
        files: Mapping[str, Path],
        packages: Sequence[str] = (),
        counting: bool = False,
        ram_address: int = RAM_ADDRESS,
    ) -> None:
        self._counting, self._processors = counting, 1 if counting else 2
        with ExitStack() as self._undo:
            folder = Path(self._undo.enter_context(tempfile.TemporaryDirectory()))
            self.ram = anonymous_file("pynq-ecc-guest")
            self._undo.callback(os.close, self.ram)
            os.ftruncate(self.ram, _RAM_BYTES)
            self._emulate(find_program("csim"), ENGINE_AT - WINDOW_OFFSET)
            self.engine = self._emulate(find_program("csim", "cipher"), ENGINE_AT, ram_address)
            self._boot(folder, write_initrd(folder, files, packages))
            self._undo = self._undo.pop_all()

    def _spawn(self, *command: object, shared: Sequence[int] = ()) -> "subprocess.Popen[bytes]":
        process = subprocess.Popen(
            [str(word) for word in command],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            pass_fds=[self.ram, *shared],
        )
        self._undo.enter_context(process)
        self._undo.callback(process.kill)
        return process

    def _emulate(self, program: Path, *numbers: int) -> "subprocess.Popen[bytes]":
        process = self._spawn(program, self.ram, *numbers)
        if not process.stdout or process.stdout.readline() != b"ready\n":
            raise GuestError(f"{program} did not start", "run `make linux-guest`")
        return process

    def _machine(self, *options: str) -> list[str]:
        return [
            *("qemu-system-arm", "-M", ",".join(("virt,highmem=off", *options))),
            *("-cpu", "cortex-a15", "-smp", str(self._processors), "-m", f"{_RAM_BYTES}B"),
            *("-nodefaults", "-nic", "none", "-display", "none", "-no-reboot", "-accel", "tcg"),
        ]

    def _device_tree(self, folder: Path) -> Path:
        blob, text = folder / "tree.dtb", folder / "tree.dts"
        run(self._machine(f"dumpdtb={blob.name}"), folder)
        trigger = _EDGE if self._counting else _LEVEL
        node = _NODE.format(
            address=_CORE_ADDRESS, size=WINDOW_BYTES, line=_CORE_LINE, trigger=trigger
        )
        text.write_text(run(["dtc", "-q", "-O", "dts", blob]) + node)
        run(["dtc", "-q", "-o", blob, text])
        return blob

    def _boot(self, folder: Path, initrd: Path) -> None:
        (self._lines, lines), (self._monitor, monitor) = socket.socketpair(), socket.socketpair()
        self._undo.enter_context(self._lines)
        self._undo.enter_context(self._monitor)
        backend = f"memory-backend-file,id=ram,size={_RAM_BYTES},share=on"
        with lines, monitor:
            self._qemu = self._spawn(
                *self._machine("memory-backend=ram"),
                *("-object", f"{backend},mem-path=/proc/self/fd/{self.ram}"),
                *("-chardev", f"socket,id=lines,fd={lines.fileno()}"),
                *("-object", "qtest,id=qtest,chardev=lines,log=none"),
                *("-chardev", f"socket,id=monitor,fd={monitor.fileno()}"),
                *("-mon", "monitor,mode=control", "-serial", "stdio"),
                *(("-icount", "shift=1") if self._counting else ()),
                *("-kernel", KERNEL.files / f"boot/vmlinuz-{KERNEL.release}"),
                *("-initrd", initrd, "-dtb", self._device_tree(folder)),
                *("-append", "console=ttyAMA0 mem=512M cma=64M loglevel=1 panic=-1 oops=panic"),
                shared=[lines.fileno(), monitor.fileno()],
            )
        threading.Thread(target=self._relay_interrupts, daemon=True).start()
        self._finish("booting")
        self._answers = self._undo.enter_context(self._monitor.makefile())
        self._ask("qmp_capabilities")

    def _set_line(self, level: int) -> None:
        controller = _CONTROLLER.format(processors=self._processors)
        self._lines.sendall(
            f"set_irq_in {controller} unnamed-gpio-in {_CORE_LINE + 1} {level}\n".encode()
        )
        self._lines.recv(64)

    def _relay_interrupts(self) -> None:
        changes, level = self.engine.stdout, 0
        assert changes
        with suppress(OSError, ValueError, IndexError):  # either program has ended
            while True:
                patience = _PULSE_SECONDS if self._counting and level else None
                if select.select([changes], [], [], patience)[0]:
                    level = int(changes.readline().split()[1])
                self._set_line(level)
                if self._counting and level:
                    self._set_line(0)

    def _finish(self, what: str) -> str:
        console, text, deadline = self._qemu.stdout, b"", time.monotonic() + _SECONDS
        assert console
        while not (status := _STATUS.search(text)):
            ready = select.select([console], [], [], max(0, deadline - time.monotonic()))[0]
            if not (ready and (more := console.read(65536))):
                raise GuestError(f"the guest stopped in `{what}`:\n{text.decode(errors='replace')}")
            text += more
        output = text[: status.start()].decode(errors="replace").strip()
        if int(status[1]):
            raise GuestError(f"`{what}` ended with status {int(status[1])}:\n{output}")
        return output

    def run(self, command: str) -> str:
        """Run one line in the guest's shell, as root, and return what it printed."""
        assert self._qemu.stdin
        self._qemu.stdin.write(f"{command}\n".encode())
        return self._finish(command)

    def _ask(self, command: str) -> dict[str, int]:
        self._monitor.sendall(json.dumps({"execute": command}).encode())
        answers = map(json.loads, self._answers)
        return dict(next(answer["return"] for answer in answers if "return" in answer))

    def instructions(self) -> int:
        """Return how many instructions a counting guest has run, the kernel's included."""
        return self._ask("query-replay")["icount"]

    def close(self) -> None:
        """End QEMU and the emulators."""
        self._undo.close()

    def __enter__(self) -> "Guest":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
