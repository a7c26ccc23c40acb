"""FASM, the list of features that a design turns on, and the configuration bits behind them."""

import json
import re
from collections.abc import Iterable
from pathlib import Path

from flow.support.errors import BuildError

Address = tuple[int, int, int]  # a frame, a word of it, and a bit of that

FRAME_WORDS = 101
_LINE = re.compile(r"([\w.]+)(?:\[(?:\d+:)?(\d+)\])?(?: = \d+'b([01]+))?")
_BLOCKS = {"CLB_IO_CLK": "db", "BLOCK_RAM": "block_ram.db"}


def vector(name: str, value: int, lowest: int = 0) -> set[str]:
    """Return a feature for each bit of `value` that is set."""
    return {f"{name}[{at}]" for at, bit in enumerate(f"{value:b}"[::-1], lowest) if bit == "1"}


def parse(text: str) -> set[str]:
    """Return the features that are on, with one for each bit of a vector."""
    features: set[str] = set()
    for line in text.splitlines():
        if not (line := line.partition("#")[0].strip()):
            continue
        if not (found := _LINE.fullmatch(line)):
            raise BuildError(f"This line of FASM is not understood: {line[:200]}")
        name, index, bits = found.groups()
        features |= vector(name, int(bits or "1", 2), int(index)) if index else {name}
    return features


class Database:
    """Project X-Ray's map from features to bits."""

    def __init__(self, folder: Path, tile_grid: Path) -> None:
        self._folder = folder
        self._tiles = json.loads(tile_grid.read_text())
        self._at = {(tile["grid_x"], tile["grid_y"]): name for name, tile in self._tiles.items()}
        self._types: dict[str, dict[str, tuple[str, list[str]]]] = {}

    def tile_at(self, x: int, y: int) -> str:
        return str(self._at[x, y])

    def _features_of(self, kind: str) -> dict[str, tuple[str, list[str]]]:
        if kind in self._types:
            return self._types[kind]
        features = self._types[kind] = {}
        for block, ending in _BLOCKS.items():
            for path in self._folder.glob(f"segbits_{kind.lower()}.{ending}"):
                for name, *bits in map(str.split, path.read_text().splitlines()):
                    plain = re.sub(r"\[0+(?=\d)", "[", name.partition(".")[2])
                    features[plain] = block, bits
        for path in self._folder.glob(f"ppips_{kind.lower()}.db"):  # wires that need no bits
            for name, _ in map(str.split, path.read_text().splitlines()):
                features.setdefault(name.partition(".")[2], ("", []))
        # This release of the database takes no bits for one input register. Vivado sets one of
        # the three that it sets for none, and later releases agree.
        for name, (block, bits) in list(features.items()):
            if re.search(r"\.[AB]REG_0$", name):
                features.setdefault(f"{name[:-1]}1", (block, [b for b in bits if b[:2] == "27"]))
        return features

    def bits(self, features: Iterable[str]) -> set[Address]:
        """Return the bits to set. Features that are unknown, or exclude each other, are refused."""
        wanted: dict[Address, tuple[bool, str]] = {}
        for feature in features:
            tile_name, _, name = feature.partition(".")
            tile = self._tiles.get(tile_name)
            if tile is None or name not in self._features_of(tile["type"]):
                raise BuildError(f"Project X-Ray does not know the feature {feature}.")
            block, bits = self._features_of(tile["type"])[name]
            for bit in bits:
                place = tile["bits"][block]
                frame, offset = map(int, bit.lstrip("!").split("_"))
                word, position = divmod(offset, 32)
                address = int(place["baseaddr"], 16) + frame, place["offset"] + word, position
                is_set, other = wanted.setdefault(address, (bit[0] != "!", feature))
                if is_set != (bit[0] != "!"):
                    raise BuildError(f"The features {feature} and {other} exclude each other.")
        return {address for address, (is_set, _) in wanted.items() if is_set}


def as_frames(bits: Iterable[Address]) -> str:
    """Return the frames that have a bit set, as xc7frames2bit reads them."""
    frames: dict[int, list[int]] = {}
    for frame, word, position in bits:
        frames.setdefault(frame, [0] * FRAME_WORDS)[word] |= 1 << position
    return "".join(
        f"0x{frame:08X} {','.join(f'0x{word:08X}' for word in words)}\n"
        for frame, words in sorted(frames.items())
    )
