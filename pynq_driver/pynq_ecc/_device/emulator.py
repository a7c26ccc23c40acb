"""Start an emulator program, which serves a register window from shared memory."""

import ctypes
import os
import select
import subprocess
import weakref
from contextlib import suppress
from pathlib import Path

from .._errors import DeviceError
from .._paths import CHECKOUT, PACKAGE
from .._spec.backends import SIMULATIONS, program_name
from .._spec.layout import WINDOW_BYTES

DEVICE_VARIABLE = "PYNQ_ECC_DEVICE"
CONFIGS = ("full", "compact")
_START_SECONDS = 30
_MFD_CLOEXEC = 1

_running: "weakref.WeakSet[Emulator]" = weakref.WeakSet()


def find_program(simulation: str, config: str = "full") -> Path:
    """Return the emulator program that the wheel carries or the checkout has built."""
    name = program_name(simulation)
    if CHECKOUT:
        program = CHECKOUT / "build" / config / "emulator" / name
        remedy = f"in {CHECKOUT}"
    else:
        program = PACKAGE / "_programs" / config / name
        remedy = "in a checkout of pynq-ecc and use the Python in its .venv"
    if not program.is_file():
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


class Emulator:
    """A running emulator: other processes reach its window at `device`.

    It ends when it is closed or collected. If its owner is killed, it sees its standard input
    close and ends by itself.
    """

    def __init__(
        self, simulation: str = "csim", config: str = "full", program: Path | None = None
    ) -> None:
        program = program or find_program(simulation, config)
        self.simulation = simulation
        memory = anonymous_file(program_name(simulation))
        try:
            os.ftruncate(memory, WINDOW_BYTES)
            self._process = subprocess.Popen(
                [program, str(memory)],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                pass_fds=[memory],
                start_new_session=True,  # Ctrl-C goes to the whole process group
            )
        except OSError as error:
            os.close(memory)
            raise DeviceError(f"cannot run the emulator {program}: {error.strerror}") from None
        self.pid = self._process.pid
        self.device = f"/proc/{os.getpid()}/fd/{memory}"
        self._stop = weakref.finalize(self, _stop, self._process, memory)
        _running.add(self)
        if not self._becomes_ready():
            self.close()
            raise DeviceError(f"the emulator {program} did not start")

    def _becomes_ready(self) -> bool:
        output = self._process.stdout
        assert output
        waiting = select.poll()
        waiting.register(output)
        return bool(waiting.poll(1000 * _START_SECONDS)) and output.readline() == b"ready\n"

    def close(self) -> None:
        """End the emulator and free its memory."""
        self._stop()

    def __enter__(self) -> "Emulator":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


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
        emulator._stop.detach()
        emulator._process.returncode = 0  # not this process's child to wait for
        _close_pipes(emulator._process)


os.register_at_fork(after_in_child=_disown_after_fork)
