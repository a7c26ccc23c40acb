"""How busy Python keeps the core on a board: the ARM's counts, and the model of them."""

from collections.abc import Iterator
from itertools import product

from pynq_ecc._bench.results import MODELLED, SIMULATED, Figure, Results

from .arm.python_calls import count_calls
from .model import seconds
from .software import CORE

CALLS = tuple(product(("verify_many", "verify", "sign_many"), ("P-384", "P-256")))
PARTS = ("overlapped", "gap")
ITEMS = 400  # on a board, less than one turn at the lock


def counts() -> Iterator[Figure]:
    """Count an item of each call."""
    for (call, curve), split in zip(CALLS, count_calls(CALLS, ITEMS), strict=True):
        for part, share in zip(PARTS, split, strict=True):
            of = {"call": call, "curve": curve, "part": part}
            yield Figure("python_instructions", share.instructions, "instructions", SIMULATED, of)
            yield Figure("python_words", share.words, "words", SIMULATED, of)


def modelled(results: Results) -> Iterator[Figure]:
    """An item takes its gap, and the longer of the core's work and the host's beside it."""
    for call, curve in CALLS if results.select("python_instructions") else ():
        of = {"call": call, "curve": curve}
        overlapped, gap = (
            seconds(
                results.value("python_instructions", part=part, **of),
                words=results.value("python_words", part=part, **of),
            )
            for part in PARTS
        )
        command = {"curve": curve, "operation": call.removesuffix("_many")}
        core = seconds(0, results.value("cycles", system=CORE, build="full", **command))
        item = gap + max(core, overlapped)
        yield Figure("python_throughput", 1 / item, "1/s", MODELLED, of)
        yield Figure("core_busy", 100 * core / item, "%", MODELLED, of)
