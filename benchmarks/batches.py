"""How time and memory grow with a batch. The emulator's speed cancels out of the ratio."""

import multiprocessing
import os
import random
import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path

from pynq_ecc import connect, reference
from pynq_ecc._bench.results import ON_HOST, Figure
from pynq_ecc._spec.curves import P256, P384

SIGNATURES = "sign_many, then verify_many"
SIZES = {"multiply_many": (1_000, 10_000), SIGNATURES: (10_000, 100_000)}
_CHECKED_ITEMS = 10

Work = Callable[[], bool]  # it says whether its answers were right


def scaling(calls: str, sizes: tuple[int, ...]) -> Iterator[Figure]:
    """Run each size in a new process, so that its peak memory is its own."""
    seconds = {}
    for size in sizes:
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            seconds[size], peak_bytes = pool.apply(_run, (calls, size))
        of = {"calls": calls, "batch": str(size)}
        yield Figure("batch_memory", peak_bytes / 1e6, "MB", ON_HOST, of)
    for small, large in pairwise(sizes):
        of = {"calls": calls, "batch": str(large), "against": str(small)}
        yield Figure("batch_time_ratio", seconds[large] / seconds[small], "times", ON_HOST, of)


def _products(size: int, draw: random.Random, sample: list[int]) -> Work:
    scalars = [draw.getrandbits(P384.bits) for _ in range(size)]
    points = [reference.generator()]
    while len(points) < size:
        following = reference.add(points[-1], points[0])
        assert following
        points.append(following)

    def work() -> bool:
        with connect("csim") as ecc:
            products = ecc.multiply_many(scalars, points)
        return all(products[at] == reference.multiply(scalars[at], points[at]) for at in sample)

    return work


def _signatures(size: int, draw: random.Random, sample: list[int]) -> Work:
    digests = [draw.randbytes(32) for _ in range(size)]

    def work() -> bool:
        with connect("csim") as ecc:
            d, public = ecc.generate_key(P256.name)
            signatures = ecc.sign_many(d, digests, P256.name)
            for at in sample:
                digests[at] = digests[at][::-1]
            verdicts = ecc.verify_many([public] * size, digests, signatures, P256.name)
        return [at for at, valid in enumerate(verdicts) if not valid] == sorted(sample)

    return work


def _run(calls: str, size: int) -> tuple[float, int]:
    """Return the processor time of driver and emulator, which other load disturbs least."""
    draw = random.Random(size)
    sample = draw.sample(range(size), min(size, _CHECKED_ITEMS))
    work = (_signatures if calls == SIGNATURES else _products)(size, draw, sample)
    before = sum(os.times()[:4])
    if not work():
        raise RuntimeError(f"{calls} gave a wrong answer")
    seconds = sum(os.times()[:4]) - before
    # Not getrusage, whose peak a process inherits from the one that started it.
    (peak_kib,) = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return seconds, 1024 * int(peak_kib)
