"""The delays that nextpnr lacks, from Project X-Ray's tables: DSP slices, LUT memory, processor."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from flow.routing.netlist import Cell

_ENTRY = re.compile(r"\((IOPATH|SETUP|HOLD) (\w+) (?:\(posedge )?(\w+)\)? .*::(-?[\d.]+)\)+$", re.M)
# A DSP slice's table is named after the parameters for which it holds.
_CONDITION = re.compile(r"_(\w?[A-Z]*REG|[AB]_INPUT|USE_DPORT|USE_MULT|USE_PATTERN_DETECT)_")
_DSP_DEFAULTS = {
    **{"A_INPUT": "DIRECT", "B_INPUT": "DIRECT", "USE_DPORT": "FALSE", "USE_MULT": "MULTIPLY"},
    "USE_PATTERN_DETECT": "NO_PATDET",
}


@dataclass
class BlockDelays:
    """The slow corner in ps, by the names of whole ports. A clock's own port starts a path."""

    paths: dict[tuple[str, str], int] = field(default_factory=dict)
    setups: dict[tuple[str, str], int] = field(default_factory=dict)  # by port and clock
    holds: dict[tuple[str, str], int] = field(default_factory=dict)

    def add(self, table: str) -> None:
        for kind, first, second, ns in _ENTRY.findall(table):
            entries = {"IOPATH": self.paths, "SETUP": self.setups, "HOLD": self.holds}[kind]
            ps = round(1000 * float(ns))
            entries[first, second] = max(ps, entries.get((first, second), ps))


def _tables(path: Path) -> Iterator[tuple[str, str]]:
    for table in path.read_text().split('(CELLTYPE "')[1:]:
        yield table.partition('"')[0], table


class Tables:
    """Project X-Ray's timing of a Zynq-7000."""

    def __init__(self, folder: Path) -> None:
        self._dsp = []
        for name, table in _tables(folder / "DSP_R.sdf"):
            words = _CONDITION.split(name)[1:]
            self._dsp.append((dict(zip(words[::2], words[1::2], strict=True)), table))
        self._known: dict[tuple[int, ...], BlockDelays] = {}
        self.processor = BlockDelays()
        self.processor.add((folder / "PSS2.sdf").read_text())
        # The slowest of the memories and the shift registers stands for all.
        self.lut_memory = BlockDelays()
        for name, table in _tables(folder / "slicem.sdf"):
            if name.startswith("LUT_OR_MEM"):
                self.lut_memory.add(table)

    def dsp(self, cell: Cell) -> BlockDelays:
        """Return the delays of a DSP slice with this one's registers and inputs."""

        def value(name: str) -> str:
            is_register = name.endswith("REG")
            return (
                str(cell.number(name, 1)) if is_register else cell.text(name, _DSP_DEFAULTS[name])
            )

        chosen = tuple(
            index
            for index, (conditions, _) in enumerate(self._dsp)
            if all(value(name) == wanted for name, wanted in conditions.items())
        )
        if chosen not in self._known:
            self._known[chosen] = BlockDelays()
            for index in chosen:
                self._known[chosen].add(self._dsp[index][1])
        return self._known[chosen]

    def of(self, cell: Cell) -> BlockDelays | None:
        """Return the delays of a hard block that nextpnr cannot time."""
        if cell.type == "DSP48E1":
            return self.dsp(cell)
        return self.processor if cell.type == "PS7" else None


def pins_of(cell: Cell) -> Iterator[tuple[str, str]]:
    """Yield the port and nextpnr's name of each pin that is on a net."""
    for port, bits in cell.connections.items():
        for index, bit in enumerate(bits):
            if isinstance(bit, int):
                yield port, f"{port}{index}" if len(bits) > 1 else port
