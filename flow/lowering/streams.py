"""Turn the accesses that hls/open/hls_stream.h makes into the signals of a stream's port."""

from flow.lowering import ir
from flow.lowering.netlist import Builder, Signal, constant, resize
from flow.lowering.storage import Access, State
from flow.support.engine import Stream, StreamIn

# Bytes into an `hls::stream`. Its data comes after these.
_OFFERED, _ROOM = 0, 1


class StreamPort:
    """One stream of the top. A `State` says under "on" whether this clock tries to move a word."""

    def __init__(self, stream: Stream, builder: Builder) -> None:
        self._stream, self._builder = stream, builder
        self._reads = isinstance(stream, StreamIn)
        self._moving, self._data = (f"%{stream.name}", "on"), (f"%{stream.name}", "data")

    def load(self, access: Access, instruction: ir.Instruction, state: State) -> Signal:
        """Return whether a word can move, or take the word."""
        offset = access.pointer.offset
        self._check(offset != _ROOM, instruction, state)
        if offset in (_OFFERED, _ROOM):
            return resize(self._input("TVALID" if self._reads else "room", 1), 8)
        state[self._moving] = (1,)
        return resize(self._input("TDATA", self._stream.bits), 8 * access.size)

    def store(self, word: Signal, instruction: ir.Instruction, state: State) -> None:
        """Offer a word to the port's register."""
        self._check(False, instruction, state)
        state[self._moving], state[self._data] = (1,), resize(word, self._stream.bits)

    def outputs(self, last: State) -> dict[str, Signal]:
        """Return what the kernel gives the port, from the state at the clock's end."""
        name, moving = self._stream.name, last.get(self._moving) or (0,)
        if self._reads:
            return {f"{name}_read": moving}
        word = last.get(self._data) or constant(0, self._stream.bits)
        return {f"{name}_write": moving, f"{name}_word": word}

    def _input(self, signal: str, width: int) -> Signal:
        return self._builder.node("input", width, name=f"{self._stream.name}_{signal}").output

    def _check(self, reading: bool, instruction: ir.Instruction, state: State) -> None:
        name = self._stream.name
        if reading != self._reads:
            raise instruction.refuse(f"`{name}` is declared as a {type(self._stream).__name__}")
        if self._moving in state:
            raise instruction.refuse(
                f"`{name}` takes one read_nb or write_nb in a clock, and no question after it"
            )
