"""Follow a wire back through the PIPs that are on, to the site's pin that drives it."""

import json
import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

from flow.routing.decoder.features import Features
from flow.support.errors import BuildError

Wire = tuple[str, str]  # a tile, and a wire of it

# A whole block RAM is only another name for its two halves.
_ALIAS = re.compile(r"BRAM_FIFO36_")
# Wires of the clock tree, and what a tile must have on to pass them along.
_ENABLES = (
    (re.compile(r"HCLK_CK_BUFHCLK\d+"), [r"ENABLE_BUFFER.\g<0>"]),
    (re.compile(r"CLK_HROW_R_CK_GCLK\d+"), [r"\g<0>_ACTIVE"]),
    (re.compile(r"CLK_HROW_CK_IN_[LR]\d+"), [r"\g<0>_ACTIVE"]),
    (re.compile(r"CLK_BUFG_REBUF_R_CK_(GCLK\d+)_\w+"), [r"\1_ENABLE_ABOVE", r"\1_ENABLE_BELOW"]),
)


class SitePin(NamedTuple):
    tile: str
    site_type: str
    site: str  # `X0Y0`, counted within the tile
    pin: str
    wire: str


@dataclass
class _TileType:
    inputs: dict[tuple[str, str], dict[str, str]]  # the wire of each pin, by site type and site
    outputs: dict[str, tuple[str, str, str]]  # the site type, site and pin on a wire
    always: dict[str, list[str]]  # the sources of PIPs that have no bits, by where they lead
    defaults: dict[str, str]  # those that drive a wire when nothing else does
    wires: set[str]


class Wiring:
    """The die's wires, with the PIPs of one bitstream."""

    def __init__(self, features: Features, xray: Path, tile_connections: Path) -> None:
        self._features, self._xray, self._tiles = features, xray, features.tiles
        self._at = {(tile["grid_x"], tile["grid_y"]): name for name, tile in self._tiles.items()}
        self._joins: dict[tuple[str, str], list[tuple[int, int, str, str]]] = defaultdict(list)
        for join in json.loads(tile_connections.read_text()):
            (x, y), (first_type, second_type) = join["grid_deltas"], join["tile_types"]
            for first, second in join["wire_pairs"]:
                self._joins[first_type, first].append((x, y, second_type, second))
                self._joins[second_type, second].append((-x, -y, first_type, first))
        self._type = cache(self._read_type)
        self._pips_on = cache(self._find_pips_on)
        self._sources: dict[Wire, SitePin | None] = {}

    def _read_type(self, name: str) -> _TileType:
        described = json.loads((self._xray / f"tile_type_{name}.json").read_text())
        kind = _TileType(defaultdict(dict), {}, defaultdict(list), {}, set(described["wires"]))
        for site in described["sites"]:
            pins = json.loads((self._xray / f"site_type_{site['type']}.json").read_text())
            for pin, found in site["site_pins"].items():
                if found and not _ALIAS.match(found["wire"]):
                    if pins["site_pins"][pin]["direction"] == "OUT":
                        kind.outputs[found["wire"]] = site["type"], site["name"], pin
                    else:
                        kind.inputs[site["type"], site["name"]][pin] = found["wire"]
        listed = self._xray / f"ppips_{name.lower()}.db"
        for end, start in re.findall(
            r"\.(\w+)\.(\w+) default", listed.read_text() if listed.exists() else ""
        ):
            kind.defaults[end] = start
        with_bits = self._features.known(name)
        for pip in described["pips"].values():
            start, end = pip["src_wire"], pip["dst_wire"]
            is_plain = pip["is_pseudo"] == "0" and not _ALIAS.match(start)
            if is_plain and f"{end}.{start}" not in with_bits and kind.defaults.get(end) != start:
                kind.always[end].append(start)
        # Of a wire with several PIPs, one whose bits are unknown cannot be taken to be on.
        switched = {feature.partition(".")[0] for feature in with_bits}
        kind.always = {
            end: s for end, s in kind.always.items() if len(s) == 1 and end not in switched
        }
        return kind

    def _find_pips_on(self, tile: str) -> dict[str, list[str]]:
        wires, pips = self._type(self._tiles[tile]["type"]).wires, defaultdict(list)
        for feature in self._features.of(tile):
            end, _, start = feature.partition(".")
            if end in wires and start in wires:
                pips[end].append(start)
        return pips

    def node(self, wire: Wire) -> list[Wire]:
        """Return the wires, in all tiles, that are one piece of metal with this."""
        found = [wire]
        for name, own in found:
            tile = self._tiles[name]
            for x, y, other_type, other in self._joins.get((tile["type"], own), ()):
                beside = self._at.get((tile["grid_x"] + x, tile["grid_y"] + y))
                is_joined = beside and self._tiles[beside]["type"] == other_type
                if beside and is_joined and (beside, other) not in found:
                    found.append((beside, other))
        return found

    def driver(self, wire: Wire) -> SitePin | tuple[str, str, str] | None:
        """Return what drives a wire: a site's pin, or a PIP's tile, end and start."""
        drivers: list[SitePin | tuple[str, str, str]] = []
        default = None
        for tile, end in self.node(wire):
            kind = self._type(self._tiles[tile]["type"])
            if end in kind.outputs:
                drivers.append(SitePin(tile, *kind.outputs[end], end))
            starts = (*self._pips_on(tile).get(end, ()), *kind.always.get(end, ()))
            drivers += [(tile, end, start) for start in starts]
            if end in kind.defaults:
                default = tile, end, kind.defaults[end]
        if len(drivers) > 1:
            raise BuildError(f"In the bitstream, {'/'.join(wire)} has two drivers: {drivers[:2]}.")
        return drivers[0] if drivers else default

    def _refuse_disabled(self, tile: str, start: str) -> None:
        for pattern, needs in _ENABLES if "CLK" in tile else ():
            if found := pattern.fullmatch(start):
                for feature in set(map(found.expand, needs)) - self._features.of(tile):
                    raise BuildError(f"In the bitstream, the clock needs {tile}.{feature}.")

    def source(self, wire: Wire) -> SitePin | None:
        """Return the pin whose signal reaches a wire, or None if it floats."""
        passed = []
        while wire not in self._sources:
            self._sources[wire] = None  # which is right for a ring of PIPs
            passed.append(wire)
            found = self.driver(wire)
            if found is None or isinstance(found, SitePin):
                self._sources[wire] = found
            else:
                self._refuse_disabled(found[0], found[2])
                wire = found[0], found[2]
        self._sources |= dict.fromkeys(passed, self._sources[wire])
        return self._sources[wire]

    def inputs(self, tile: str, site_type: str, site: str) -> dict[str, str]:
        """Return the wire of each input pin of a site."""
        return self._type(self._tiles[tile]["type"]).inputs[site_type, site]
