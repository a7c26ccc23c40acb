"""Run a kernel with one bit flipped, and have its engine judge what comes out."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum

import numpy as np

from flow.checks.bench import PATIENCE, Bench, Stimulus
from flow.checks.model import State
from flow.support.errors import BuildError

# Clocks between saved states. Loading and saving one takes as long as some dozens of clocks.
_CHECKPOINT = 256
_GRACE = 400_000  # clocks beyond its usual length, after which a run counts as hung


class Outcome(Enum):
    """What became of a flip. All but the first and the last count as detected."""

    HARMLESS = "harmless"
    CORE = "core_check"
    HOST = "host_check"
    REFUSED = "input_refused"  # no answer is released, but the status blames the input
    TIME_OUT = "time_out"
    WRONG = "wrong"


@dataclass(frozen=True)
class Flip:
    """A bit of a cell, inverted just before a clock of the run."""

    clock: int
    cell: str
    bit: int


@dataclass(frozen=True)
class Job:
    """One run's input, and what a driver would make of the state in which it ends."""

    name: str
    stimulus: Stimulus
    judge: Callable[[Bench, State], Outcome]


class Target:
    """A job on the bench, run once without a fault. Use one at a time."""

    def __init__(self, bench: Bench, job: Job) -> None:
        self.bench, self.job = bench, job
        state = bench.start(job.stimulus)
        self._checkpoints: list[State] = []
        self.clocks = 0
        while bench.is_running(state) and self.clocks < PATIENCE:
            self._checkpoints.append(state.copy())
            self.clocks += len(bench.advance(state, _CHECKPOINT))
        if bench.is_running(state) or job.judge(bench, state) is not Outcome.HARMLESS:
            raise BuildError(f"{job.name} goes wrong without any fault")

    def states(self) -> Iterator[State]:
        """Yield the state before each clock. It is one array, which changes."""
        state = self._checkpoints[0].copy()
        for _ in range(self.clocks):
            yield state
            self.bench.advance(state, 1)

    def inject(self, flip: Flip) -> Outcome:
        """Run to the end, or until the state is again that of the run without a fault."""
        bench = self.bench
        index, clocks = divmod(flip.clock, _CHECKPOINT)
        state = self._checkpoints[index].copy()
        bench.advance(state, clocks)
        bench.cells[flip.cell].flip(state, flip.bit)
        # A flip that fades does so soon, so the looks come ever further apart.
        later, now = index + 1, flip.clock
        while later < len(self._checkpoints):
            bench.advance(state, later * _CHECKPOINT - now)
            if np.array_equal(state, self._checkpoints[later]):
                return Outcome.HARMLESS
            if not bench.is_running(state):
                break
            later, now = 2 * later - index, later * _CHECKPOINT
        bench.advance(state, min(PATIENCE, self.clocks + _GRACE))
        if bench.is_running(state):
            return Outcome.TIME_OUT
        return self.job.judge(bench, state)
