"""The timing graph as arrays, for the placer and the router, which time a design many times."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from flow.routing.timing import CLOCK_PIN, Graph

Floats = NDArray[np.floating[Any]]

_NEVER = 1e9
# Of two ways to a pin, one that is this much faster gets 1/e of the other's share.
_SOFTNESS_PS = 150


class Slack:
    """Each method takes the delay of each of the `wires`."""

    def __init__(self, graph: Graph) -> None:
        self.wires = [
            (start, end) for end, start in graph.driver.items() if not CLOCK_PIN.match(end[1])
        ]
        arcs = [(start, end, ps) for end, each in graph.arcs.items() for start, ps in each]
        number = {pin: at for at, pin in enumerate(graph.in_order())}
        edges = [*self.wires, *((start, end) for start, end, _ in arcs)]
        self._from = np.array([number[start] for start, _ in edges])
        self._to = np.array([number[end] for _, end in edges])
        self.drivers = self._from[: len(self.wires)]  # equal for the wires of one net
        self._arcs = np.array([ps for _, _, ps in arcs], np.float32)
        self._launches = np.full(len(number), -_NEVER, np.float32)
        self._launches[[number[pin] for pin in graph.launches]] = list(graph.launches.values())
        ends = [pin for pin in graph.checks if pin in number]
        self._ends = np.array([number[pin] for pin in ends])
        self._setups = np.array([graph.checks[pin][0] for pin in ends], np.float32)

        depths = [0] * len(number)
        by_end = np.argsort(self._to, kind="stable")
        for start, end in zip(self._from[by_end].tolist(), self._to[by_end].tolist(), strict=True):
            depths[end] = max(depths[end], depths[start] + 1)
        depth = np.array(depths)[self._to]
        self._levels = np.split(np.argsort(depth, kind="stable"), np.bincount(depth).cumsum()[1:-1])

    def _forward(self, wires_ps: Floats) -> tuple[Floats, Floats, Floats]:
        """Return each edge's delay, each pin's arrival, and the length of the path to each end."""
        ps, arrivals = np.append(wires_ps.astype(np.float32), self._arcs), self._launches.copy()
        for edges in self._levels:
            np.maximum.at(arrivals, self._to[edges], arrivals[self._from[edges]] + ps[edges])
        return ps, arrivals, arrivals[self._ends] + self._setups

    def longest(self, wires_ps: Floats) -> tuple[Floats, float]:
        """Return the longest path through each wire, and the longest of all."""
        ps, arrivals, paths = self._forward(wires_ps)
        rest = np.full(len(arrivals), -_NEVER, np.float32)
        rest[self._ends] = self._setups
        for edges in reversed(self._levels):
            np.maximum.at(rest, self._from[edges], rest[self._to[edges]] + ps[edges])
        ends = self._to[: len(wires_ps)]
        return np.maximum(arrivals[ends] + rest[ends], 0), float(paths.max())

    def shares(self, wires_ps: Floats, spread: float) -> Floats:
        """Return the share of the slow paths that pass through each wire.

        A path that is faster than the slowest by the fraction `spread` counts 1/e as much.
        """
        ps, arrivals, paths = self._forward(wires_ps)
        shares = np.exp(
            np.minimum(arrivals[self._from] + ps - arrivals[self._to], 0) / _SOFTNESS_PS
        )
        shares /= np.maximum(np.bincount(self._to, shares), 1)[self._to]
        through = np.zeros(len(arrivals), np.float32)
        through[self._ends] = np.exp((paths / paths.max() - 1) / spread)
        through /= through.sum()
        for edges in reversed(self._levels):
            shares[edges] *= through[self._to[edges]]
            np.add.at(through, self._from[edges], shares[edges])
        return np.asarray(shares[: len(wires_ps)])
