"""The overlay and the IP driver, for PYNQ."""

import asyncio
import math
import os
import threading
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import pynq

from ._cipher.calls import BothEngines
from ._connect import Backend, checked_mode, open_core, open_window
from ._device import board, emulated_device, loading
from ._device.bitstreams import designed_clock_mhz, find_bitstream
from ._device.emulator import DEVICE_VARIABLE, Emulator
from ._device.window import Window
from ._ecc.plain_inputs import wrong_type
from ._errors import DeviceError, InvalidInput

_CLOCK_TOLERANCE = 0.01
_PACKET_ENGINE = "xilinx.com:module_ref:pynq_ecc_cipher_axi:1.0"

# A process's overlays share an emulator, as they would an FPGA. Each run of a notebook's first
# cell would otherwise add one, since widgets keep the earlier overlay alive.
_emulators: WeakKeyDictionary[Window, Emulator] = WeakKeyDictionary()


class EccDriver(BothEngines, pynq.DefaultIP):  # type: ignore[misc]
    """The core as a PYNQ IP, with the calls of `pynq_ecc.connect()`.

    The calls go through the UIO device and not through `mmio`, since that device carries the lock
    that all clients share.
    """

    bindto = ("xilinx.com:hls:pynq_ecc:1.0", "xilinx.com:module_ref:pynq_ecc_axi:1.0")

    def __init__(self, description: dict[str, Any]) -> None:
        pynq.DefaultIP.__init__(self, description)
        # A plain pynq.Overlay supplies neither.
        window, hardened = description.get("pynq_ecc") or (_adopt(description), False)
        BothEngines.__init__(self, open_core(window, hardened))


class _MistakenHierarchy(pynq.DefaultHierarchy):  # type: ignore[misc]
    """PYNQ 3.0.1 lists the open route's core as an empty hierarchy too, and prefers that."""

    def __new__(cls, description: dict[str, Any]) -> Any:
        return EccDriver(description["overlay"].ip_dict[description["fullpath"]])

    @staticmethod
    def checkhierarchy(description: dict[str, Any]) -> bool:
        blocks = getattr(description.get("overlay"), "ip_dict", {})
        return blocks.get(description["fullpath"], {}).get("type") in EccDriver.bindto


class EccOverlay(pynq.Overlay):  # type: ignore[misc]
    """The overlay that holds the core. Away from a board it runs on the emulator.

    Loading waits for other clients' calls to end and stops the packet engine. Afterwards it checks
    the clock, the core's identity and a known answer, and has the kernel module test the engine.

    Parameters
    ----------
    bitfile_name : str or path, optional
        A .bit file with its .hwh beside it. By default, the installed one.
    backend, hardened
        As for `pynq_ecc.connect`.
    download : bool
        False attaches to the overlay that is already loaded.
    **options
        For `pynq.Overlay`.

    Attributes
    ----------
    ecc
        The core, with the calls of `pynq_ecc.connect()`.
    """

    def __init__(
        self,
        bitfile_name: str | os.PathLike[str] | None = None,
        *,
        backend: Backend | None = None,
        hardened: bool = False,
        download: bool = True,
        **options: Any,
    ) -> None:
        if not isinstance(bitfile_name, str | os.PathLike | None):
            raise wrong_type("bitfile_name", "a path", bitfile_name)
        self._hardened = checked_mode(hardened)
        if download and backend in (None, "board") and not os.environ.get(DEVICE_VARIABLE):
            loading.provide_node()
        self._window = open_window(backend, _shared_window)
        self._on_board = self._window.backend == "board"
        try:
            if self._on_board:
                _reach_pynq(forget_design=download)
            self._read_design(bitfile_name, options)
            if download:
                self.download()
        except BaseException:
            _close(self._window)
            raise

    def _read_design(self, name: str | os.PathLike[str] | None, options: dict[str, Any]) -> None:
        if name is not None:
            path = Path(name).expanduser().absolute()
        else:
            path = find_bitstream() if self._on_board else emulated_device.DESIGN
        self._designed_mhz = designed_clock_mhz(path)
        if self._on_board:
            if self._designed_mhz is None:
                raise InvalidInput(f"{path.with_suffix('.hwh')} does not state the fabric's clock")
        else:
            options["device"] = emulated_device.EmulatedDevice(self._window)
        super().__init__(str(path), download=False, **options)
        if not self._on_board:
            self.clock_dict: dict[int, Any] = {}  # the emulator has no clock to set

        cores = [item for item in self.ip_dict.items() if item[1]["type"] in EccDriver.bindto]
        if len(cores) != 1:
            raise InvalidInput(f"{path} holds {len(cores)} pynq-ecc cores, and must hold one")
        self._core_name, description = cores[0]
        if self._on_board:
            _check_address(description["phys_addr"], self._window)
        description["pynq_ecc"] = self._window, self._hardened

    @property
    def ecc(self) -> EccDriver:
        driver: EccDriver = getattr(self._ip_map, self._core_name)
        return driver

    @property
    def clock_mhz(self) -> float | None:
        """The core's clock on a board, or None on the emulator."""
        return float(pynq.Clocks.fclk0_mhz) if self._on_board else None

    def download(self, dtbo: str | None = None) -> None:
        """Load the bitstream under the device's lock, and check the result."""

        def configure() -> None:
            pynq.Overlay.download(self, dtbo)

        if self._on_board:
            _load_board(self._window, configure, self._designed_mhz, self.ip_dict, self._hardened)
        else:
            self._window.load(configure, test=lambda: open_core(self._window, self._hardened))

    def free(self) -> None:
        """Give up the device, and end an emulator that no other overlay uses.

        A board keeps its bitstream.
        """
        _close(self._window)
        if self.dtbo:
            self.remove_dtbo()


