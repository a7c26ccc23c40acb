"""How `multiply_many` grows with its batch. The emulator's speed cancels out of the ratio."""

import multiprocessing
import os
import random
import re
from collections.abc import Iterator
from pathlib import Path

from pynq_ecc import connect, reference
from pynq_ecc._bench.results import ON_HOST, Figure
from pynq_ecc._spec.curves import P384

SIZES = (1_000, 10_000)
_CHECKED_ITEMS = 10


def scaling(sizes: tuple[int, int] = SIZES) -> Iterator[Figure]:
    """Run each size in a new process, so that its peak memory is its own."""
    seconds = []
    for size in sizes:
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            taken, peak_bytes = pool.apply(_run, (size,))
        seconds.append(taken)
        yield Figure("batch_memory", peak_bytes / 1e6, "MB", ON_HOST, {"batch": str(size)})
    of = {"batch": str(sizes[1]), "against": str(sizes[0])}
    yield Figure("batch_time_ratio", seconds[1] / seconds[0], "times", ON_HOST, of)


def _run(size: int) -> tuple[float, int]:
    """Return the processor time of driver and emulator, which other load disturbs least."""
    draw = random.Random(size)
    scalars = [draw.getrandbits(P384.bits) for _ in range(size)]
    points = [reference.generator()]
    while len(points) < size:
        following = reference.add(points[-1], points[0])
        assert following
        points.append(following)
    before = sum(os.times()[:4])
    with connect("csim") as ecc:
        products = ecc.multiply_many(scalars, points)
    seconds = sum(os.times()[:4]) - before
    for index in draw.sample(range(size), min(size, _CHECKED_ITEMS)):
        if products[index] != reference.multiply(scalars[index], points[index]):
            raise RuntimeError(f"multiply_many gave a wrong answer for item {index}")
    # Not getrusage, whose peak a process inherits from the one that started it.
    (peak_kib,) = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return seconds, 1024 * int(peak_kib)
