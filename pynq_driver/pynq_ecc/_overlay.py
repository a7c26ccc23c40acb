"""The overlay and the IP driver, for PYNQ."""

import asyncio
import math
import os
import threading
import warnings
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import pynq

from ._cipher.calls import BothEngines
from ._connect import Backend, checked_mode, open_core, open_link
from ._device import board, emulated_device, loading
from ._device.bitstreams import designed_clock_mhz, find_bitstream
from ._device.brokered import Brokered
from ._device.emulator import DEVICE_VARIABLE, Emulator
from ._device.link import Link
from ._device.window import Window
from ._ecc.plain_inputs import wrong_type
from ._errors import DeviceError, InvalidInput

_CLOCK_TOLERANCE = 0.01
_PACKET_ENGINE = "xilinx.com:module_ref:pynq_ecc_cipher_axi:1.0"

# A process's overlays share an emulator, as they would an FPGA. Each run of a notebook's first
# cell would otherwise add one, since widgets keep the earlier overlay alive.
_emulators: WeakKeyDictionary[Link, Emulator] = WeakKeyDictionary()


class EccDriver(BothEngines, pynq.DefaultIP):  # type: ignore[misc]
    """The core as a PYNQ IP, with the calls of `pynq_ecc.connect()`.

    The calls go through the broker, or without one under the UIO device's lock. They do not go
    through `mmio`, which would disturb other clients.
    """

    bindto = ("xilinx.com:hls:pynq_ecc:1.0", "xilinx.com:module_ref:pynq_ecc_axi:1.0")

    def __init__(self, description: dict[str, Any]) -> None:
        pynq.DefaultIP.__init__(self, description)
        # A plain pynq.Overlay supplies neither.
        link, hardened = description.get("pynq_ecc") or (_adopt(description), False)
        BothEngines.__init__(self, open_core(link, hardened))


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

    Loading pauses the broker between two calls, and stops the packet engine. Afterwards it checks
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
        self._link = open_link(backend, _shared_link)
        self._on_board = self._link.backend == "board"
        try:
            if self._on_board:
                _reach_pynq(forget_design=download)
            self._read_design(bitfile_name, options)
            if download:
                self.download()
        except BaseException:
            _close(self._link)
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
            options["device"] = emulated_device.EmulatedDevice(self._link.window_path)
        super().__init__(str(path), download=False, **options)
        if not self._on_board:
            self.clock_dict: dict[int, Any] = {}  # the emulator has no clock to set

        cores = [item for item in self.ip_dict.items() if item[1]["type"] in EccDriver.bindto]
        if len(cores) != 1:
            raise InvalidInput(f"{path} holds {len(cores)} pynq-ecc cores, and must hold one")
        self._core_name, description = cores[0]
        if self._on_board:
            _check_address(description["phys_addr"], self._link)
        description["pynq_ecc"] = self._link, self._hardened

    @property
    def ecc(self) -> EccDriver:
        driver: EccDriver = getattr(self._ip_map, self._core_name)
        return driver

    @property
    def clock_mhz(self) -> float | None:
        """The core's clock on a board, or None on the emulator."""
        return float(pynq.Clocks.fclk0_mhz) if self._on_board else None

    def download(self, dtbo: str | None = None) -> None:
        """Load the bitstream with other clients shut out, and check the result."""

        def configure() -> None:
            pynq.Overlay.download(self, dtbo)

        if self._on_board:
            _load_board(self._link, configure, self._designed_mhz, self.ip_dict, self._hardened)
        else:
            with _shutting_others_out(self._link) as window:
                configure()
                window.name_core(partial(open_core, window, self._hardened))

    def free(self) -> None:
        """Give up the device, and end an emulator that no other overlay uses.

        A board keeps its bitstream.
        """
        _close(self._link)
        if self.dtbo:
            self.remove_dtbo()


def _shutting_others_out(link: Link) -> AbstractContextManager[Window]:
    def warn() -> None:
        # Loading is how a stuck system is mended, so a stuck client must not prevent it.
        warnings.warn(f"loading although another program holds {link.window_path}", stacklevel=2)

    return link.exclusive(or_else=warn)


def _load_board(
    link: Link,
    download: Callable[[], None],
    designed_mhz: float | None,
    blocks: dict[str, Any],
    hardened: bool,
) -> None:
    has_engine = any(block["type"] == _PACKET_ENGINE for block in blocks.values())
    with _shutting_others_out(link) as window:
        loading.quiesce()
        download()
        # Before the core names itself, so that no client takes to one with a wrong clock.
        if designed_mhz:
            _settle_clock(designed_mhz)
        loading.mark_loaded(True)
        loading.mark_engine(has_engine)
        window.name_core(partial(open_core, window, hardened))
        if has_engine:
            try:
                loading.start_packet_engine()
            except DeviceError as error:
                warnings.warn(f"the packet engine cannot be used: {error}", stacklevel=2)


def _is_fresh(link: Link) -> bool:
    with link.exclusive() as window:
        return window.is_fresh()


def _adopt(description: dict[str, Any]) -> Link:
    """Open the core for a plain pynq.Overlay, and finish a load that it has made."""
    link, device = open_link("board"), description["device"]
    try:
        link.describe()
    except DeviceError:
        _check_address(description["phys_addr"], link)
        # PYNQ stamps the device when this process downloads, so the fabric is safe to read.
        if not (getattr(device, "timestamp", "") and _is_fresh(link)):
            raise
        designed_mhz = designed_clock_mhz(Path(device.bitfile_name))
        _load_board(link, lambda: None, designed_mhz, device.ip_dict, hardened=False)
    return link


def _shared_link(simulation: str) -> Link:
    running = [each for each in _emulators.values() if each.running]
    emulator = next((each for each in running if each.simulation == simulation), None)
    emulator = emulator or Emulator(simulation)
    link = Brokered(emulator.device)
    _emulators[link] = emulator
    return link


def _close(link: Link) -> None:
    link.close()
    emulator = _emulators.pop(link, None)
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


def _check_address(address: int, link: Link) -> None:
    mapped = board.address_of(link.window_path)
    if address != mapped:
        raise DeviceError(
            f"the overlay has its core at {address:#x}, but {link.window_path} maps {mapped:#x}: "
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
