"""What the ARM's Python runs under the counter: each named call, on the driver's path for a board.

Its arguments are the counter's live file, a sysfs, the window, the emulator's pid, the number of
items and the calls.
"""

import hashlib
import math
import mmap
import os
import signal
import struct
import sys
import time
from collections.abc import Callable
from pathlib import Path

from pynq_ecc._connect import Connection
from pynq_ecc._device import batch, board, queue
from pynq_ecc._device.window import Window
from pynq_ecc._spec.curve_names import nist_curve
from pynq_ecc._spec.curves import CURVE25519
from pynq_ecc._spec.known_answers import ED25519_EXAMPLE
from pynq_ecc._spec.layout import WINDOW_BYTES, Register

# A read of this word, which the driver never touches, begins or ends a call in the trace.
MARK = Register.INTERRUPT_STATUS // 4

_KEYS = 5  # neighbours differ, so that the driver reads every item's key


class _BoardWindow(Window):
    """The emulator runs only while the driver waits, or it could overtake this slow guest."""

    def __init__(self, device: str, emulator: int) -> None:
        super().__init__(device, board=True)
        self.bus.is_memory, self.timeout, self._emulator = False, math.inf, emulator

    def _sleep(self, waited: float) -> bool:
        os.kill(self._emulator, signal.SIGCONT)
        while not self._is_idle():
            time.sleep(0.001)
        os.kill(self._emulator, signal.SIGSTOP)
        return True


def _calls(ecc: Connection, curve: str, count: int) -> dict[str, Callable[[int], bool]]:
    """Return each call on the first so many items. It says whether its answers were right."""
    if curve == CURVE25519.name:
        verify = ecc.verify_ed25519
        return {"verify_ed25519": lambda n: all(verify(*ED25519_EXAMPLE) for _ in range(n))}
    bits = nist_curve(curve).bits
    digests = [hashlib.new(f"sha{bits}", bytes([index])).digest() for index in range(_KEYS)]
    pairs = [ecc.generate_key(curve) for _ in digests]
    signed = [(Q, h, ecc.sign(d, h, curve)) for (d, Q), h in zip(pairs, digests, strict=True)]
    items = [signed[index % _KEYS] for index in range(count)]
    points, hashes, signatures = zip(*items, strict=True)
    d, first = pairs[0][0], signatures[0]
    return {
        "verify_many": lambda n: all(
            ecc.verify_many(points[:n], hashes[:n], signatures[:n], curve)
        ),
        "verify": lambda n: all(ecc.verify(*item, curve) for item in items[:n]),
        "sign_many": lambda n: ecc.sign_many(d, hashes[:n], curve)[0] == first,
    }


def main(live: str, sysfs: str, device: str, emulator: str, count: str, *calls: str) -> None:
    board.SYSFS = Path(sysfs)
    # Time passes far more slowly here. On a board these batches end within one turn and one beat.
    batch.TURN_SECONDS = queue._BEAT = queue._LEASE = math.inf
    window = _BoardWindow(device, int(emulator))
    ecc = Connection(window, hardened=False)
    with Path(live).open("r+b") as file, mmap.mmap(file.fileno(), 0) as counter:
        struct.pack_into("=QQ", counter, 8, window.bus.words.ctypes.data, WINDOW_BYTES)
    for name, curve in map(str.split, calls):
        call = _calls(ecc, curve, int(count))[name]
        call(2 * _KEYS)  # Python specialises code that it has run a few times
        window.bus.cells[MARK]
        is_right = call(int(count))
        window.bus.cells[MARK]
        if not is_right:
            sys.exit(f"{name} on {curve} gave a wrong answer")


if __name__ == "__main__":
    main(*sys.argv[1:])
