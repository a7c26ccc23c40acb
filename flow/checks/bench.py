"""A kernel's Verilog under Verilator, with its state as an array to copy, compare and flip."""

import ctypes
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from flow.checks.model import Cell, State, compiled, words_for
from flow.checks.storage import declarations
from flow.support.engine import Engine, StreamIn
from flow.support.errors import BuildError

# An entry of a trace is the buffer's address, these bits, and one for each stream that moved.
ADDRESS, READ, WRITE, DONE, FIRST_STREAM = 0xFFFF, 1 << 16, 1 << 17, 1 << 18, 1 << 19
_MOST_STREAMS = 13
# Far more than any command takes. A run that gets here counts as hung.
PATIENCE = 2_000_000


@dataclass(frozen=True)
class Stimulus:
    """What the host gives a kernel for one run: buffer words by address, and beats by stream."""

    buffer: Mapping[int, int] = field(default_factory=dict)
    streams: Mapping[str, Sequence[int]] = field(default_factory=dict)
    after: "Stimulus | None" = None  # the run before it, if it is not the first since power-up


def _packed(values: Iterable[int], bits: int) -> State:
    data = b"".join(value.to_bytes(4 * words_for(bits), "little") for value in values)
    return np.frombuffer(data, np.uint32)


class Bench:
    """An engine's kernel without its shell, a RAM for its buffer, and a queue for each stream.

    A queue holds `depth` beats and never pauses. A free-running kernel has ended once no stream has
    moved for `settle` clocks, which must be longer than it ever works in silence.
    """

    def __init__(self, engine: Engine, depth: int = 256, settle: int = 256) -> None:
        if len(engine.streams) > _MOST_STREAMS:
            raise BuildError(f"The bench serves at most {_MOST_STREAMS} streams.")
        self.engine, self._depth, self._settle = engine, depth, settle
        self.cells: dict[str, Cell] = {}
        self._power_up: list[int] = []
        declared = declarations(engine.kernel_verilog.read_text()).values()
        for item in declared:
            for row, value in enumerate(item.rows if item.kind != "rom" else ()):
                self._add(item.name, row if item.kind == "ram" else None, item.width, value)
        roms = [item for item in declared if item.kind == "rom"]
        self._library = ctypes.CDLL(str(compiled(engine, list(self.cells.values()), roms)))
        self._rom = np.concatenate([_packed((), 32), *(_packed(r.rows, r.width) for r in roms)])
        self._trace = np.zeros(PATIENCE, dtype=np.uint32)
        self._lay_out_host()

    def _add(self, storage: str, row: int | None, width: int, value: int = 0) -> None:
        cell = Cell(storage, row, width, len(self._power_up))
        self.cells[cell.name] = cell
        self._power_up.extend(_packed([value], width).tolist())

    def _lay_out_host(self) -> None:
        """Add the rest of a state, as `Shape` in bench.cpp describes it."""
        engine, words = self.engine, self._power_up
        self._still = len(words)
        shape, lane = [len(words), self._settle, len(engine.streams)], 0
        words.append(0)
        if engine.buffer:
            self._add(f"{engine.buffer.name}_q", None, 32)
            for address in range(engine.buffer.words):
                self._add(engine.buffer.name, address, 32)
        else:
            words.append(0)
        self._buffer = slice(self._still + 2, len(words))
        self._queues = {}
        for stream in engine.streams:
            is_input, lanes = isinstance(stream, StreamIn), words_for(stream.bits)
            self._queues[stream.name] = (len(words), stream.bits)
            shape += [is_input, lanes, lane, len(words)]
            words += [0, 0 if is_input else self._depth, *[0] * (lanes * self._depth)]
            lane += lanes
        self._shape = np.array(shape, dtype=np.uint32)

    def start(self, stimulus: Stimulus) -> State:
        """Return the state in the first clock of a run.

        Builds that differ only in their ROMs share a model, so this also loads those.
        """
        self._library.fill_roms(self._rom.ctypes, len(self._rom))
        state = np.array(self._power_up, np.uint32)
        if stimulus.after:
            self.advance(state := self.start(stimulus.after))
        self.start_again(state, stimulus)
        return state

    def start_again(self, state: State, stimulus: Stimulus) -> None:
        """Take a state in which a run has ended to the first clock of the next."""
        for address, word in stimulus.buffer.items():
            self.buffer_of(state)[address] = word
        for name, beats in stimulus.streams.items():
            if len(beats) > self._depth:
                raise BuildError(f"{len(beats)} beats for `{name}` need a deeper bench.")
            first, bits = self._queues[name]
            words = _packed(beats, bits)
            state[first + 1 : first + 2 + len(words)] = [len(beats), *words]
        self._library.advance(self._shape.ctypes, state.ctypes, True, 0, self._trace.ctypes)

    def advance(self, state: State, clocks: int = PATIENCE) -> State:
        """Run for so many clocks or to the end, and return the trace of the ports."""
        arguments = (self._shape.ctypes, state.ctypes, False, min(clocks, PATIENCE))
        return self._trace[: self._library.advance(*arguments, self._trace.ctypes)].copy()

    def is_running(self, state: State) -> bool:
        """Say whether a driver would still be waiting."""
        if self.engine.free_running:
            return bool(state[self._still] < self._settle)
        return bool(self.cells["running"].value(state))

    def buffer_of(self, state: State) -> State:
        """Return a view of the buffer's words."""
        return state[self._buffer]

    def moved(self, state: State, stream: str) -> list[int]:
        """Return the beats that the kernel has taken from a stream, or given to it."""
        first, bits = self._queues[stream]
        beats = state[first + 2 :][: int(state[first]) * words_for(bits)]
        rows = beats.reshape(-1, words_for(bits))
        return [int.from_bytes(row.tobytes(), "little") for row in rows]

    def differences(self, first: State, second: State) -> list[str]:
        """Return the names of the cells in which two states differ."""
        return [n for n, cell in self.cells.items() if cell.value(first) != cell.value(second)]
