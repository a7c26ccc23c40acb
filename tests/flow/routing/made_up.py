"""A made-up chip and made-up timing, for the tests that have no nextpnr."""

import struct
from types import SimpleNamespace

from flow.routing.cell_delays import CellTiming
from flow.routing.netlist import Cell
from flow.routing.sdf import Delay, Table
from flow.routing.timing import Graph

FLIP_FLOP = Table({("CK", "Q"): Delay(100, 120, 300, 340)}, {"D": 100}, {"D": 200})
TO_THE_REGISTER = Delay(30, 40, 90, 110)
LOGIC = Delay(40, 50, 100, 125)
WIDTH, TRACKS = 16, 2
TRACK_PS, INTO_A_SITE_PS = (40, 120), (50, 140)  # the least and the most


def is_output(pin):
    return pin.rstrip("0123456789") in ("Q", "O", "CO", "PCOUT")


def graph_of(cells, flip_flop=FLIP_FLOP):
    """Time cells as `inside_nextpnr` describes them. A cell's place names its clock region."""

    def timing(cell, source):
        if "CK" in cell["nets"]:
            return CellTiming(flip_flop, TO_THE_REGISTER)
        inputs = [pin for pin in cell["nets"] if not is_output(pin)]
        ends = cell["outputs"] or ["O"]
        return CellTiming(Table({(start, end): LOGIC for start in inputs for end in ends}), Delay())

    for cell in cells.values():
        cell["outputs"] = list(filter(is_output, cell["nets"]))
    named = {name: Cell("", {}, {}, name * ("CK" in cell["nets"])) for name, cell in cells.items()}
    return Graph(cells, named, SimpleNamespace(of=timing, clock_region=str))


def cell(region="here", **nets):
    return {"type": "made up", "bel": region, "flags": [], "nets": nets}


def _image(root):
    """Lay out records of integers, bytes and lists, each list as an offset and a length."""
    data, waiting = bytearray(4), [(0, [root])]
    for at, records in waiting:
        data += bytes(-len(data) % 4)
        struct.pack_into("<i", data, at, len(data) - at)
        for field in (field for record in records for field in record):
            if isinstance(field, int):
                data += struct.pack("<i", field)
            elif isinstance(field, bytes):
                data += field
            else:  # a list, or as a tuple one record by its offset alone
                waiting.append((len(data), field if isinstance(field, list) else [field]))
                data += struct.pack("<ii", 0, len(field)) if isinstance(field, list) else bytes(4)
    return bytes(data)


def _tile_pips():
    """Return the PIPs of a switch box and of a site's tile: start, end, kind and timing."""
    tracks = [f"{way}{n}" for way in "EW" for n in range(TRACKS)]
    sources = ["OUT", *(f"{track}_{step}" for track in tracks for step in (1, 2))]
    box = [(source, f"{track}_0", 0, 0) for source in sources for track in tracks]
    box += [(source, "IN", 0, 1) for source in (*sources, "GCLK")]
    # The clock tree would be the fastest way to anywhere.
    site = [("SITE.Q", "OUT", 2, 2), ("IN", "SITE.D", 1, 2), ("OUT", "GCLK", 0, 2)]
    return box, site


def _nodes():
    """Yield the pieces of each wire that is in several tiles: column, row and name."""
    yield [(x, y, "GCLK") for x in range(WIDTH) for y in (0, 1)]
    for x in range(WIDTH):
        yield from ([(x, 0, name), (x, 1, name)] for name in ("IN", "OUT"))
        for way, sign in (("E", 1), ("W", -1)):
            steps = [step for step in range(3) if 0 <= x + sign * step < WIDTH]
            for n in range(TRACKS):
                yield [(x + sign * step, 0, f"{way}{n}_{step}") for step in steps]


def chip_database():
    """Return a row of switch boxes over a row of sites, in the form of router/chip.hpp."""
    pips = _tile_pips()
    wires = [sorted({wire for pip in each for wire in pip[:2]}) for each in pips]
    names = ["", "INT_L", "SITES", *wires[0], *wires[1]]

    def tile_type(row):
        def having(wire, end):
            return [(at,) for at, pip in enumerate(pips[row]) if pip[end] == wire]

        segments = [
            (names.index(w), 0, 0, 0, 0, -1, having(w, 1), having(w, 0), []) for w in wires[row]
        ]
        index = wires[row].index
        own = [
            (index(start), index(end), 0, kind, timing, 0) for start, end, kind, timing in pips[row]
        ]
        return 1 + row, 0, 0, segments, own, 0, 0, 0

    def relative(x, y, segment):
        return (struct.pack("<hhH", x, y, segment),)

    firsts = {
        (x, y): [relative(0x7000, 0, 0)] * len(wires[y]) for y in (0, 1) for x in range(WIDTH)
    }
    shapes = []
    for node in _nodes():
        (x0, y0, first), *others = pieces = [(x, y, wires[y].index(name)) for x, y, name in node]
        firsts[x0, y0][first] = relative(0x7001, len(shapes), 0)
        for x, y, segment in others:
            firsts[x, y][segment] = relative(x0 - x, y0 - y, first)
        shapes.append(([relative(x - x0, y - y0, segment) for x, y, segment in pieces], -1))
    timings = [(fast, 0, 0, slow, *[0] * 8, 1) for fast, slow in (TRACK_PS, INTO_A_SITE_PS, (0, 0))]
    tiles = [(0, y, number, 0) for number, (_, y) in enumerate(firsts)]
    tile_shapes = [(each, 0) for each in firsts.values()]
    texts = (0, [((f"{name}\0".encode(),),) for name in names])
    lists = ([tile_type(0), tile_type(1)], tiles, shapes, tile_shapes)
    return _image((0x00CA7CA7, 6, WIDTH, 2, 0, 0, 0, *lists, 0, 0, [(0, timings, [])], texts))
