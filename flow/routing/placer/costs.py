"""What a placement is judged by: its wire, dearer where it is crowded, and its slowest paths.

Costs are in rows of plain wire.
"""

import numpy as np

from flow.routing.placer.die import COLUMNS, ROWS, SIDES, Floats, Ints, Kind
from flow.routing.placer.grid import blur, filtered
from flow.routing.placer.nodes import Nodes, Role
from flow.routing.placer.sites import NO_SITE, Groups, Limits, Sites
from flow.routing.slack import Slack
from flow.routing.wire_estimate import (
    FIRST_PS,
    LAST_LUT_PIN_PS,
    OUTPUT_MUX_PS,
    PS_A_ROW,
    TO_A_FLIP_FLOP_PS,
    is_dedicated,
)

_LARGEST_BOX = 8  # a net of more nodes is taken as its spanning tree
# Wire gets dearer in a tile that more than so many cross, sideways and upwards.
_EASY_WIRES = np.array([60, 100], np.float32)
_PAIRING, _DETOUR = 3, 2  # what a LUT loses by sharing a row, and a flip-flop by a wire
_LEAST_WEIGHT = 0.1  # of a wire for the clock's sake
_MEMORY = 0.95  # the part of a wire's criticality that outlasts a timing
# A wire may use up this part of its slack in a round, and pays this much a row beyond that.
_PART_OF_SLACK, _STEEPNESS = 0.3, 40
_MOST_WATCHED_ROWS = 20


def _keys(high: Ints, low: Ints) -> Ints:
    return high.astype(np.int64) << 32 | low


def _nets(drivers: Ints, sources: Ints, sinks: Ints) -> Groups:
    """Return the nets that leave a node. One of many nodes has more wire than its box's sides."""
    keys = np.unique(np.append(_keys(drivers, sources), _keys(drivers, sinks)))
    starts = np.append(np.unique(keys >> 32, return_index=True)[1], len(keys))
    weights = np.maximum(1, 0.41 * np.sqrt(np.diff(starts)))[:, None] * SIDES
    nets = Groups(starts.astype(np.int32), keys.astype(np.int32), weights.astype(np.float32))
    return nets.only(nets.sizes > 1)


def _tiles(groups: Groups, places: Floats) -> tuple[Ints, Ints]:
    """Return the first tile of each group's box, and the one beyond its last."""
    low, high = (np.rint(corner).astype(np.int32) for corner in groups.boxes(places))
    return low, high + 1


def demand(branches: Groups, places: Floats) -> Floats:
    """Return the wires that cross each tile, sideways and upwards, if each fills its box evenly."""
    low, high = _tiles(branches, places)
    grids = []
    for axis in range(2):
        share = (high - low - 1)[:, axis] / (high - low).prod(1)
        grid = np.zeros((COLUMNS + 1, ROWS + 1))
        for x, y, sign in ((low, low, 1), (high, low, -1), (low, high, -1), (high, high, 1)):
            np.add.at(grid, (x[:, 0], y[:, 1]), sign * share)
        grids.append(filtered(grid.cumsum(0).cumsum(1)[:-1, :-1].astype(np.float32), blur(2)))
    return np.stack(grids)


