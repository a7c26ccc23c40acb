"""The kernel's Verilog under Verilator, with its state as an array to copy, compare and flip."""

import ctypes
import fcntl
import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from flow.checks.storage import Declared, declarations, without_contents
from flow.engines.ecc.config import Config
from flow.simulation.emulators import verilate
from flow.support.paths import BUILD
from pynq_ecc._device.messages import Request, Response, unpack_response
from pynq_ecc._spec.layout import BUFFER_OFFSET, BUFFER_WORDS, RESPONSE

State = NDArray[np.uint32]

# An entry of a trace is the buffer's address and these bits.
READ, WRITE, DONE = 1 << 8, 1 << 9, 1 << 10
# Far more than any command takes. A run that gets here counts as hung.
PATIENCE = 400_000

_HARNESS = Path(__file__).with_suffix(".cpp")
_WRAPPER = """\
module bench (
  input clock, start, load, save, fill, input [31:0] q,
  input [31:0] given [0:{last_word}], output reg [31:0] saved [0:{last_word}],
  input [63:0] rom [0:{last_row}],
  output done, idle, ce, we, output [7:0] address, output [31:0] d
);
pynq_ecc_kernel core (
  .ap_clk(clock), .ap_rst_n(1'b1), .ap_start(start), .ap_done(done), .ap_ready(), .ap_idle(idle),
  .buffer_address(address), .buffer_ce(ce), .buffer_we(we), .buffer_d(d), .buffer_q(q)
);
integer i;
always @(posedge load) begin
{load}
end
always @(posedge save) begin
{save}
end
always @(posedge fill) begin
{fill}
end
endmodule
"""


@dataclass(frozen=True)
class Cell:
    """A register or a row of a RAM, and where it is in a state."""

    name: str
    width: int
    first_word: int

    @property
    def words(self) -> slice:
        return slice(self.first_word, self.first_word + -(-self.width // 32))

    def value(self, state: State) -> int:
        """Return what the cell holds."""
        return int.from_bytes(state[self.words].tobytes(), "little")

    def flip(self, state: State, bit: int) -> None:
        """Invert one bit."""
        state[self.first_word + bit // 32] ^= np.uint32(1 << bit % 32)


class Bench:
    """A build's kernel and a plain RAM for its buffer. The AXI4-Lite shell is left out."""

    def __init__(self, config: Config) -> None:
        verilog = config.kernel_verilog.read_text()
        declared = declarations(verilog).values()
        roms = [item for item in declared if item.kind == "rom"]
        self.cells: dict[str, Cell] = {}
        self._power_up = b""
        for item in declared:
            for row, value in enumerate(item.rows if item.kind != "rom" else ()):
                name = f"{item.name}[{row}]" if item.kind == "ram" else item.name
                self._add(name, item.width, value)
        wrapper = _wrapper(list(self.cells.values()), roms)
        self._kernel_words = len(self._power_up) // 4
        self._add("buffer_q", 32, 0)
        for address in range(BUFFER_WORDS):
            self._add(f"buffer[{address}]", 32, 0)

        self._library = ctypes.CDLL(str(_compiled(config, without_contents(verilog), wrapper)))
        self._rom = np.array([row for rom in roms for row in rom.rows], dtype=np.uint64)
        self._trace = np.zeros(PATIENCE, dtype=np.uint32)

    def _add(self, name: str, width: int, value: int) -> None:
        self.cells[name] = Cell(name, width, len(self._power_up) // 4)
        self._power_up += value.to_bytes(4 * -(-width // 32), "little")

    def start(self, request: Request, earlier: State | None = None) -> State:
        """Return the state in the first clock of a command, after power-up or an earlier one.

        Builds that differ only in their programs share a model, so this also loads the program.
        """
        self._library.fill_roms(self._rom.ctypes, len(self._rom))
        state = np.frombuffer(self._power_up, np.uint32) if earlier is None else earlier
        state = state.copy()
        buffer_of(state)[RESPONSE[0].offset : RESPONSE[-1].end] = 0
        buffer_of(state)[request.indices - BUFFER_OFFSET // 4] = request.words
        self._library.advance(state.ctypes, self._kernel_words, True, 0, self._trace.ctypes)
        return state

    def advance(self, state: State, clocks: int = PATIENCE) -> State:
        """Run for so many clocks or until idle, and return the trace of the port."""
        arguments = (state.ctypes, self._kernel_words, False, min(clocks, PATIENCE))
        return self._trace[: self._library.advance(*arguments, self._trace.ctypes)].copy()

    def is_running(self, state: State) -> bool:
        """Say whether a driver would still be waiting."""
        return bool(self.cells["running"].value(state))

    def differences(self, first: State, second: State) -> list[str]:
        """Return the names of the cells in which two states differ."""
        return [n for n, cell in self.cells.items() if cell.value(first) != cell.value(second)]


def buffer_of(state: State) -> State:
    """Return a view of the buffer's words."""
    return state[-BUFFER_WORDS:]


def response_in(state: State, request: Request) -> Response:
    """Read the response with the Python driver's own checks."""
    section = buffer_of(state)[RESPONSE[0].offset : RESPONSE[-1].end]
    return unpack_response(section.tobytes(), request)


def _wrapper(cells: Sequence[Cell], roms: Sequence[Declared]) -> str:
    def words(array: str, cell: Cell) -> str:
        indices = reversed(range(cell.words.start, cell.words.stop))
        return "{" + ", ".join(f"{array}[{index}]" for index in indices) + "}"

    def fill() -> Iterator[str]:
        first = 0
        for rom in roms:
            loop = f"for (i = 0; i < {len(rom.rows)}; i = i + 1)"
            yield f"{loop} core.{rom.name}[i] = rom[{first} + i];"
            first += len(rom.rows)

    if any(rom.width > 64 for rom in roms):
        raise ValueError("the bench loads ROMs of up to 64 bits a row")
    return _WRAPPER.format(
        last_word=cells[-1].words.stop - 1,
        last_row=sum(len(rom.rows) for rom in roms) - 1,
        load="\n".join(f"core.{cell.name} <= {words('given', cell)};" for cell in cells),
        save="\n".join(f"{words('saved', cell)} = core.{cell.name};" for cell in cells),
        fill="\n".join(fill()),
    )


def _compiled(config: Config, kernel: str, wrapper: str) -> Path:
    """Return the model as a shared library, which is built once for each text."""
    digest = hashlib.sha256((kernel + wrapper + _HARNESS.read_text()).encode()).hexdigest()
    work = BUILD / "benches" / digest[:16]
    work.mkdir(parents=True, exist_ok=True)
    library = work / "bench.so"
    with (work / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not library.exists():
            (work / "kernel.v").write_text(kernel)
            (work / "bench.v").write_text(wrapper)
            options = ["-Wno-MULTIDRIVEN", "-Wno-WIDTH", "-CFLAGS", "-fPIC -fno-gnu-unique"]
            options += ["-LDFLAGS", "-shared -Wl,-Bsymbolic"]
            sources = (work / "bench.v", work / "kernel.v", _HARNESS)
            verilate(config.engine, "bench", sources, work, options).replace(library)
    return library
