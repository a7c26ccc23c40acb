"""A process's channel of the packet engine: its memory, its ring and its doorbell."""

import errno
import mmap
import os
import secrets
import stat
from contextlib import ExitStack
from functools import partial

import numpy as np

from .._errors import DeviceError
from .._spec import cipher_layout as layout
from .._spec.backends import TIMEOUTS
from .._spec.cipher_layout import At, Control, Register
from .._spec.layout import WINDOW_BYTES
from .._spec.slots import SLOT, Completion, Descriptor, completion_in
from .bus import fence
from .byte_locks import claim_byte
from .descriptors import opening, uninterrupted
from .emulator import simulation_behind
from .waiting import wait_until

RING_BYTES = layout.RING_SLOTS * layout.SLOT_BYTES
_LONGEST_PATH = 255
_BUSY = f"all {layout.CHANNELS} channels of the packet engine are in use"


class Owner:
    """The owner's page of an emulator, which on a board only the kernel module has."""

    def __init__(self, window: mmap.mmap, seconds: float) -> None:
        self._window, self._seconds = window, seconds

    def read(self, at: int) -> int:
        """Return a register."""
        return int(np.frombuffer(self._window, np.uint32, 1, at)[0])

    def write(self, at: int, value: int) -> None:
        """Store a register, after all that was stored before."""
        fence()
        np.frombuffer(self._window, np.uint32, 1, at)[0] = value

    def stop(self, channel: int) -> None:
        """Return once the engine has let go of a channel's memory."""
        self._control(channel, 0)

    def start(self, channel: int, base: int, size: int, control: int = Control.RUN) -> None:
        """Confine a stopped channel to some memory, whose first page is its ring, and run it."""
        bounds = {layout.Channel.BASE: base, layout.Channel.SIZE: size, layout.Channel.RING: base}
        for register, value in bounds.items():
            self.write(layout.block_of(channel) + register, value)
        self.write(layout.doorbell_page_of(channel) + Register.DOORBELL, 0)
        self._control(channel, control)

    def _control(self, channel: int, control: int) -> None:
        block, state = layout.block_of(channel), control & Control.RUN
        self.write(block + layout.Channel.CONTROL, control)
        if not wait_until(lambda: self.read(block + layout.Channel.STATE) == state, self._seconds):
            verb = "start" if state else "stop"
            raise DeviceError(f"the packet engine did not {verb} a channel in {self._seconds} s")


class Channel:
    """For one thread of one process at a time. `memory` is the caller's from `RING_BYTES` on."""

    def __init__(self, path: str, seconds: float) -> None:
        self._seconds, self._submitted, self._collected = seconds, 0, 0
        self._first_ticket = secrets.randbits(8)  # so that other channels' differ
        self._undo = ExitStack()
        try:
            owned = opening(partial(self._map, path))
            self._check_identity(path)
            if owned:
                owner, number = owned
                owner.stop(number)  # a killed client leaves it running
                self.memory.madvise(mmap.MADV_REMOVE)
                owner.start(number, layout.emulated_base_of(number), layout.CHANNEL_BYTES)
        except BaseException:
            self.close()
            raise

    def _map(self, path: str) -> tuple[Owner, int] | None:
        """Return the channel that has to be started, where no kernel module has done so."""
        file = os.open(path, os.O_RDWR | os.O_NOCTTY)
        self._undo.callback(os.close, file)
        mapped = self._undo.enter_context
        doorbell_at, memory_at, owned = layout.MAP_DOORBELL, layout.MAP_MEMORY, None
        status = os.fstat(file)
        if not stat.S_ISCHR(status.st_mode):
            if status.st_size < layout.emulated_base_of(layout.CHANNELS):
                raise DeviceError(f"{path} is not the packet engine")
            number = _claim(file)
            owned = Owner(mapped(mmap.mmap(file, layout.WINDOW_BYTES)), self._seconds), number
            doorbell_at = layout.doorbell_page_of(number)
            memory_at = layout.emulated_base_of(number)
        self._page = mapped(mmap.mmap(file, layout.PAGE_BYTES, offset=doorbell_at))
        self.memory = mapped(mmap.mmap(file, layout.CHANNEL_BYTES, offset=memory_at))
        return owned

    def _check_identity(self, path: str) -> None:
        identity, version = (
            int(np.frombuffer(self._page, np.uint32, 1, at)[0])
            for at in (Register.IDENTITY, Register.VERSION)
        )
        if identity != layout.IDENTITY:
            raise DeviceError(f"{path} is not the packet engine")
        if version != layout.VERSION:
            raise DeviceError(
                f"the packet engine has layout {version}, but this driver knows {layout.VERSION}"
            )

    @property
    def room(self) -> int:
        """How many more descriptors can be submitted before one must be waited for."""
        return layout.RING_SLOTS - (self._submitted - self._collected)

    def submit(self, descriptor: Descriptor) -> int:
        """Put a descriptor into the ring, and return its number. `ring` tells the engine."""
        if not self.room:
            raise DeviceError(f"the ring holds only {layout.RING_SLOTS} packets")
        slot = descriptor.pack(self._first_ticket + self._submitted)
        at = self._slot(self._submitted)
        self.memory[at : at + len(slot)] = slot
        self._submitted += 1
        return self._submitted - 1

    def ring(self) -> None:
        """Hand over all that has been submitted."""
        fence()
        np.frombuffer(self._page, np.uint32, 1, Register.DOORBELL)[0] = self._submitted % 256

    def wait(self, number: int) -> Completion:
        """Return a completion, and free its slot and all before it. After an error, close."""
        slot = self._slot(number)
        status = slice(slot + 4 * At.STATUS, slot + 4 * At.CYCLES)
        if not wait_until(lambda: any(self.memory[status]), self._seconds):
            raise DeviceError(f"the packet engine did not answer in {self._seconds} s")
        fence()
        self._collected = max(self._collected, number + 1)
        return completion_in(self.memory[slot : slot + SLOT.size])

    @staticmethod
    def _slot(number: int) -> int:
        return number % layout.RING_SLOTS * layout.SLOT_BYTES

    def close(self) -> None:
        """Give the channel up."""
        uninterrupted(self._undo.close)

    def __enter__(self) -> "Channel":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _claim(file: int) -> int:
    for number in range(layout.CHANNELS):
        if claim_byte(file, number):
            return number
    raise DeviceError(_BUSY)


def open_channel(core: int) -> Channel | None:
    """Return a channel of the engine beside an open core, or None if there is no engine."""
    on_board = stat.S_ISCHR(os.fstat(core).st_mode)
    if on_board:
        path, backend = layout.DEVICE_PATH, "board"
    else:
        path = os.fsdecode(os.pread(core, _LONGEST_PATH, WINDOW_BYTES).partition(b"\0")[0])
        backend = simulation_behind(core) or "emulator"
    try:
        return Channel(path, TIMEOUTS[backend]) if path else None
    except OSError as error:
        if on_board and error.errno in (errno.ENOENT, errno.ENODEV):
            return None
        if error.errno == errno.EBUSY:
            raise DeviceError(_BUSY) from None
        raise DeviceError(f"cannot open the packet engine at {path}: {error.strerror}") from None
