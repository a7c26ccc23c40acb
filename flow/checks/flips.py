"""Where to flip: at random in each kind of state, and at the places that sampling would miss."""

from collections import Counter
from collections.abc import Sequence
from random import Random

from flow.checks.bench import Cell, buffer_of
from flow.checks.injection import Flip, Target
from pynq_ecc._spec.layout import FIELDS, NUMBER_WORDS

_SEQUENCER = "r_sequencer_"
_FIELD_WORDS = {
    f"buffer[{at}]" for field in FIELDS.values() for at in range(field.offset, field.end)
}
# The data has a hundred times the bits of the control, so each kind gets a share of its own.
_SHARES = {
    "sequencer": 2,
    "other control": 2,
    "ladder unit": 1,
    "pipeline": 2,
    "register file": 2,
    "buffer": 1,
}
_ENDING_WORDS = 256  # of the ROM, up to a command's last instruction
_LOOP_ROUNDS = 4  # code that runs more often than this is a loop
_LADDER_PAUSE = 64  # clocks without a step, after which a scan has ended


def _kind(cell: Cell) -> str | None:
    if cell.name.startswith("buffer["):
        return "buffer" if cell.name in _FIELD_WORDS else None
    if cell.name.startswith((_SEQUENCER, "r_command", "running", "v_")):
        return "sequencer"
    if cell.name.startswith("r_ladder_"):
        return "ladder unit"
    if cell.name.startswith("m_"):
        return "register file"
    return "other control" if cell.width < 32 else "pipeline"


def _cells(target: Target, *kinds: str) -> list[Cell]:
    return [cell for cell in target.bench.cells.values() if _kind(cell) in kinds]


def _sample(cells: Sequence[Cell], clocks: Sequence[int], count: int, random: Random) -> list[Flip]:
    chosen = random.choices(cells, [cell.width for cell in cells], k=count)
    return [Flip(random.choice(clocks), c.name, random.randrange(c.width)) for c in chosen]


def random_flips(target: Target, count: int, random: Random) -> dict[str, list[Flip]]:
    """Return about `count` flips by kind of state. Within a kind, bits and clocks are uniform."""
    share = -(-count // sum(_SHARES.values()))
    return {
        kind: _sample(_cells(target, kind), range(target.clocks), share * shares, random)
        for kind, shares in _SHARES.items()
    }


class Aims:
    """Flips that are chosen by watching the run without a fault."""

    def __init__(self, target: Target) -> None:
        self._target = target
        cells = target.bench.cells
        self._address = cells[_SEQUENCER + "address"]
        watched = (self._address, *(cells[n] for n in ("r_ladder_steps", "r_adder_result")))
        watched += (cells["r_multiplier_result"],)
        rows = (
            [*(cell.value(state) for cell in watched), buffer_of(state).nonzero()[0]]
            for state in target.states()
        )
        columns = zip(*rows, strict=True)
        self._addresses, self._steps, self._sums, self._products, self._used_words = columns

    def jumps(self) -> list[Flip]:
        """Into the code that ends a command, past the checks and the next signature."""
        end = self._addresses[-1]
        visits = {address: clock for clock, address in enumerate(self._addresses)}
        return [
            Flip(clock, self._address.name, bit)
            for address, clock in visits.items()
            for bit in range(self._address.width)
            if 0 <= end - (address ^ 1 << bit) < _ENDING_WORDS <= abs(end - address)
        ]

    def last_swaps(self) -> list[Flip]:
        """The bit that puts the ladder's points in order: either order passes the curve's check."""
        steps = self._steps
        ends = [
            clock
            for clock in range(1, len(steps) - _LADDER_PAUSE)
            if steps[clock - 1] < steps[clock] >= max(steps[clock : clock + _LADDER_PAUSE])
        ]
        return [
            Flip(end + late, "r_ladder_ring", 0) for end in ends for late in range(_LADDER_PAUSE)
        ]

    def corrections(self) -> list[Flip]:
        """The choice of a result's last correction: one that is off by the modulus is congruent."""
        made = [
            values.index(result)
            for result in self._target.case.results
            for values in (self._sums, self._products)
            if result > 1 and result in values
        ]
        bits = [
            (cell.name, bit)
            for cell in _cells(self._target, "other control")
            for bit in range(cell.width)
            if cell.width <= 2 or ("carries" in cell.name and bit == cell.width - 1)
        ]
        return [Flip(clock - 1, name, bit) for clock in made for name, bit in bits]

    def buffer_in_use(self, count: int, random: Random) -> list[Flip]:
        """Operands and results are in the buffer for only a few clocks in a hundred."""
        used = self._used_words
        clocks = [clock for clock, words in enumerate(used) if len(words) > NUMBER_WORDS]
        return [
            Flip(clock, f"buffer[{random.choice(used[clock])}]", random.randrange(32))
            for clock in random.choices(clocks, k=count)
        ]

    def outside_loops(self, count: int, random: Random) -> list[Flip]:
        """Loading, checking and storing take a few clocks in a hundred, and have no next round."""
        rounds = Counter(self._addresses)
        clocks = [t for t, at in enumerate(self._addresses) if rounds[at] <= _LOOP_ROUNDS]
        return _sample(_cells(self._target, "sequencer", "other control"), clocks, count, random)


def aimed_flips(target: Target, count: int, random: Random) -> dict[str, list[Flip]]:
    """Return up to `count` flips for each aim."""
    aims = Aims(target)
    candidates = {
        "jumps": aims.jumps(),
        "last swaps": aims.last_swaps(),
        "corrections": aims.corrections(),
        "buffer in use": aims.buffer_in_use(count, random),
        "outside loops": aims.outside_loops(count, random),
    }
    return {aim: random.sample(flips, min(count, len(flips))) for aim, flips in candidates.items()}
