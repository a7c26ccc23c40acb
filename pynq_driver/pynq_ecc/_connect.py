"""Choose a back-end and open the core on it."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Literal

from ._cipher.calls import BothEngines
from ._device import board
from ._device.core import Core, opening_test
from ._device.emulator import DEVICE_VARIABLE, Emulator
from ._device.window import Window
from ._ecc.plain_inputs import wrong_type
from ._errors import DeviceError, InvalidInput
from ._spec.backends import SIMULATIONS

Backend = Literal["board", "csim", "rtl"]
BACKENDS = ("board", *SIMULATIONS)


def _private_window(simulation: str) -> Window:
    emulator = Emulator(simulation)
    try:
        return Window(emulator.device, owned=emulator)
    except BaseException:
        emulator.close()
        raise


def open_window(backend: str | None, emulate: Callable[[str], Window] = _private_window) -> Window:
    """Open the window of a back-end, or of the one that the environment and the machine imply."""
    if backend is not None and not (isinstance(backend, str) and backend in BACKENDS):
        raise InvalidInput(f"backend must be None or one of {', '.join(map(repr, BACKENDS))}")
    named = os.environ.get(DEVICE_VARIABLE, "")
    if named and (backend is None or (backend == "board" and Path(named).is_char_device())):
        try:
            return Window(named)
        except DeviceError as error:
            raise DeviceError(f"{error} (named by {DEVICE_VARIABLE})") from None
    if backend == "board" or (backend is None and board.is_zynq()):
        return Window(board.find_device(), board=True)
    return emulate(backend or "csim")


def checked_mode(hardened: object) -> bool:
    """Return the `hardened` argument. A string such as "no" must not pass for True."""
    if hardened not in (False, True):
        raise wrong_type("hardened", "True or False", hardened)
    return bool(hardened)


def open_core(window: Window, hardened: bool) -> Core:
    """Return the core behind a window, once it has passed the known-answer test."""
    core = Core(window, hardened)
    opening_test(core)
    return core


class Connection(BothEngines):
    """The core's calls on a window of its own. Use it in a `with` block, or call `close`."""

    def __init__(self, window: Window, hardened: bool) -> None:
        try:
            super().__init__(open_core(window, hardened))
        except BaseException:
            window.close()
            raise

    def close(self) -> None:
        """Give up the device, and end a private emulator."""
        self._core.window.close()

    def __enter__(self) -> "Connection":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        mode = ", hardened" if self._core.hardened else ""
        return f"<pynq_ecc connection: {self.backend}{mode}>"


def open_device(device: str, hardened: bool = False) -> Connection:
    """Connect to the window at a path."""
    return Connection(Window(device), hardened)


def connect(backend: Backend | None = None, hardened: bool = False) -> Connection:
    """Open the core and run a known-answer test on it.

    Parameters
    ----------
    backend : {"board", "rtl", "csim"}, optional
        The FPGA, or a private emulator of the Verilog or of the C++. By default: the window that
        PYNQ_ECC_DEVICE names, else the board when on a Zynq, else a private "csim".
    hardened : bool
        Blind secret scalars and RSA, and compute X25519 twice, at a cost in cycles.

    Raises
    ------
    DeviceError
        If the core is missing, hung or gives a wrong answer.
    """
    mode = checked_mode(hardened)
    return Connection(open_window(backend), mode)
