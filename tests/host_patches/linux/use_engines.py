"""Run in the guest: print what both engines answer, and how the wait for the core went."""

import json
import os
from pathlib import Path

import pynq_ecc

INTERRUPTS = Path("/sys/class/uio/uio0/event")

with pynq_ecc.connect(backend="board") as ecc:
    before = int(INTERRUPTS.read_text())
    points = {ecc.multiply(5, ecc.multiply(7)).x for _ in range(20)}
    cipher = ecc.cipher("AES-GCM", bytes(32))
    sealed = cipher.encrypt(bytes(12), b"text" * 350, b"header")
    report = {
        "user": os.getuid(),
        "backend": ecc.backend,
        "points": list(points),
        "interrupts": int(INTERRUPTS.read_text()) - before,
        "sealed": sealed.hex(),
        "counters": Path("/sys/class/misc/pynq_ecc_cipher/counters").read_text(),
    }
print(json.dumps(report))
