"""Ways for a running core to break and be mended. Each gives the `device` that a server opens."""

import os
import signal
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace

from pynq_ecc._device.emulator import CoreEmulator, Emulator
from tests.conformance.relay import Relay, get, put

TIMEOUT = 3  # seconds


@contextmanager
def hanging(folder):
    """The core stops in mid-call, and later goes on."""
    with Emulator(timeout=TIMEOUT) as emulator:
        yield SimpleNamespace(
            device=emulator.device,
            damage=lambda: os.kill(emulator.core.pid, signal.SIGSTOP),
            mend=lambda: os.kill(emulator.core.pid, signal.SIGCONT),
        )


@contextmanager
def vanishing(folder):
    """The broker goes, with its socket and its core, and later others take their place."""
    device = folder / "device"
    with ExitStack() as cleanup:
        first = cleanup.enter_context(Emulator())
        device.symlink_to(first.device)

        def damage():
            device.unlink()
            first.close()

        def mend():
            device.symlink_to(cleanup.enter_context(Emulator()).device)

        yield SimpleNamespace(device=str(device), damage=damage, mend=mend)


@contextmanager
def faulting(folder):
    """A bit of every request flips on its way, so the core itself reports a fault."""
    with CoreEmulator() as core, Relay(core, folder / "window") as relay:
        faulty = SimpleNamespace(device=relay.device, is_damaged=False)

        def flip(words):
            put(words, "request_sum", get(words, "request_sum") ^ faulty.is_damaged)
            relay.spoil_request = flip

        relay.spoil_request = flip
        faulty.damage = lambda: setattr(faulty, "is_damaged", True)
        faulty.mend = lambda: setattr(faulty, "is_damaged", False)
        yield faulty
