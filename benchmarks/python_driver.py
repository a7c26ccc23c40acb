"""How busy Python keeps the core on a board: the ARM's counts, and the model of them."""

from collections.abc import Iterator
from itertools import product

from pynq_ecc._bench.results import MODELLED, SIMULATED, Figure, Results
from pynq_ecc._loaded.ed25519 import ed25519
from pynq_ecc._spec.curves import CURVE25519

from .arm.python_calls import count_calls
from .model import seconds
from .software import CORE

ED25519 = ("verify_ed25519", CURVE25519.name)
CALLS = (*product(("verify_many", "verify", "sign_many"), ("P-384", "P-256")), ED25519)
PARTS = ("overlapped", "gap")
ITEMS = 400  # on a board, less than one turn at the lock


def counts() -> Iterator[Figure]:
    """Count an item of each call."""
    for (call, curve), split in zip(CALLS, count_calls(CALLS, ITEMS), strict=True):
        for part, share in zip(PARTS, split, strict=True):
            of = {"call": call, "curve": curve, "part": part}
            yield Figure("python_instructions", share.instructions, "instructions", SIMULATED, of)
            yield Figure("python_words", share.words, "words", SIMULATED, of)
    call, curve = ED25519
    of = {"call": call, "curve": curve}
    yield Figure("program_cycles", ed25519.cycles(curve), "cycles", SIMULATED, of)


def _cycles(results: Results, call: str, curve: str) -> float:
    if (call, curve) == ED25519:
        return results.value("program_cycles", call=call, curve=curve)
    command = {"curve": curve, "operation": call.removesuffix("_many")}
    return results.value("cycles", system=CORE, build="full", **command)


def modelled(results: Results) -> Iterator[Figure]:
    """An item takes its gap, and the longer of the core's work and the host's beside it."""
    for call, curve in CALLS:
        of = {"call": call, "curve": curve}
        if not results.select("python_instructions", **of):
            continue
        overlapped, gap = (
            seconds(
                results.value("python_instructions", part=part, **of),
                words=results.value("python_words", part=part, **of),
            )
            for part in PARTS
        )
        core = seconds(0, _cycles(results, call, curve))
        item = gap + max(core, overlapped)
        yield Figure("python_throughput", 1 / item, "1/s", MODELLED, of)
        yield Figure("core_busy", 100 * core / item, "%", MODELLED, of)
