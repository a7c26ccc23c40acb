"""Run a command with one bit flipped, and judge the response as the drivers do."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum

import numpy as np

from flow.checks.bench import Bench, State, response_in
from flow.engines.ecc.cases import Case
from pynq_ecc._device.messages import Response
from pynq_ecc._spec.layout import VERIFY, Status

_CHECKPOINT = 64  # clocks between saved states
_FAULTS = (Status.CONTROL_FAULT, Status.BAD_CHECKSUM, Status.RESULT_FAULT, Status.UNKNOWN_COMMAND)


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
    """A bit of a cell, inverted just before a clock of the command."""

    clock: int
    cell: str
    bit: int


def judge(case: Case, response: Response) -> Outcome:
    """Compare what a driver would release with the right answer."""
    if response.corruption or response.status not in tuple(Status):
        return Outcome.HOST
    if response.status in _FAULTS:
        return Outcome.CORE
    if response.status != Status.OK:
        return Outcome.HARMLESS if response.status == case.status else Outcome.REFUSED
    right = (response.x, response.y) == case.results
    if case.operation is VERIFY:
        if response.y != (response.x == case.inputs["scalar"]):
            return Outcome.HOST
        right = response.y == case.results[1]
    return Outcome.HARMLESS if right and case.status is Status.OK else Outcome.WRONG


class Target:
    """A command on the bench, run once without a fault. Use one at a time."""

    def __init__(self, bench: Bench, case: Case) -> None:
        self.bench, self.case = bench, case
        self._request = case.request()
        state = bench.start(self._request)
        self._checkpoints: list[State] = []
        self.clocks = 0
        while bench.is_running(state):
            self._checkpoints.append(state.copy())
            self.clocks += len(bench.advance(state, _CHECKPOINT))
        if judge(case, response_in(state, self._request)) is not Outcome.HARMLESS:
            raise ValueError(f"{case.name} goes wrong without any fault")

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
        for later in range(index + 1, len(self._checkpoints)):
            bench.advance(state, _CHECKPOINT - clocks)
            clocks = 0
            if np.array_equal(state, self._checkpoints[later]):
                return Outcome.HARMLESS
            if not bench.is_running(state):
                break
        bench.advance(state)
        if bench.is_running(state):
            return Outcome.TIME_OUT
        return judge(self.case, response_in(state, self._request))
