"""One call through the register window: lock, identity, idle, request, response, wipe."""

import os
import stat
import threading
import warnings
import weakref
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import NoReturn

import numpy as np

from .._errors import DeviceError
from .._spec.backends import LOCK_GRACE, TIMEOUTS
from .._spec.curves import P384
from .._spec.layout import DESCRIPTION, IDENTIFY, IDENTITY, REQUEST, RESPONSE, VERSION, Control
from .board import require_configured_fabric
from .bus import Bus, fence, indices_of
from .descriptors import Result, opening, uninterrupted
from .emulator import Emulator, simulation_behind
from .messages import (
    Description,
    Request,
    Response,
    pack_request,
    unpack_description,
    unpack_response,
)
from .waiting import wait_until

_ABANDON_SECONDS = 1.0

_DESCRIPTION = indices_of(*DESCRIPTION)
_RESPONSE = indices_of(*RESPONSE)
_EVERYTHING = indices_of(*REQUEST, *RESPONSE)
_ZEROS = np.zeros(len(_EVERYTHING), dtype=np.uint32)
_START, _IDLE = int(Control.START), int(Control.IDLE)


class Window:
    """An open register window. It moves words and judges neither operands nor statuses."""

    def __init__(self, device: str, board: bool = False, owned: Emulator | None = None) -> None:
        self.device = device
        self.owned = owned  # a private emulator, which ends with the window
        opening(lambda: self._attach(board))
        self._known_description = b""
        self._loading_thread: int | None = None

    def _attach(self, board: bool) -> None:
        self.bus = Bus.open(self.device)
        if board or stat.S_ISCHR(os.fstat(self.bus.descriptor).st_mode):
            self.backend = "board"
        else:
            self.backend = simulation_behind(self.bus.descriptor) or "emulator"
        self.timeout: float = TIMEOUTS[self.backend]
        self.lock_timeout = self.timeout + LOCK_GRACE
        self._open = weakref.finalize(self, self.bus.close, self.lock_timeout)
        self._open.atexit = False  # a daemon thread may be in mid-call

    def call(self, command: int, operands: Mapping[str, int]) -> Response:
        """Send any command word with any request fields, and return whatever comes back."""
        return self.exchange(pack_request(command, operands))

    def exchange(self, request: Request, meanwhile: Callable[[], None] | None = None) -> Response:
        """Make one call. `meanwhile` is run while the core works."""

        def work() -> Response:
            self._check_identity()
            return self._transfer(request, meanwhile)

        return self._locked(work)

    def describe(self) -> Description:
        """Return the core's description, by reading only."""
        return unpack_description(self._locked(self._check_identity))

    def load(self, configure: Callable[[], None], test: Callable[[], object]) -> None:
        """With other clients shut out: replace the fabric, have the core name itself, test it."""

        def work() -> None:
            configure()
            self._check_reachable()
            self._transfer(pack_request(IDENTIFY.command(P384), {}), None)
            try:
                self._loading_thread = threading.get_ident()
                test()
            except DeviceError:
                # A server that is already running must not take up a core that failed.
                self.bus.write(_DESCRIPTION, _ZEROS[: len(_DESCRIPTION)])
                raise
            finally:
                self._loading_thread = None

        def go_ahead() -> None:
            # Loading is how a stuck system is mended, so a stuck client must not prevent it.
            warnings.warn(f"loading although another client holds {self.device}", stacklevel=2)
            work()

        self.bus.lock.run(work, self.lock_timeout, go_ahead)

    def close(self) -> None:
        """Let any call of another thread end, then give up the device."""
        if self._open.alive:
            self.bus.lock.between_calls(lambda: uninterrupted(self._open), self.lock_timeout)
        if self.owned:
            self.owned.close()

    def __enter__(self) -> "Window":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _locked(self, work: Callable[[], Result]) -> Result:
        if self._loading_thread == threading.get_ident():
            return work()
        return self.bus.lock.run(work, self.lock_timeout, self._busy)

    def _busy(self) -> NoReturn:
        raise DeviceError(
            f"timed out after {self.lock_timeout:g} s waiting for the lock on {self.device}: "
            "another client holds it"
        )

    def _check_reachable(self) -> None:
        if not self._open.alive:
            raise DeviceError("the connection is closed")
        if self.backend == "board":
            require_configured_fabric()

    def _check_identity(self) -> bytes:
        self._check_reachable()
        data = self.bus.read(_DESCRIPTION)
        if data != self._known_description:
            description = unpack_description(data)
            if description.identity != IDENTITY:
                raise DeviceError(
                    f"{self.device} does not show the pynq-ecc core's identity: another overlay "
                    "may be loaded. Load this one with `pynq-ecc load` or EccOverlay()"
                )
            if description.version != VERSION:
                raise DeviceError(
                    f"the core has layout version {description.version} and this driver has "
                    f"{VERSION}: install the overlay and the package from the same release"
                )
            self._known_description = data
        return data

    def _is_idle(self) -> bool:
        # Not `done`, which any reader of the control word clears.
        return self.bus.read_control() & (_START | _IDLE) == _IDLE

    def _wait_for_idle(self, what: str) -> None:
        if not (self._is_idle() or wait_until(self._is_idle, self.timeout)):
            raise DeviceError(f"timed out after {self.timeout:g} s: the core did not finish {what}")
        fence()

    def _transfer(self, request: Request, meanwhile: Callable[[], None] | None) -> Response:
        self._wait_for_idle("an earlier command")
        try:
            self.bus.write(request.indices, request.words)
            fence()
            self.bus.write_control(_START)
            if meanwhile:
                meanwhile()
            self._wait_for_idle("the command")
            response = unpack_response(self.bus.read(_RESPONSE), request)
            if response.corruption:
                self._abandon()
            else:
                self.bus.write(_RESPONSE, _ZEROS[: len(_RESPONSE)])
        except BaseException:
            self._abandon()
            raise
        return response

    def _abandon(self) -> None:
        """Leave no secret behind a call that failed or was interrupted."""
        try:
            wait_until(self._is_idle, min(self.timeout, _ABANDON_SECONDS))
        finally:
            # If another overlay has arrived, the secrets went with ours and the words are its own.
            with suppress(DeviceError):
                self._check_identity()
                self.bus.write(_EVERYTHING, _ZEROS)
