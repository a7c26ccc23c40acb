"""Route a placed design in iterations, timing it between them. router.cpp does the work."""

import ctypes
import os
import struct
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flow.routing import native
from flow.routing.slack import Floats, Slack
from flow.routing.timing import Pin
from flow.support.errors import BuildError

_SOURCE = Path(__file__).with_name("router.cpp")
_DATABASE_VERSION = (0x00CA7CA7, 6)  # its magic number too
# What a second user adds to a wire's cost: at first, its growth in an iteration, and at most.
_FIRST_PRESENT_FACTOR, _GROWTH, _MAX_PRESENT_FACTOR = 0.3, 1.3, 100
_HISTORY_FACTOR = 0.3  # what an iteration of being overused adds to a wire's history cost for good
_MAX_CRITICALITY = 0.995  # even the slowest path must give way in the end
_MEMORY = 0.97  # the part of a pin's criticality that outlasts an iteration
_CRITICAL = 0.92  # wires on such paths are routed again, though not overused
_TIMING_ITERATIONS = 15  # after these, only when no wire is overused
_REFINING_ITERATIONS = 40  # after the first with no overused wire


class Congested(BuildError):
    """The router was not getting anywhere."""

    def __init__(self, overused: Sequence[int], wanted: Counter[Pin]) -> None:
        super().__init__(
            f"The design does not route: {overused[-1]:,} wires are still wanted by two nets "
            f"after {len(overused)} iterations, and the fewest was {min(overused):,}.",
            "use a smaller CONFIG, or Vivado. STAGE=placed gives an estimate of the clock.",
        )
        self.wanted = wanted  # the overused wires of each net, which is known by one of its pins


def is_unroutable(overused: Sequence[int]) -> bool:
    """Tell from each iteration's overuse whether to give up. The last few wires take long."""
    fewest = min(overused)
    return len(overused) - 1 - overused.index(fewest) >= (5 if fewest > 500 else 150)


class _Router:
    """router.cpp, and the numbers that it has for the pins."""

    def __init__(self, nets: Sequence[Mapping[str, Any]], database: bytes, work: Path) -> None:
        if (
            struct.unpack_from("<ii", database, struct.unpack_from("<i", database)[0])
            != _DATABASE_VERSION
        ):
            raise BuildError(
                "This nextpnr has a new form of chip database.",
                "make flow/routing/router/chip.hpp follow its himbaechel/chipdb.h.",
            )
        self._library, self._database = native.load(_SOURCE, work), database  # read in place
        self._library.open_router.restype = ctypes.c_void_p
        self._library.add_wire.restype = self._library.write_best.restype = ctypes.c_bool
        self._router = ctypes.c_void_p(self._library.open_router(database))
        self.pins: dict[Pin, int] = {}
        self._firsts = [(net["pins"][0][0], net["pins"][0][1]) for net in nets]
        for net in nets:
            self._add_wire(net["source"], is_source=True)
            for cell, pin, wire, is_fixed in net["pins"]:
                self._add_wire(wire, is_fixed=is_fixed)
                self.pins[cell, pin] = len(self.pins)
        # The last is for the pins of the clock's nets, which are left to nextpnr.
        self.delays: Floats = np.zeros(len(self.pins) + 1, np.float32)
        self._wanted = np.zeros(len(nets), np.int32)

    def _add_wire(self, wire: str, is_source: bool = False, is_fixed: bool = False) -> None:
        if not self._library.add_wire(self._router, wire.encode(), is_source, is_fixed):
            raise BuildError(f"The chip database has no wire {wire}.")

    def iterate(
        self, criticalities: Floats, is_ripped_up: NDArray[np.bool_], present_factor: float
    ) -> int:
        """Route the pins that are asked for or have an overused wire. Count what is overused."""
        lost = self._library.route_iteration(
            self._router,
            criticalities.ctypes,
            is_ripped_up.ctypes,
            ctypes.c_float(present_factor),
            self.delays.ctypes,
        )
        if lost >= 0:
            raise BuildError("No wire leads to the pin {1} of {0}.".format(*list(self.pins)[lost]))
        step = ctypes.c_float(_HISTORY_FACTOR)
        return int(self._library.update_history(self._router, step, self._wanted.ctypes))

    def wanted(self) -> Counter[Pin]:
        return +Counter(dict(zip(self._firsts, self._wanted.tolist(), strict=True)))

    def save_best(self) -> None:
        self._library.save_best(self._router)

    def write_best(self, path: Path) -> None:
        if not self._library.write_best(self._router, os.fsencode(path)):
            raise BuildError(f"{path} cannot be written.")

    def close(self) -> None:
        self._library.close_router(self._router)


def _negotiate(
    router: _Router, slack: Slack, estimates: Floats, tell: Callable[[str], None]
) -> Floats:
    """Keep the fastest routing in which no wire is overused, and return its delays."""
    timed = np.array([router.pins.get(end, -1) for _, end in slack.wires])
    criticalities, ratios = np.zeros_like(router.delays), np.zeros_like(router.delays)
    is_ripped_up = np.ones(len(router.delays), np.bool_)
    longest, goal = slack.longest(estimates)
    overused: list[int] = []
    fastest, kept, present_factor = np.inf, router.delays, _FIRST_PRESENT_FACTOR
    while 0 not in overused or len(overused) <= overused.index(0) + _REFINING_ITERATIONS:
        ratios[timed] = np.minimum(longest / goal, 1)
        criticalities[:] = np.maximum(_MEMORY * criticalities, _MAX_CRITICALITY * ratios**5)
        if overused:
            is_timing_driven = len(overused) < _TIMING_ITERATIONS or not overused[-1]
            is_ripped_up[:] = is_timing_driven & (ratios > _CRITICAL)
        overused.append(router.iterate(criticalities, is_ripped_up, present_factor))
        longest, slowest = slack.longest(router.delays[timed])
        # A few stray paths must not make all the others look uncritical.
        goal = min(slowest, 1.1 * float(np.percentile(longest, 99.5)))
        present_factor = min(present_factor * _GROWTH, _MAX_PRESENT_FACTOR)
        if not overused[-1] and slowest < fastest:
            fastest, kept = slowest, router.delays.copy()
            router.save_best()
        if 0 not in overused and is_unroutable(overused):
            raise Congested(overused, router.wanted())
        mhz = 1e6 / slowest
        tell(f"iteration {len(overused)}; {overused[-1]:,} wires are overused; {mhz:.1f} MHz")
    return kept


def route(
    nets: Sequence[Mapping[str, Any]],
    slack: Slack,
    estimates: Floats,
    database: bytes,
    pips: Path,
    tell: Callable[[str], None],
) -> list[tuple[str, str, int]]:
    """Write each net's PIPs, and return each pin's delay. `estimates` are for `slack.wires`."""
    with closing(_Router(nets, database, pips.parent)) as router:
        delays = _negotiate(router, slack, estimates, tell)
        router.write_best(pips)
    return [(*pin, round(ps)) for pin, ps in zip(router.pins, delays[:-1].tolist(), strict=True)]
