"""One call through the register window: lock, identity, idle, request, response, wipe."""

import threading
import warnings
import weakref
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import NoReturn

import numpy as np

from .._errors import DeviceError
from .._spec import rsa
from .._spec.backends import LOCK_GRACE, TIMEOUTS
from .._spec.curves import P384
from .._spec.layout import (
    DESCRIPTION,
    IDENTIFY,
    IDENTITY,
    INPUT_STATUSES,
    REQUEST,
    RESPONSE,
    RSA_REQUEST,
    VERSION,
    Control,
    Status,
)
from .._spec.locks import CALL_ATTEMPTS
from .board import require_configured_fabric
from .bus import Bus, Indices, fence, indices_of
from .descriptors import Result, opening, uninterrupted
from .emulator import Emulator, simulation_behind
from .interrupt import sleep_on_interrupt
from .messages import (
    Description,
    Request,
    Response,
    pack_request,
    retagged,
    unpack_description,
    unpack_response,
)
from .waiting import Patience, wait_until

_ABANDON_SECONDS = 1.0

_DESCRIPTION = indices_of(*DESCRIPTION)
_RESPONSE = indices_of(*RESPONSE)
_REQUEST = indices_of(*REQUEST)
_RSA_REQUEST = indices_of(*RSA_REQUEST)
_ZEROS = np.zeros(len(_RSA_REQUEST), dtype=np.uint32)
_START, _IDLE = int(Control.START), int(Control.IDLE)
_ANSWERS = (Status.OK, *INPUT_STATUSES)


class _Disturbed(DeviceError):
    """This client was stopped and lost its turn, or one that was stopped may have spoilt it."""


