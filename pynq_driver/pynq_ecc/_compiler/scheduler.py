"""Decide in which clock each operation of a block starts.

A block is list-scheduled, and ends when its results have arrived. One that overlaps is modulo
scheduled, at the shortest interval between repetitions for which `overlap` finds a way.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from .._spec.isa import ADD_LATENCY, STORE_DISTANCE
from .dependences import Dependence, dependences, latency
from .language import Bank, Block, Operation
from .overlap import overlapped

_SHORTEST_BLOCK = 2  # the sequencer needs that long to fetch the next step


@dataclass(frozen=True)
class Schedule:
    """When each operation starts, counted from the start of its repetition."""

    block: Block
    passes: int
    starts: tuple[int, ...]
    length: int  # until the next block may start
    interval: int  # until the next repetition starts

    def cycles(self, times: int) -> int:
        """Return the clocks that so many repetitions take."""
        return (times - 1) * self.interval + self.length


def schedule(block: Block, passes: int) -> Schedule:
    """Schedule a block for a multiplier that takes a product every `passes` clocks."""
    edges = dependences(block, passes)
    starts = _earliest(block, edges, passes)
    interval = _length(block, starts, passes)
    if block.overlap and all(operation.length == 1 for operation in block.operations):
        slots = [slot for operation in block.operations for slot, _ in _slots(operation, passes)]
        for shorter in range(max([_SHORTEST_BLOCK, *map(slots.count, slots)]), interval):
            if found := overlapped(block.operations, edges, passes, shorter):
                starts, interval = found, shorter
                break
    return Schedule(
        block, passes, tuple(starts), max(_length(block, starts, passes), interval), interval
    )


def _slots(operation: Operation, passes: int) -> list[tuple[str, int]]:
    """Return each slot that an operation takes, and how many clocks after its start."""
    return [
        (part.slot, part.offset + clock)
        for part in operation.parts
        for clock in range(passes if part.slot == "mul" else 1)
    ]


def _earliest(block: Block, edges: Sequence[Dependence], passes: int) -> list[int]:
    """Start each operation in turn as early as its operands and its unit allow."""
    starts: list[int] = []
    busy: set[tuple[str, int]] = set()
    for i, operation in enumerate(block.operations):
        mine = (edge for edge in edges if edge.after == i and not edge.next_time)
        ready = [(starts[edge.before] + edge.delay, edge.gap) for edge in mine]
        start = max([0, *(clock for clock, _ in ready)])
        slots = _slots(operation, passes)
        while (start - 1, True) in ready or any((slot, start + at) in busy for slot, at in slots):
            start += 1
        starts.append(start)
        busy.update((slot, start + at) for slot, at in slots)
    return starts


def _length(block: Block, starts: Sequence[int], passes: int) -> int:
    """Return the clock from which any instruction may follow."""
    timed = list(zip(block.operations, starts, strict=True))
    ends = [start + operation.length for operation, start in timed]
    ends += [start + latency(operation, passes) for operation, start in timed if operation.bank]
    sums = {start + op.parts[0].offset for op, start in timed if op.bank is Bank.SUMS}
    ends += [clock + ADD_LATENCY + STORE_DISTANCE for clock in sums if clock + 1 in sums]
    return max([_SHORTEST_BLOCK, *ends])
