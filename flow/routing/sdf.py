"""Project X-Ray's timing tables, which are SDF files. All times are in ps."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

_ARC = re.compile(r"\((?:IOPATH|INTERCONNECT) (\w+) (\w+) (.*)")
_CHECK = re.compile(r"\((SETUP|HOLD) (\w+) \(posedge \w+\) (.*)")


class Delay(NamedTuple):
    """The least and the most that a delay can be, in the fast corner and in the slow."""

    fast_min: int = 0
    fast_max: int = 0
    slow_min: int = 0
    slow_max: int = 0

    def then(self, other: "Delay") -> "Delay":
        return Delay(*(a + b for a, b in zip(self, other, strict=True)))


def envelope(delays: Iterable[Delay]) -> Delay:
    """Return a delay that covers each of these."""
    fast_min, fast_max, slow_min, slow_max = zip(*delays, strict=True)
    return Delay(min(fast_min), max(fast_max), min(slow_min), max(slow_max))


def picoseconds(nanoseconds: Iterable[str]) -> list[int]:
    return [round(1000 * float(each)) for each in nanoseconds]


@dataclass
class Table:
    """A cell's timing, by the names of whole ports. The checks are of the slow corner only."""

    arcs: dict[tuple[str, str], Delay] = field(default_factory=dict)
    setups: dict[str, int] = field(default_factory=dict)
    holds: dict[str, int] = field(default_factory=dict)

    def add_arc(self, start: str, end: str, delay: Delay) -> None:
        self.arcs[start, end] = envelope([delay, self.arcs.get((start, end), delay)])


def worst_of(texts: Iterable[str]) -> Table:
    """Return a table that covers each of these cells of an SDF file."""
    table = Table()
    for text in texts:
        for start, end, times in _ARC.findall(text):
            table.add_arc(start, end, Delay(*picoseconds(re.findall(r"-?[\d.]+", times))))
        for kind, port, times in _CHECK.findall(text):
            checks = table.setups if kind == "SETUP" else table.holds
            ps = max(picoseconds(re.findall(r"-?[\d.]+", times)))
            checks[port] = max(ps, checks.get(port, ps))
    return table


def read_cells(path: Path) -> dict[str, str]:
    """Return the text of each cell, by its type and instance with a space between."""
    found = re.findall(
        r'\(CELLTYPE "(\w+)"\)\s*\(INSTANCE (\S+)\)(.*?)\n    \)', path.read_text(), re.S
    )
    return {f"{kind} {instance}": text for kind, instance, text in found}
