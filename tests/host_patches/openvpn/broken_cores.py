"""Ways for a running core to break and be mended. Each gives the `device` that a server opens."""

import mmap
import os
import signal
import threading
import time
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace

import numpy as np

from pynq_ecc._device.emulator import Emulator
from pynq_ecc._spec.layout import BUFFER_OFFSET, FIELDS, WINDOW_BYTES, Control, Register

CONTROL = Register.CONTROL // 4
BUFFER = BUFFER_OFFSET // 4


def map_words(path):
    with path.open("r+b") as file:
        return np.frombuffer(mmap.mmap(file.fileno(), WINDOW_BYTES), dtype=np.uint32)


@contextmanager
def hanging(folder):
    """The core stops in mid-call, and later goes on."""
    with Emulator() as core:
        yield SimpleNamespace(
            device=core.device,
            damage=lambda: os.kill(core.pid, signal.SIGSTOP),
            mend=lambda: os.kill(core.pid, signal.SIGCONT),
        )


@contextmanager
def vanishing(folder):
    """The core goes, with nothing but zeros at its address, and later a new one is loaded."""
    device = folder / "device"
    with ExitStack() as cleanup:
        first = cleanup.enter_context(Emulator())
        device.symlink_to(first.device)

        def damage():
            words = map_words(device)
            device.unlink()
            first.close()
            words[:] = 0
            words[CONTROL] = Control.IDLE

        def mend():
            device.symlink_to(cleanup.enter_context(Emulator()).device)

        yield SimpleNamespace(device=str(device), damage=damage, mend=mend)


@contextmanager
def faulting(folder):
    """A bit of every request flips on its way, so the core itself reports a fault."""
    device, behind = folder / "device", folder / "behind"
    flipping, finished = threading.Event(), threading.Event()

    def relay(front, back):
        while not finished.wait(0.001):
            if front[CONTROL] == Control.START:
                back[BUFFER:] = front[BUFFER:]
                back[BUFFER + FIELDS["request_sum"].offset] ^= flipping.is_set()
                back[CONTROL] = Control.START
                while back[CONTROL] & (Control.START | Control.IDLE) != Control.IDLE:
                    time.sleep(0.001)
                front[BUFFER:] = back[BUFFER:]
                front[CONTROL] = back[CONTROL]

    with Emulator() as core:
        behind.symlink_to(core.device)
        device.write_bytes(behind.read_bytes())
        thread = threading.Thread(target=relay, args=(map_words(device), map_words(behind)))
        thread.start()
        try:
            yield SimpleNamespace(device=str(device), damage=flipping.set, mend=flipping.clear)
        finally:
            finished.set()
            thread.join()
