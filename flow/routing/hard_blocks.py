"""What each DSP slice and block RAM of the netlist needs of the bitstream.

nextpnr leaves some of it out, and others have seen wrong products and lost bits on silicon for
that. `mended` adds what it is known to leave out, and `check` compares everything.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from flow.routing.fasm import Database, vector
from flow.routing.inside_nextpnr import TIED_IN_THE_TILE
from flow.routing.netlist import Cell
from flow.support.errors import BuildError

_DSP_REGISTERS = "AD ALUMODE CARRYIN CARRYINSEL C D INMODE M OPMODE P"
_DSP_BUSES = {"ALUMODE": 4, "INMODE": 5, "OPMODE": 7}
_DSP_TIES = (
    *TIED_IN_THE_TILE,
    *(f"D{index}" for index in range(25)),
    *("RSTD", "CARRYINSEL2", "CED", "CEAD", "CEINMODE", "CEALUMODE"),
)
_RAM_INVERTIBLE = "CLKARDCLK CLKBWRCLK ENARDEN ENBWREN RSTRAMARSTRAM RSTRAMB RSTREGARSTREG RSTREGB"
# Parameters that have to keep their defaults, as nothing here would put them into the bitstream.
_UNSUPPORTED = {
    "USE_SIMD": "ONE48",
    "USE_PATTERN_DETECT": "NO_PATDET",
    "RAM_EXTENSION_A": "NONE",
    "RAM_EXTENSION_B": "NONE",
    "EN_ECC_READ": "FALSE",
    "EN_ECC_WRITE": "FALSE",
}
_ONLY_ZERO = re.compile(r"(INIT|SRVAL)_[AB]|IS_\w+_INVERTED")

_TIED = "|".join(TIED_IN_THE_TILE)
_TIED_INVERTERS = "|".join(rf"{pin[:-1]}_INVERTED\[{pin[-1]}\]" for pin in TIED_IN_THE_TILE)
_LEFT_OUT = re.compile(
    rf"DSP_\d_({_TIED})\.|ZIS_({_TIED_INVERTERS})|\.[AB]REG_1$|Z[AB]REG_2_|\.BRAM36_\w+_1$"
)
# The features that configure a block, and not the wires of its tile.
_OF_A_BLOCK = re.compile(r"\w+\.(DSP48\.|DSP_\d_\w+\.DSP_(GND|VCC)|RAMB18_Y\d\.|RAMB36\.)")


@dataclass(frozen=True)
class Site:
    """Where a block was placed. A tile holds two DSP slices, or two halves of a block RAM."""

    tile: str
    half: int


def _dsp(cell: Cell, site: Site) -> Iterator[str]:
    own = f"DSP48.DSP_{site.half}"
    for port in "AB":
        registers = cell.number(f"{port}REG", 1)
        yield f"{own}.{port}REG_{registers}"
        if (registers, cell.number(f"{port}CASCREG", 1)) != (2, 1):
            yield f"{own}.Z{port}REG_2_{port}CASCREG_1"
        if cell.text(f"{port}_INPUT", "DIRECT") == "CASCADE":
            yield f"{own}.{port}_INPUT[0]"
    if cell.text("USE_DPORT", "FALSE") == "TRUE":
        yield f"{own}.USE_DPORT[0]"
    for name in _DSP_REGISTERS.split():
        if not cell.number(f"{name}REG", 1):
            yield f"{own}.Z{name}REG[0]"
    # nextpnr routes a zero to a pin that has an inverter as an inverted one.
    yield f"{own}.ZIS_CLK_INVERTED"
    if cell.constant("CARRYIN") != 0:
        yield f"{own}.ZIS_CARRYIN_INVERTED"
    for bus, width in _DSP_BUSES.items():
        for index in range(width):
            if f"{bus}{index}" in TIED_IN_THE_TILE or cell.constant(bus, index) != 0:
                yield f"{own}.ZIS_{bus}_INVERTED[{index}]"
    for pin in _DSP_TIES:
        port = pin.rstrip("0123456789")
        if (value := cell.constant(port, int(pin[len(port) :] or 0))) is not None:
            yield f"DSP_{site.half}_{pin}.DSP_{'VCC' if value else 'GND'}_{site.tile[4]}"


def _widths(cell: Cell, half: int) -> Iterator[str]:
    """Yield one half's port widths. A port twice as wide as usual takes both of its ports."""
    is_whole = cell.type == "RAMB36E1"
    for name in (f"{way}_WIDTH_{port}" for way in ("READ", "WRITE") for port in "AB"):
        width = max(1, cell.number(name) // (2 if is_whole else 1))
        way = name.partition("_")[0]
        if width == 36:
            yield from (f"SDP_{way}_WIDTH_36", f"{way}_WIDTH_B_18")
            if way == "WRITE" or is_whole or half == 1:
                yield f"{way}_WIDTH_A_18"
        elif width > 1:  # the narrowest has no bits
            yield f"{name}_{width}"


def _contents(cell: Cell, half: int) -> Iterator[str]:
    """Yield one half's contents. The halves of a whole block RAM take alternate bits."""
    step = 2 if cell.type == "RAMB36E1" else 1
    for prefix, rows in (("INIT", 64), ("INITP", 8)):
        numbers = (cell.number(f"{prefix}_{row:02X}") for row in range(step * rows))
        bits = "".join(f"{number:0256b}"[::-1] for number in numbers)[half % step :: step]
        for row in range(rows):
            yield from vector(f"{prefix}_{row:02X}", int(bits[256 * row :][:256][::-1], 2))


def _ram(cell: Cell, site: Site) -> Iterator[str]:
    for half in (0, 1) if cell.type == "RAMB36E1" else (site.half,):
        features = ["IN_USE", *_widths(cell, half), *_contents(cell, half)]
        features += [f"ZINV_{pin}" for pin in _RAM_INVERTIBLE.split() if cell.constant(pin) != 0]
        for port in "AB":
            features += [f"Z{name}_{port}[{at}]" for name in ("INIT", "SRVAL") for at in range(18)]
            if cell.number(f"DO{port}_REG"):
                features.append(f"DO{port}_REG")
            if (mode := cell.text(f"WRITE_MODE_{port}", "WRITE_FIRST")) != "WRITE_FIRST":
                features.append(f"WRITE_MODE_{port}_{mode}")
        yield from (f"RAMB18_Y{half}.{feature}" for feature in features)
    if cell.type == "RAMB36E1":
        for name in (f"{way}_WIDTH_{port}" for way in ("READ", "WRITE") for port in "AB"):
            if cell.number(name) in (1, 9):  # the halves cannot share an odd width by themselves
                yield f"RAMB36.BRAM36_{name}_1"


def refuse_unsupported(cells: Mapping[str, Cell]) -> None:
    """Fail if a hard block uses something that would not reach the bitstream."""
    for name, cell in cells.items():
        if cell.type.startswith(("DSP", "RAMB")):
            odd = [key for key, usual in _UNSUPPORTED.items() if cell.text(key, usual) != usual]
            odd += [
                key for key in cell.parameters if _ONLY_ZERO.fullmatch(key) and cell.number(key)
            ]
            if odd:
                raise BuildError(
                    f"The {cell.type} {cell.source_name or name} uses {odd[0]}, which nextpnr "
                    "does not write into a bitstream.",
                    "build it with ROUTE=open, or change the design.",
                )


def needed(cells: Mapping[str, Cell], sites: Mapping[str, Site]) -> set[str]:
    """Return the features of all the hard blocks, from the netlist alone."""
    refuse_unsupported(cells)
    return {
        f"{site.tile}.{feature}"
        for name, site in sites.items()
        for feature in (_dsp if cells[name].type == "DSP48E1" else _ram)(cells[name], site)
    }


def mended(features: set[str], wanted: set[str]) -> set[str]:
    """Return nextpnr's features, with those that it is known to leave out."""
    return features | set(filter(_LEFT_OUT.search, wanted))


def check(features: set[str], wanted: set[str], database: Database) -> None:
    """Fail unless the hard blocks get the bits that they need, and no others."""
    differing: dict[str, list[str]] = defaultdict(list)
    for feature in sorted(set(filter(_OF_A_BLOCK.match, features)) ^ wanted):
        if database.bits([feature]):
            differing["lacks" if feature in wanted else "should not have"].append(feature)
    if differing:
        listed = (f"{how} {', '.join(found[:5])}" for how, found in differing.items())
        raise BuildError(
            f"The bitstream's hard blocks differ from the netlist's: it {'; and '.join(listed)}.",
            "this release of nextpnr cannot be trusted with this design: use ROUTE=open.",
        )
