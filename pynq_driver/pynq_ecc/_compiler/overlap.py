"""Find start times with which a block's repetitions can follow each other at a given interval.

This is a small constraint solver with a fixed seed and a fixed effort, so every machine builds the
same ROM. The clocks that an operation may still start in are the bits of an integer.
"""

import random
from collections.abc import Sequence

from .dependences import Dependence
from .language import Operation

_RESTARTS = 40
_CHOICES_PER_RESTART = 150
_SPAN = 3  # intervals that one repetition may spread over


def overlapped(
    operations: Sequence[Operation], edges: Sequence[Dependence], passes: int, interval: int
) -> list[int] | None:
    """Return when each operation starts, or None if the search gives up."""
    search = _Search(operations, edges, passes, interval)
    clocks = [(1 << _SPAN * interval) - 1] * len(operations)
    products = [i for i, operation in enumerate(operations) if operation.uses("mul")]
    if len(products) * passes == interval:
        # A multiplier that never rests keeps to a grid.
        for i in products:
            clocks[i] = sum(1 << clock for clock in range(0, _SPAN * interval, passes))
    # Any schedule can be shifted, so one start is ours to choose.
    clocks[products[0] if products else 0] = 1 << interval
    if search.narrow(clocks, set(range(len(operations)))):
        for _ in range(_RESTARTS):
            search.choices_left = _CHOICES_PER_RESTART
            if found := search.choose(clocks):
                starts = [choice.bit_length() for choice in found]
                return [start - min(starts) for start in starts]
    return None


class _Search:
    def __init__(
        self,
        operations: Sequence[Operation],
        edges: Sequence[Dependence],
        passes: int,
        interval: int,
    ) -> None:
        self.random = random.Random(0)
        self.choices_left = 0
        self.failures = [1] * len(operations)
        self.interval = interval
        self.later: list[list[tuple[int, int, bool]]] = [[] for _ in operations]
        self.earlier: list[list[tuple[int, int, bool]]] = [[] for _ in operations]
        for edge in edges:
            delay = edge.delay - interval * edge.next_time
            self.later[edge.before].append((edge.after, delay, edge.gap))
            self.earlier[edge.after].append((edge.before, delay, edge.gap))
        slots = [{part.slot for part in operation.parts} for operation in operations]
        self.rivals = [
            [j for j, other in enumerate(slots) if j != i and other & own]
            for i, own in enumerate(slots)
        ]
        self.busy = [passes if "mul" in own else 1 for own in slots]
        self.every_interval = sum(1 << interval * i for i in range(_SPAN + 3))

    def narrow(self, clocks: list[int], changed: set[int]) -> bool:
        """Drop the clocks that others rule out. Return False once an operation has none left."""
        while changed:
            i = min(changed)
            changed.remove(i)
            first, last = (clocks[i] & -clocks[i]).bit_length() - 1, clocks[i].bit_length() - 1
            allowed = [(j, -1 << max(0, first + delay)) for j, delay, _ in self.later[i]]
            allowed += [(j, (1 << max(0, last - delay + 1)) - 1) for j, delay, _ in self.earlier[i]]
            if first == last:
                gaps = [(j, first + delay + 1) for j, delay, gap in self.later[i] if gap]
                gaps += [(j, first - delay - 1) for j, delay, gap in self.earlier[i] if gap]
                allowed += [(j, ~(1 << clock)) for j, clock in gaps if clock >= 0]
                taken = ((1 << 2 * self.busy[i] - 1) - 1) * self.every_interval
                taken = taken << first % self.interval >> self.interval + self.busy[i] - 1
                allowed += [(j, ~taken) for j in self.rivals[i]]
            for j, mask in allowed:
                if clocks[j] & ~mask:
                    clocks[j] &= mask
                    changed.add(j)
                    if not clocks[j]:
                        self.failures[i] += 1
                        self.failures[j] += 1
                        return False
        return True

    def choose(self, clocks: list[int]) -> list[int] | None:
        """Fix the operation with the fewest choices for its failures so far, and go on."""
        undecided = [i for i, choice in enumerate(clocks) if choice & choice - 1]
        if not undecided:
            return clocks
        i = min(undecided, key=lambda i: clocks[i].bit_count() / self.failures[i] / self.busy[i])
        options = [clock for clock in range(clocks[i].bit_length()) if clocks[i] >> clock & 1]
        for clock in sorted(options, key=lambda _: self.random.random()):
            if self.choices_left == 0:
                break
            self.choices_left -= 1
            trial = [*clocks[:i], 1 << clock, *clocks[i + 1 :]]
            if self.narrow(trial, {i}) and (found := self.choose(trial)):
                return found
        return None
