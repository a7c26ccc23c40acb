"""Start the emulator programs, each of which serves an engine from shared memory."""

import ctypes
import fcntl
import os
import select
import subprocess
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

from .._errors import DeviceError
from .._paths import CHECKOUT, PACKAGE
from .._spec.backends import SIMULATIONS, program_name
from .._spec.cipher_layout import CHANNELS, emulated_base_of
from .._spec.layout import WINDOW_BYTES
from .descriptors import opening, uninterrupted

DEVICE_VARIABLE = "PYNQ_ECC_DEVICE"
CONFIGS = ("full", "compact")
_CIPHER = "cipher"  # the packet engine's build
_START_SECONDS = 30
_MFD_CLOEXEC = 1
_ABOVE_THE_SHELLS = 10  # a script may use descriptors up to 9 for itself

_Self = TypeVar("_Self", bound="Server")
_running: "weakref.WeakSet[Server]" = weakref.WeakSet()


def _program(simulation: str, build: str) -> Path:
    name = program_name(f"{_CIPHER}-{simulation}" if build == _CIPHER else simulation)
    if CHECKOUT:
        return CHECKOUT / "build" / build / "emulator" / name
    return PACKAGE / "_programs" / build / name


def find_program(simulation: str, config: str = "full") -> Path:
    """Return the emulator program that the wheel carries or the checkout has built."""
    program = _program(simulation, config)
    if not program.is_file():
        remedy = "in a checkout of pynq-ecc and use the Python in its .venv"
        remedy = f"in {CHECKOUT}" if CHECKOUT else remedy
        target = f"emulator-{simulation}" + ("" if config == "full" else f" CONFIG={config}")
        raise DeviceError(f"the {simulation} emulator is not built: run `make {target}` {remedy}")
    return program


def anonymous_file(name: str) -> int:
    """Return a memfd. Pythons from conda-forge and uv may lack `os.memfd_create`."""
    descriptor: int = ctypes.CDLL(None, use_errno=True).memfd_create(name.encode(), _MFD_CLOEXEC)
    if descriptor < 0:
        raise DeviceError(f"cannot make shared memory: {os.strerror(ctypes.get_errno())}")
    return descriptor


def simulation_behind(descriptor: int) -> str | None:
    """Return the simulation that serves an open window, going by the name of its memory."""
    with suppress(OSError):
        name = Path(f"/proc/self/fd/{descriptor}").readlink().name
        for simulation in SIMULATIONS:
            if name.startswith(f"memfd:{program_name(simulation)}"):
                return simulation
    return None


