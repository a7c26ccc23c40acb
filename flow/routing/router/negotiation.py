"""Route a placed design in rounds, timing it between them. router.cpp does the work."""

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
# What a second user adds to a wire's cost: at first, its growth in a round, and at most.
_FIRST_PRESSURE, _GROWTH, _MOST_PRESSURE = 0.3, 1.3, 100
_PRICE_STEP = 0.3  # what a round of being contested adds to a wire's price for good
_MOST_URGENT = 0.995  # even the slowest path must give way in the end
_MEMORY = 0.97  # the part of a pin's urgency that outlasts a round
_NEARLY_SLOWEST = 0.92  # wires on such paths are routed again, though not contested
_HURRIED_ROUNDS = 15  # after these, only when no wire is contested
_POLISHING_ROUNDS = 40  # after the first with no contested wire


class Congested(BuildError):
    """The router was not getting anywhere."""

    def __init__(self, contested: Sequence[int], wanted: Counter[Pin]) -> None:
        super().__init__(
            f"The design does not route: {contested[-1]:,} wires are still wanted by two nets "
            f"after {len(contested)} rounds, and the fewest was {min(contested):,}.",
            "use a smaller CONFIG, or Vivado. STAGE=placed gives an estimate of the clock.",
        )
        self.wanted = wanted  # the contested wires of each net, which is known by one of its pins


def is_hopeless(contested: Sequence[int]) -> bool:
    """Tell from each round's contested wires whether to give up. The last few wires take long."""
    fewest = min(contested)
    return len(contested) - 1 - contested.index(fewest) >= (5 if fewest > 500 else 150)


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
        self._library.add_wire.restype = self._library.write_kept.restype = ctypes.c_bool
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

    def round(self, urgencies: Floats, is_asked: NDArray[np.bool_], pressure: float) -> int:
        """Route the pins that are asked for or have a contested wire. Count what is contested."""
        lost = self._library.route_round(
            self._router,
            urgencies.ctypes,
            is_asked.ctypes,
            ctypes.c_float(pressure),
            self.delays.ctypes,
        )
        if lost >= 0:
            raise BuildError("No wire leads to the pin {1} of {0}.".format(*list(self.pins)[lost]))
        step = ctypes.c_float(_PRICE_STEP)
        return int(self._library.raise_prices(self._router, step, self._wanted.ctypes))

    def wanted(self) -> Counter[Pin]:
        return +Counter(dict(zip(self._firsts, self._wanted.tolist(), strict=True)))

    def keep(self) -> None:
        self._library.keep(self._router)

    def write_kept(self, path: Path) -> None:
        if not self._library.write_kept(self._router, os.fsencode(path)):
            raise BuildError(f"{path} cannot be written.")

    def close(self) -> None:
        self._library.close_router(self._router)


def _negotiate(
    router: _Router, slack: Slack, guesses: Floats, tell: Callable[[str], None]
) -> Floats:
    """Keep the fastest routing in which no wire is contested, and return its delays."""
    timed = np.array([router.pins.get(end, -1) for _, end in slack.wires])
    urgencies, nearness = np.zeros_like(router.delays), np.zeros_like(router.delays)
    is_asked = np.ones(len(router.delays), np.bool_)
    longest, goal = slack.longest(guesses)
    contested: list[int] = []
    fastest, kept, pressure = np.inf, router.delays, _FIRST_PRESSURE
    while 0 not in contested or len(contested) <= contested.index(0) + _POLISHING_ROUNDS:
        nearness[timed] = np.minimum(longest / goal, 1)
        urgencies[:] = np.maximum(_MEMORY * urgencies, _MOST_URGENT * nearness**5)
        if contested:
            is_hurried = len(contested) < _HURRIED_ROUNDS or not contested[-1]
            is_asked[:] = is_hurried & (nearness > _NEARLY_SLOWEST)
        contested.append(router.round(urgencies, is_asked, pressure))
        longest, slowest = slack.longest(router.delays[timed])
        # A few stray paths must not make all the others look unhurried.
        goal = min(slowest, 1.1 * float(np.percentile(longest, 99.5)))
        pressure = min(pressure * _GROWTH, _MOST_PRESSURE)
        if not contested[-1] and slowest < fastest:
            fastest, kept = slowest, router.delays.copy()
            router.keep()
        if 0 not in contested and is_hopeless(contested):
            raise Congested(contested, router.wanted())
        mhz = 1e6 / slowest
        tell(f"round {len(contested)}; {contested[-1]:,} wires are contested; {mhz:.1f} MHz")
    return kept


def route(
    nets: Sequence[Mapping[str, Any]],
    slack: Slack,
    guesses: Floats,
    database: bytes,
    switches: Path,
    tell: Callable[[str], None],
) -> list[tuple[str, str, int]]:
    """Write each net's switches, and return each pin's delay. `guesses` are for `slack.wires`."""
    with closing(_Router(nets, database, switches.parent)) as router:
        delays = _negotiate(router, slack, guesses, tell)
        router.write_kept(switches)
    return [(*pin, round(ps)) for pin, ps in zip(router.pins, delays[:-1].tolist(), strict=True)]