class Window:
    """An open register window. It moves words, and leaves their meaning to its caller."""

    def __init__(self, device: str, board: bool = False, owned: Emulator | None = None) -> None:
        self.device = device
        self.owned = owned  # a private emulator, which ends with the window
        opening(lambda: self._attach(board))
        self._known_description = b""
        self._loading_thread: int | None = None
        self._is_working = False
        self._closed_in_mid_call = False

    def _attach(self, board: bool) -> None:
        self.bus = Bus.open(self.device)
        if board or not self.bus.is_memory:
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

    def exchange(
        self, request: Request, prepare: Callable[[Response], list[Request]] | None = None
    ) -> Response:
        """Make one call. For many in a row there is `Batch`, which shares the steps below.

        If `prepare` gives requests for a response, they and the call follow in the same turn.
        """
        sent = False

        def send() -> Response:
            nonlocal sent
            fresh, sent = retagged(request) if sent else request, True
            response = self._transfer(fresh)
            if prepare and (others := prepare(response)):
                for each in (*others, retagged(request)):
                    response = self._transfer(each)
            return response

        def work() -> Response:
            self._check_identity()
            response = send()
            # A client that was passed in mid-call can forge one response when it wakes, no more.
            for _ in range(self.bus.lock.queue.suspects):
                if response.corruption or response.status not in _ANSWERS or send() != response:
                    raise _Disturbed("the core's answers fail their checks, or differ")
            return response

        return self._locked(work)

    def describe(self) -> Description:
        """Return the core's description, by reading only."""
        return unpack_description(self._locked(self._check_identity))

    def is_fresh(self) -> bool:
        """Tell whether this looks like a core that has yet to name itself. It must be readable."""
        return self._is_idle() and not any(self.bus.read(_DESCRIPTION))

    def load(self, configure: Callable[[], None], test: Callable[[], object]) -> None:
        """With other clients shut out: replace the fabric, have the core name itself, test it."""

        def work() -> None:
            configure()
            self.check_reachable()
            try:
                self._loading_thread = threading.get_ident()
                self._transfer(pack_request(IDENTIFY.command(P384), {}))
                test()
            except DeviceError:
                # A server that is already running must not take up a core that failed.
                self._wipe(_DESCRIPTION)
                raise
            finally:
                self._loading_thread = None

        def in_turn() -> None:
            if not self.bus.lock.queue.pin():
                raise _Disturbed("this process was stopped")
            work()

        def go_ahead() -> None:
            # Loading is how a stuck system is mended, so a stuck client must not prevent it.
            warnings.warn(f"loading although another client holds {self.device}", stacklevel=2)
            self.bus.lock.queue.pin()
            work()

        self._locked(in_turn, go_ahead)

    def close(self) -> None:
        """Let any call of another thread end, then give up the device."""
        if self._is_working and self.bus.lock.is_mine():
            # This is a signal handler, which may never return. If it does, the call does the rest.
            self._closed_in_mid_call = True
            self._abandon()
            return
        if self._open.alive:
            self.bus.lock.between_calls(lambda: uninterrupted(self._open), self.lock_timeout)
        if self.owned:
            self.owned.close()

    def __enter__(self) -> "Window":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _locked(
        self, work: Callable[[], Result], on_timeout: Callable[[], Result] | None = None
    ) -> Result:
        """Return `work()`, done under the lock, and done again if it is disturbed."""

        def marked() -> Result:
            try:
                self._is_working = True
                return work()
            finally:
                self._is_working = False

        for _ in range(CALL_ATTEMPTS):
            try:
                if self._loading_thread == threading.get_ident():
                    return work()
                return self.bus.lock.run(marked, self.lock_timeout, on_timeout or self._busy)
            except _Disturbed as error:
                cause = str(error)
            finally:
                if self._closed_in_mid_call:
                    self.close()
        raise DeviceError(f"gave up after {CALL_ATTEMPTS} attempts: {cause}")

    def _busy(self) -> NoReturn:
        pid = self.bus.lock.queue.holder()
        raise DeviceError(
            f"timed out after {self.lock_timeout:g} s waiting for the lock on {self.device}: "
            "another client holds it" + (f" (process {pid})" if pid else "")
        )

    def _check_turn(self) -> None:
        """Come here before each block of writes, and between reading a result and trusting it."""
        if self._closed_in_mid_call:
            raise DeviceError("the connection is closed")
        if not self._has_turn():
            raise _Disturbed("this process was stopped in mid-call")

    def _has_turn(self) -> bool:
        return self._loading_thread == threading.get_ident() or self.bus.lock.queue.has_turn()

    def _check_size(self) -> None:
        if self.bus.is_truncated():
            raise DeviceError(f"{self.device} has been truncated")

    def check_reachable(self) -> None:
        """Raise `DeviceError` if the window is closed, or the fabric must not be touched."""
        if not self._open.alive:
            raise DeviceError("the connection is closed")
        self._check_size()
        if self.backend == "board":
            require_configured_fabric()

    def _check_identity(self) -> bytes:
        self.check_reachable()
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

    def _has_finished(self) -> bool:
        self._check_size()
        return not self._has_turn() or self._is_idle()

    def _sleep(self, waited: float) -> bool:
        return sleep_on_interrupt(self.bus, self._has_finished, waited)

    def _wait_for_idle(self, what: str) -> None:
        if not (self._is_idle() or wait_until(self._has_finished, self.timeout, self._sleep)):
            raise DeviceError(f"timed out after {self.timeout:g} s: the core did not finish {what}")
        if self.bus.is_memory:
            fence()

    def _transfer(self, request: Request) -> Response:
        self._wait_for_idle("an earlier command")
        self._check_turn()
        try:
            self._start(request)
            return self._finish(request)
        except BaseException:
            self._abandon()
            raise

    def _start(self, request: Request) -> None:
        self.bus.write(request.indices, request.words)
        if self.bus.is_memory:
            fence()
        self._check_turn()
        self.bus.write_control(_START)

    def _finish(self, request: Request) -> Response:
        self._wait_for_idle("the command")
        response = unpack_response(self.bus.read(request.answer), request)
        self._check_turn()
        if response.corruption:
            self._abandon()
        else:
            self._wipe(request.answer)
        return response

    def _abandon(self) -> None:
        """Leave no secret behind a call that failed or was interrupted."""
        if not (self._has_turn() or self.bus.lock.queue.take(Patience(self.lock_timeout))):
            return
        try:
            with suppress(DeviceError):
                wait_until(self._has_finished, min(self.timeout, _ABANDON_SECONDS))
        finally:
            # If another overlay has arrived, the secrets went with ours and the words are its own.
            with suppress(DeviceError):
                # A build without RSA may have a smaller buffer, in which its words would wrap.
                has_rsa = unpack_description(self._check_identity()).offers(rsa.COMMANDS[0])
                for section in (_REQUEST, _RESPONSE, *[_RSA_REQUEST] * has_rsa):
                    if self._has_turn():
                        self._wipe(section)

    def _wipe(self, indices: Indices) -> None:
        self.bus.write(indices, _ZEROS[: len(indices)])