class Costs:
    """Each method works from the places that the nodes have now."""

    def __init__(self, nodes: Nodes, slack: Slack, sites: Sites) -> None:
        self._slack, self._sites, self._places = slack, sites, sites.places
        self._sources = np.array([nodes.of[start[0]] for start, _ in slack.wires], np.int32)
        self._sinks = np.array([nodes.of[end[0]] for _, end in slack.wires], np.int32)
        pins, roles = [end[1] for _, end in slack.wires], nodes.records["role"]
        is_inner = (roles[self._sinks] == Role.MACRO) & (self._sources == self._sinks)
        self._is_dedicated = np.array(list(map(is_dedicated, pins, is_inner)))
        is_from_partner = nodes.records["partner"][self._sinks] == self._sources
        self._may_be_direct = (np.array(pins) == "D") & is_from_partner
        outputs = np.array([start[1] for start, _ in slack.wires])
        is_of_slice = nodes.records["needs"][self._sources] == Kind.SLICE
        is_muxed = (is_of_slice & (roles[self._sources] == Role.MACRO) & (outputs != "O6")) | (
            outputs == "O5"
        )
        self._ends_ps = OUTPUT_MUX_PS * is_muxed + LAST_LUT_PIN_PS * (np.array(pins) == "A6")
        self._is_from_lut = roles[self._sources] == Role.LUT
        self._base_penalty = np.where(roles == Role.LUT, _PAIRING, _DETOUR)

        self.nets = _nets(slack.drivers, self._sources, self._sinks)
        # Wires between the same two nodes are weighed together.
        keys, self._pair = np.unique(_keys(self._sources, self._sinks), return_inverse=True)
        self._first, self._second = (keys >> 32).astype(np.int32), keys.astype(np.int32)
        self._shares: Floats = np.zeros(len(pins), np.float32)
        self._congestion: Floats = np.ones((2, COLUMNS, ROWS), np.float32)

    def _rows(self, first: Ints, second: Ints) -> Floats:
        return np.asarray((np.abs(self._places[first] - self._places[second]) * SIDES).sum(1))

    def _delays(self) -> Floats:
        rows = self._rows(self._sources, self._sinks)
        # The second LUT of a row and its second flip-flop have the odd slots.
        site, slot = self._sites.locations[self._sources].T
        is_second = (site != NO_SITE) & (slot % 2 == 1)
        ps = FIRST_PS + PS_A_ROW * rows + self._ends_ps + OUTPUT_MUX_PS * is_second
        ps[self._may_be_direct & (rows == 0)] = TO_A_FLIP_FLOP_PS
        return np.where(self._is_dedicated, 0, ps)

    def slowest_ps(self) -> float:
        return self._slack.longest(self._delays())[1]

    def wires(self) -> Groups:
        """Return the nets, each weighted by the mean congestion cost in its box."""
        is_large = self.nets.sizes > _LARGEST_BOX
        small, branches = self.nets.only(~is_large), self._sites.trees(self.nets.only(is_large))
        crowding = demand(self._sites.trees(small) + branches, self._places)
        self._congestion += np.clip(crowding / _EASY_WIRES[:, None, None], 1, 2) ** 2
        self._congestion /= 2
        groups = small + branches
        (x0, y0), (x1, y1) = (corner.T for corner in _tiles(groups, self._places))
        sums = np.pad(self._congestion.cumsum(1, float).cumsum(2), ((0, 0), (1, 0), (1, 0)))
        inside = sums[:, x1, y1] - sums[:, x0, y1] - sums[:, x1, y0] + sums[:, x0, y0]
        weights = groups.weights * (inside / ((x1 - x0) * (y1 - y0))).T
        return Groups(groups.starts, groups.members, weights.astype(np.float32))

    def critical(self, spread: float, most: float) -> Groups:
        """Return the wires that are worth shortening for the clock, none weighing over `most`."""
        shares = self._slack.shares(self._delays(), spread)
        self._shares = _MEMORY * self._shares + (1 - _MEMORY) * shares
        weights = np.minimum(len(self._places) * self._shares, most)
        direct = self._may_be_direct
        self._sites.penalty[:] = self._base_penalty
        self._sites.penalty[self._sinks[direct]] += weights[direct] * FIRST_PS / PS_A_ROW
        leaving = np.bincount(
            self._sources, weights * (self._is_from_lut & ~direct), len(self._places)
        )
        self._sites.penalty += leaving * OUTPUT_MUX_PS / PS_A_ROW
        weights = np.bincount(self._pair, weights * ~self._is_dedicated).astype(np.float32)
        kept = (weights > _LEAST_WEIGHT) & (self._first != self._second)
        return Groups.pairs(self._first[kept], self._second[kept], weights[kept])

    def limits(self) -> Limits:
        """Keep each wire within its part of the slack, so that no other path becomes critical."""
        longest, slowest = self._slack.longest(self._delays())
        slack = np.where(self._is_dedicated, np.inf, np.maximum(0.97 * slowest - longest, 0))
        spare = np.full(len(self._first), np.inf)
        np.minimum.at(spare, self._pair, slack.astype(float) * _PART_OF_SLACK / PS_A_ROW)
        kept = (spare < _MOST_WATCHED_ROWS) & (self._first != self._second)
        first, second = self._first[kept], self._second[kept]
        allowances = _STEEPNESS * (self._rows(first, second) + spare[kept])
        weights = np.full(len(first), _STEEPNESS, np.float32)
        return Groups.pairs(first, second, weights), allowances.astype(np.float32)
