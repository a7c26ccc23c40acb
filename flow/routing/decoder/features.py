"""Which of Project X-Ray's features the frames turn on. Every bit that is set must be one's."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from flow.routing.decoder.frames import WORDS, Frames
from flow.support.errors import BuildError

_FILES = {"CLB_IO_CLK": "segbits_{}.db", "BLOCK_RAM": "segbits_{}.block_ram.db"}
_FRAME_BITS = 32 * WORDS


class _Feature(NamedTuple):
    """A bit's number is its frame in the tile, times the bits of a frame, plus its offset."""

    name: str
    ones: frozenset[int]
    zeros: frozenset[int]


def _numbers(bits: list[str]) -> frozenset[int]:
    pairs = (bit.lstrip("!").split("_") for bit in bits)
    return frozenset(int(frame) * _FRAME_BITS + int(offset) for frame, offset in pairs)


def _read_features(path: Path) -> Iterator[_Feature]:
    for line in path.read_text().splitlines() if path.exists() else ():
        full_name, *bits = line.split()
        name = re.sub(r"\[0*(\d+)\]", r"[\1]", full_name.partition(".")[2])
        ones, zeros = ([bit for bit in bits if (bit[0] == "!") == way] for way in (False, True))
        yield _Feature(name, _numbers(ones), _numbers(zeros))
        # The database lacks one input register of a DSP slice. PYNQ's base overlay, from Vivado,
        # has for it the last of the three bits that mean none.
        if name.endswith(("AREG_0", "BREG_0")):
            yield _Feature(f"{name[:-1]}1", _numbers(ones[2:]), _numbers(ones[:2]))


class Features:
    """The features of each tile. One that only needs bits to be clear is on unless one is set."""

    def __init__(self, frames: Frames, xray: Path, tile_grid: Path) -> None:
        self.tiles: dict[str, Any] = json.loads(tile_grid.read_text())
        self._xray = xray
        self._by_first_bit = cache(self._index)
        self._on: dict[str, set[str]] = defaultdict(set)
        self.used_tiles: set[str] = set()  # those with a bit set
        bits = {
            address: np.unpackbits(frame.astype("<u4").view(np.uint8), bitorder="little")
            for address, frame in frames.items()
        }
        unexplained = {address: each.copy() for address, each in bits.items()}
        columns: dict[tuple[int, int], Any] = {}
        for name, tile in self.tiles.items():
            for bus, place in tile["bits"].items():
                base, count = int(place["baseaddr"], 16), place["frames"]
                if (base, count) not in columns:
                    none = np.zeros(_FRAME_BITS, np.uint8)
                    columns[base, count] = np.stack(
                        [bits.get(base + n, none) for n in range(count)]
                    )
                first = 32 * place["offset"]
                rows, offsets = columns[base, count][
                    :, first : first + 32 * place["words"]
                ].nonzero()
                ones = set((rows * _FRAME_BITS + offsets).tolist())
                for feature in self._matching(tile["type"], bus, ones):
                    self._on[name].add(feature.name)
                    if feature.ones:
                        self.used_tiles.add(name)
                    for bit in feature.ones:
                        unexplained[base + bit // _FRAME_BITS][first + bit % _FRAME_BITS] = 0
        self.set_bits = sum(int(each.sum()) for each in bits.values())
        self.unexplained = [
            (address, *divmod(int(bit), 32))
            for address, each in unexplained.items()
            for bit in each.nonzero()[0]
        ]

    def _index(self, tile_type: str, bus: str) -> dict[int | None, list[_Feature]]:
        index = defaultdict(list)
        for feature in _read_features(self._xray / _FILES[bus].format(tile_type.lower())):
            index[min(feature.ones, default=None)].append(feature)
        return index

    def _matching(self, tile_type: str, bus: str, ones: set[int]) -> Iterator[_Feature]:
        index = self._by_first_bit(tile_type, bus)
        for bit in (None, *ones):
            for feature in index.get(bit, ()):
                if feature.ones <= ones and ones.isdisjoint(feature.zeros):
                    yield feature

    def refuse_unexplained(self) -> None:
        if self.unexplained:
            raise BuildError(
                f"The bitstream sets {len(self.unexplained):,} bits that belong to no feature. The "
                "first is in frame {:#010x}, word {}, bit {}.".format(*self.unexplained[0])
            )

    def of(self, tile: str) -> set[str]:
        """Return the names of a tile's features that are on."""
        return self._on[tile]

    def known(self, tile_type: str) -> set[str]:
        """Return the names of all the features that a type of tile has, apart from its memory."""
        return {
            f.name for each in self._by_first_bit(tile_type, "CLB_IO_CLK").values() for f in each
        }