class Server:
    """A running emulator program: other processes reach its memory at `device`.

    It ends when it is closed or collected. If its owner is killed, it sees its standard input
    close and ends by itself. A `quiet` one does not share its owner's standard error.
    """

    def __init__(self, program: Path, name: str, size: int, quiet: bool = False) -> None:
        try:
            opening(partial(self._start, program, name, size, quiet))
            if not self._becomes_ready():
                raise DeviceError(f"the emulator {program} did not start")
        except BaseException:
            if self in _running:
                self.close()
            raise

    def _start(self, program: Path, name: str, size: int, quiet: bool) -> None:
        self._memory = memory = anonymous_file(name)
        try:
            os.ftruncate(memory, size)
            self._process = subprocess.Popen(
                [program, str(memory)],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL if quiet else None,
                pass_fds=[memory],
                start_new_session=True,  # Ctrl-C goes to the whole process group
            )
        except OSError as error:
            os.close(memory)
            raise DeviceError(f"cannot run the emulator {program}: {error.strerror}") from None
        self.pid = self._process.pid
        self.device = f"/proc/{os.getpid()}/fd/{memory}"
        self.lasting_device = f"/proc/{self.pid}/fd/{memory}"  # even after its owner has gone
        self._stop = weakref.finalize(self, _stop, self._process, memory)
        _running.add(self)

    def _becomes_ready(self) -> bool:
        output = self._process.stdout
        assert output
        waiting = select.poll()
        waiting.register(output)
        return bool(waiting.poll(1000 * _START_SECONDS)) and output.readline() == b"ready\n"

    @property
    def running(self) -> bool:
        """Whether it is alive, and still this process's own."""
        return self._process.poll() is None

    def close(self) -> None:
        """End the emulator and free its memory."""
        uninterrupted(self._stop)

    @contextmanager
    def shared_with_children(self) -> Iterator[str]:
        """Let the programs started in this block, and theirs, keep the emulator alive.

        They inherit the pipe to its standard input. Yields a path that outlasts this process.
        """
        pipe = self._process.stdin
        assert pipe
        lifeline = fcntl.fcntl(pipe, fcntl.F_DUPFD, _ABOVE_THE_SHELLS)
        far_end = os.open(f"/proc/self/fd/{lifeline}", os.O_RDONLY | os.O_NONBLOCK)
        try:
            yield self.lasting_device
        finally:
            os.close(lifeline)
            pipe.close()
            try:
                os.read(far_end, 1)
            except BlockingIOError:  # somebody still holds the pipe
                self._disown()
            os.close(far_end)

    def _disown(self) -> None:
        self._stop.detach()
        self._process.returncode = 0  # no longer this process's to wait for
        _close_pipes(self._process)

    def __enter__(self: _Self) -> _Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class CipherEmulator(Server):
    """The packet engine. Its file is the register window, and the memory of every channel."""

    def __init__(
        self, simulation: str = "csim", program: Path | None = None, quiet: bool = False
    ) -> None:
        program = program or find_program(simulation, _CIPHER)
        super().__init__(program, program.name, emulated_base_of(CHANNELS), quiet)


class Emulator(Server):
    """The core, and as `cipher` the packet engine beside it, if there is one.

    By default the full build has it wherever its program is built. The path of its file follows
    the core's window, which is how a driver finds it.
    """

    def __init__(
        self,
        simulation: str = "csim",
        config: str = "full",
        program: Path | None = None,
        quiet: bool = False,
        cipher: bool | None = None,
    ) -> None:
        self.simulation = simulation
        self.cipher: CipherEmulator | None = None
        if cipher is None:
            cipher = config == "full" and not program and _program(simulation, _CIPHER).is_file()
        program = program or find_program(simulation, config)
        super().__init__(program, program_name(simulation), WINDOW_BYTES, quiet)
        try:
            if cipher:
                self.cipher = CipherEmulator(simulation, quiet=quiet)
                self.name_engine(self.cipher.lasting_device)
        except BaseException:
            self.close()
            raise

    def name_engine(self, path: str) -> None:
        """Tell drivers where the packet engine's file is."""
        os.ftruncate(self._memory, WINDOW_BYTES)
        os.pwrite(self._memory, os.fsencode(path), WINDOW_BYTES)

    def close(self) -> None:
        """End both engines and free their memory."""
        uninterrupted(self._stop_both)

    def _stop_both(self) -> None:
        if self.cipher:
            self.cipher._stop()
        self._stop()

    @contextmanager
    def shared_with_children(self) -> Iterator[str]:
        """Share both engines, and yield the core's path."""
        with (
            self.cipher.shared_with_children() if self.cipher else nullcontext(),
            super().shared_with_children() as device,
        ):
            yield device


def _close_pipes(process: "subprocess.Popen[bytes]") -> None:
    for pipe in (process.stdin, process.stdout):
        assert pipe
        pipe.close()


def _stop(process: "subprocess.Popen[bytes]", memory: int) -> None:
    process.kill()  # it has nothing to save, and a stopped process ignores anything gentler
    process.wait()
    _close_pipes(process)
    os.close(memory)


def _disown_after_fork() -> None:
    """A forked child may use an emulator, but must neither end it nor keep it alive."""
    for emulator in _running:
        emulator._disown()


os.register_at_fork(after_in_child=_disown_after_fork)
