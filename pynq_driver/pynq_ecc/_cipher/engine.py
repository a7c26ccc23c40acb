"""The packet engine as a process has it: one channel, which all its connections share."""

import os
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from weakref import WeakKeyDictionary

from .._device.bus import Bus
from .._device.channel import Channel, open_channel
from .._device.descriptors import Result
from .._device.window import Window
from .._errors import DeviceError
from .._spec.cipher_layout import DEVICE_PATH, Cipher
from .packets import NAMES, Key, Packet
from .rounds import Answer, opening_test, run_round


class NoEngine(DeviceError):
    """The core has no packet engine beside it."""


class Engine:
    """It takes its channel at the first use, and another after a failure or a fork."""

    def __init__(self) -> None:
        self._channel: Channel | None = None
        self._tested: set[Cipher] = set()
        self._lock = threading.RLock()
        self._is_working = self._is_closed = False

    def prepare(self, window: Window, cipher: Cipher) -> None:
        """Make sure of a channel on which the cipher has passed its known-answer test."""
        self._locked(window, cipher, lambda _: None)

    def run(self, window: Window, key: Key, packets: Sequence[Packet], opens: bool) -> list[Answer]:
        """Run one round of packets. Other threads get their turn between rounds."""
        return self._locked(window, key.cipher, lambda own: run_round(own, key, packets, opens))

    def close(self) -> None:
        """Give the channel up, or leave that to the round that is running."""
        self._is_closed = True
        if self._lock.acquire(blocking=False):
            try:
                if not self._is_working:
                    self._leave()
            finally:
                self._lock.release()

    def _locked(self, window: Window, cipher: Cipher, work: Callable[[Channel], Result]) -> Result:
        try:
            with self._lock:
                if self._is_working:
                    raise DeviceError("a call was made from inside another, as by a signal handler")
                window.check_reachable()
                try:
                    self._is_working = True
                    return work(self._tested_channel(window, cipher))
                except BaseException:
                    self._leave()  # the engine may still be writing into it
                    raise
                finally:
                    self._is_working = False
        finally:
            if self._is_closed:
                self.close()

    def _tested_channel(self, window: Window, cipher: Cipher) -> Channel:
        self._channel = channel = self._channel or open_channel(window.bus.descriptor)
        if channel is None:
            raise NoEngine(f"there is no packet engine: {_why_missing(window)}")
        if cipher not in self._tested:
            opening_test(channel, cipher)
            self._tested.add(cipher)
        return channel

    def _leave(self) -> None:
        channel, self._channel, self._tested = self._channel, None, set()
        if channel:
            channel.close()

    def _start_afresh(self) -> None:
        """The channel stays the parent's, and the thread that held the lock is not here."""
        self._lock, self._is_working = threading.RLock(), False
        with suppress(BufferError):  # that thread may have had a view of it
            self._leave()


def _why_missing(window: Window) -> str:
    """Return what it takes to have an engine."""
    if window.backend == "board":
        return f"it needs CONFIG=full and a kernel module that provides {DEVICE_PATH}"
    return (
        "this emulator has only the core (CONFIG=full has it, after `make emulators CONFIG=cipher`)"
    )


def describe_engine(window: Window) -> str:
    """Return the engine's ciphers, or why none can be had. It sends no packet."""
    try:
        channel = open_channel(window.bus.descriptor)
    except DeviceError as error:
        return f"not available: {error}"
    if channel is None:
        return f"no packet engine: {_why_missing(window)}"
    channel.close()
    return " ".join(NAMES.values())


_engines: WeakKeyDictionary[Bus, Engine] = WeakKeyDictionary()


def engine_beside(window: Window) -> Engine:
    """Return the process's engine for this device. It ends with the device's last connection."""
    fresh = Engine()
    engine = _engines.setdefault(window.bus, fresh)
    if engine is fresh:
        window.bus.on_close.append(engine.close)
    return engine


def _after_fork() -> None:
    for engine in _engines.values():
        engine._start_afresh()


os.register_at_fork(after_in_child=_after_fork)