def _load_board(
    window: Window,
    download: Callable[[], None],
    designed_mhz: float | None,
    blocks: dict[str, Any],
    hardened: bool,
) -> None:
    def configure() -> None:
        loading.quiesce()
        download()
        # Before the core names itself, so that no client takes to one with a wrong clock.
        if designed_mhz:
            _settle_clock(designed_mhz)
        loading.mark_loaded(True)

    def test() -> None:
        open_core(window, hardened)
        if any(block["type"] == _PACKET_ENGINE for block in blocks.values()):
            try:
                loading.start_packet_engine()
            except DeviceError as error:
                warnings.warn(f"packets stay in software: {error}", stacklevel=2)

    window.load(configure, test)


def _adopt(description: dict[str, Any]) -> Window:
    """Open the core for a plain pynq.Overlay, and finish a load that it has made."""
    window, device = open_window("board"), description["device"]
    try:
        window.describe()
    except DeviceError:
        _check_address(description["phys_addr"], window)
        # PYNQ stamps the device when this process downloads, so the fabric is safe to read.
        if not (getattr(device, "timestamp", "") and window.is_fresh()):
            raise
        designed_mhz = designed_clock_mhz(Path(device.bitfile_name))
        _load_board(window, lambda: None, designed_mhz, device.ip_dict, hardened=False)
    return window


def _shared_window(simulation: str) -> Window:
    running = [each for each in _emulators.values() if each.running]
    emulator = next((each for each in running if each.simulation == simulation), None)
    emulator = emulator or Emulator(simulation)
    window = Window(emulator.device)
    _emulators[window] = emulator
    return window


def _close(window: Window) -> None:
    window.close()
    emulator = _emulators.pop(window, None)
    if emulator and emulator not in _emulators.values():
        emulator.close()


def _reach_pynq(forget_design: bool) -> None:
    if threading.current_thread() is not threading.main_thread():
        try:
            asyncio.get_event_loop()
        except RuntimeError:  # PYNQ's probe asks for one, which only the main thread is given
            asyncio.set_event_loop(asyncio.new_event_loop())
    try:
        pynq.Device.active_device  # noqa: B018 (reading it probes for the device)
        if forget_design:
            pynq.PL.reset()  # PYNQ caches a design by its .bit alone, and has served stale ones
    except (OSError, RuntimeError) as error:
        if getattr(pynq.Device, "_devices", None) == []:
            del pynq.Device._devices  # or PYNQ would never probe again
        raise DeviceError(
            f"PYNQ cannot reach the FPGA ({error}): it needs root, and XILINX_XRT set as "
            "/etc/profile.d/xrt_setup.sh sets it"
        ) from None


def _check_address(address: int, window: Window) -> None:
    mapped = board.address_of(window.device)
    if address != mapped:
        raise DeviceError(
            f"the overlay has its core at {address:#x}, but {window.device} maps {mapped:#x}: "
            "it was built for another board"
        )


def _settle_clock(designed_mhz: float) -> None:
    """PYNQ copies the design's divisors, which is wrong if the PLL was booted at another rate."""

    def is_right() -> bool:
        return math.isclose(pynq.Clocks.fclk0_mhz, designed_mhz, rel_tol=_CLOCK_TOLERANCE)

    if not is_right():
        pynq.Clocks.fclk0_mhz = designed_mhz
    if not is_right():
        raise DeviceError(
            f"the overlay was built for a clock of {designed_mhz:g} MHz, and the nearest that this "
            f"board's PLL gives is {pynq.Clocks.fclk0_mhz:g} MHz: build it for that clock"
        )
