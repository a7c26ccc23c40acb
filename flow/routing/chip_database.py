"""Give nextpnr's chip database the timing of the hard blocks, for which it has none.

Without it the placer and the router take every wire of a DSP slice or the processor as unhurried.
This only steers them: `timing` works out the reported clock by itself.
"""

import struct
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from flow.support.errors import BuildError

# Sizes and offsets of nextpnr's himbaechel/chipdb.h. A slice is a relative offset and a length.
_MAGIC, _VERSION = 0x00CA7CA7, 6
_TILE_TYPES, _SPEED_GRADES, _NAMES = 28, 68, 76  # in the chip
_TILE_TYPE_SIZE, _BELS, _WIRES = 40, 4, 12
_BEL_SIZE, _BEL_TYPE, _BEL_PINS = 36, 4, 24
_BEL_PIN_SIZE, _WIRE_SIZE = 12, 48
_CELL_TYPES, _CELL_TYPE_SIZE = 20, 12  # in a speed grade


@dataclass(frozen=True)
class Registered:
    """A pin that a block takes in, or gives out, on a clock."""

    clock: str
    setup_ps: int = 0
    output_ps: int = 0


class _Image:
    def __init__(self, data: bytes) -> None:
        self.data = bytearray(data)
        self.chip = self.follow(0)
        if (self.word(self.chip), self.word(self.chip + 4)) != (_MAGIC, _VERSION):
            raise BuildError(
                "This nextpnr has a new form of chip database.",
                "make flow/routing/chip_database.py follow its himbaechel/chipdb.h.",
            )

    def word(self, at: int) -> int:
        return int.from_bytes(self.data[at : at + 4], "little", signed=True)

    def follow(self, at: int) -> int:
        return at + self.word(at)

    def items(self, at: int, size: int) -> range:
        return range(self.follow(at), self.follow(at) + size * self.word(at + 4), size)

    def text(self, number: int) -> str:
        """Return a name. Those that are compiled into nextpnr are empty."""
        names = self.follow(self.chip + _NAMES)
        if number < self.word(names):
            return ""
        at = self.follow(self.items(names + 4, 4)[number - self.word(names)])
        return self.data[at : self.data.index(0, at)].decode()

    def blocks(self) -> Iterator[tuple[int, dict[str, int]]]:
        """Yield each block's type and the numbers of its pins, which are named as their wires."""
        for tile in self.items(self.chip + _TILE_TYPES, _TILE_TYPE_SIZE):
            wires = self.items(tile + _WIRES, _WIRE_SIZE)
            for bel in self.items(tile + _BELS, _BEL_SIZE):
                pins = {}
                for pin in self.items(bel + _BEL_PINS, _BEL_PIN_SIZE):
                    wire = self.text(self.word(wires[self.word(pin + 4)]))
                    name = self.text(self.word(pin)) or wire.rpartition(".")[2].removesuffix(
                        "INV_OUT"
                    )
                    pins[name] = self.word(pin)
                yield self.word(bel + _BEL_TYPE), pins

    def append(self, *words: int) -> int:
        self.data += bytes(-len(self.data) % 4) + struct.pack(f"<{len(words)}i", *words)
        return len(self.data) - 4 * len(words)

    def append_slice(self, target: int, length: int) -> None:
        self.append(target - len(self.data), length)


def _append_pins(
    image: _Image, numbers: Mapping[str, int], timing: Mapping[str, Registered]
) -> tuple[int, int]:
    arcs: dict[int, int | None] = {numbers[each.clock]: None for each in timing.values()}
    for pin, each in timing.items():
        delays = [each.setup_ps] * 4 + [0] * 4 + [each.output_ps] * 4
        arcs[numbers[pin]] = image.append(numbers[each.clock], 0, *delays)
    start = len(image.data)
    for number, arc in sorted(arcs.items()):
        image.append(number, arc is None, 0, 0)
        image.append_slice(arc or start, arc is not None)
    return start, len(arcs)


def with_timing(database: bytes, *blocks: Mapping[str, Registered]) -> bytes:
    """Return the database with timing for some types of block, each known by the pins it has."""
    image = _Image(database)
    cell_types = image.follow(image.chip + _SPEED_GRADES) + _CELL_TYPES
    table = {
        image.word(cell): (image.follow(cell + 4), image.word(cell + 8))
        for cell in image.items(cell_types, _CELL_TYPE_SIZE)
    }
    present = list(image.blocks())
    for timing in filter(None, blocks):
        wanted = {*timing, *(each.clock for each in timing.values())}
        matching = {kind: pins for kind, pins in present if wanted <= pins.keys()}
        if len(matching) != 1:
            raise BuildError(
                f"nextpnr has {len(matching)} types of block with a pin {min(timing)}."
            )
        for kind, pins in matching.items():
            table[kind] = _append_pins(image, pins, timing)
    start = image.append()
    for kind, pins_slice in sorted(table.items()):
        image.append(kind)
        image.append_slice(*pins_slice)
    struct.pack_into("<ii", image.data, cell_types, start - cell_types, len(table))
    return bytes(image.data)
