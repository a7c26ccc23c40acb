"""Static timing of a placed or routed design, with one clock and the slow corner's delays."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from itertools import product

from flow.routing.block_delays import BlockDelays, Tables, pins_of
from flow.routing.netlist import Cell
from flow.support.errors import BuildError

Pin = tuple[str, str]  # a cell and its pin, as nextpnr names them

_WORST = r"\(\S+:(-?[\d.]+)\)"
_WIRE = re.compile(r"\(INTERCONNECT (\S+)/(\w+) (\S+)/(\w+) ")
_ARC = re.compile(rf"\(IOPATH (\w+) (\w+) {_WORST}")
_CHECK = re.compile(rf"\(SETUPHOLD \(posedge (\w+)\) \(\w+ (\w+)\) {_WORST} {_WORST}")
CLOCK_PIN = re.compile(r"CK$|CLK(ARDCLK|BWRCLK)?[LU]?$|\w+ACLK$")
# Clocks, the processor's asynchronous pins, and an address bit whose twin in the other half of a
# block RAM is timed.
_NEEDS_NO_TIMING = re.compile(rf"{CLOCK_PIN.pattern}|FCLK|IRQF2P|ADDR\w+U14$")
# As Vivado reports it for speed grade -1. nextpnr has 350.
_FLIP_FLOP_PS = 456


@dataclass(frozen=True)
class Path:
    """The slowest path between two registers or memories, with the set-up at its end."""

    start: str
    end: str
    ns: float
    wire_ns: float
    wires: int


@dataclass(frozen=True)
class Timing:
    """The slowest paths, the slowest first, and the least hold slack."""

    paths: list[Path]
    hold_ns: float

    @property
    def mhz(self) -> float:
        return round(1000 / self.paths[0].ns, 1)


class Graph:
    """The cells' delays, and the wires between them."""

    def __init__(self, sdf: str, cells: Mapping[str, Cell], tables: Tables) -> None:
        """Read nextpnr's SDF of a placement, and add what it lacks."""
        self._cells = cells
        self.driver: dict[Pin, Pin] = {}
        self.arcs: dict[Pin, list[tuple[Pin, int]]] = defaultdict(list)  # by where they end
        self.launches: dict[Pin, int] = {}
        self.checks: dict[Pin, tuple[int, int]] = {}  # set-up and hold
        self._clock_pins: dict[str, Pin] = {}

        _, wires, *instances = sdf.replace("\\\\", "\0").replace("\\", "").split("(CELLTYPE ")
        for source, output, sink, pin in _WIRE.findall(wires.replace("\0", "\\")):
            if source.startswith("$PACKER_") and source.endswith("_DRV"):  # a constant
                continue
            self.driver[sink, pin] = source, output
            if CLOCK_PIN.match(pin):
                self._clock_pins[sink] = sink, pin
        for text in instances:
            self._add_cell(text.replace("\0", "\\"), tables)
        self._refuse_untimed()

    def _add_cell(self, text: str, tables: Tables) -> None:
        name = text.partition("(INSTANCE ")[2].partition(")\n")[0]
        cell = self._cells.get(name)
        if cell and (delays := tables.of(cell)):
            self._add_block(name, list(pins_of(cell)), delays)
            return
        for start, end, ps in _ARC.findall(text):
            if not CLOCK_PIN.match(start):
                self.arcs[name, end].append(((name, start), round(float(ps))))
            else:
                self.launches[name, end] = max(round(float(ps)), _FLIP_FLOP_PS)
        for pin, _, setup, hold in _CHECK.findall(text):
            self.checks[name, pin] = round(float(setup)), round(float(hold))
        if text.startswith('"SLICE_LUTX"') and name in self._clock_pins:
            pins = [(pin, pin) for pin in ("O5", "O6", "DI1", "DI2")]
            self._add_block(name, pins, tables.lut_memory)

    def _add_block(self, name: str, pins: list[tuple[str, str]], delays: BlockDelays) -> None:
        by_port = defaultdict(list)
        for port, pin in pins:
            by_port[port].append((name, pin))
        for (start, end), ps in delays.paths.items():
            if CLOCK_PIN.match(start):
                self.launches |= dict.fromkeys(by_port[end], ps)
            else:
                for first, last in product(by_port[start], by_port[end]):
                    self.arcs[last].append((first, ps))
        for key, ps in delays.setups.items():
            self.checks |= dict.fromkeys(by_port[key[0]], (ps, delays.holds.get(key, 0)))

    def _refuse_untimed(self) -> None:
        """A pin without timing would hide every path through it."""
        timed = {*self.launches, *self.checks, *self.arcs}
        timed.update(start for arcs in self.arcs.values() for start, _ in arcs)
        for name, pin in {*self.driver, *self.driver.values()} - timed:
            kind = self._cells[name].type if name in self._cells else ""
            if kind.startswith(("DSP", "RAMB", "PS7")) and not _NEEDS_NO_TIMING.match(pin):
                raise BuildError(f"There is no timing for the pin {pin} of {kind} {name}.")

    def _before(self, pin: Pin) -> list[Pin]:
        return [self.driver[pin]] if pin in self.driver else [p for p, _ in self.arcs.get(pin, ())]

    def _source_name(self, cell: str) -> str:
        # nextpnr cuts a LUT memory into cells named `memory/part`.
        known = self._cells.get(cell) or self._cells.get(cell.rpartition("/")[0])
        return known.source_name if known else ""

    def name(self, pin: Pin) -> str:
        """Return the register or memory that a pin belongs to, or else the nearest before it."""
        waiting, seen = deque([pin]), {pin}
        while waiting:
            each = waiting.popleft()
            if found := self._source_name(each[0]):
                return found if each == pin else f"logic after {found}"
            waiting += (before for before in self._before(each) if before not in seen)
            seen.update(waiting)
        return "a constant"

    def fan_outs(self) -> Iterator[tuple[str, int, int]]:
        """Yield a source's name, its widest net's pins and its nets as wide, the widest first."""
        loads = Counter(self.driver[pin] for pin in self.driver if not CLOCK_PIN.match(pin[1]))
        widest: dict[str, list[int]] = defaultdict(list)
        for source, count in loads.most_common(500):
            widest[self.name(source)].append(count)
        for name, counts in widest.items():
            yield name, counts[0], sum(2 * count > counts[0] for count in counts)

    def in_order(self) -> list[Pin]:
        """Return the pins, each after all that lead to it."""
        before = {pin: self._before(pin) for pin in (*self.driver, *self.arcs, *self.launches)}
        try:
            return list(TopologicalSorter(before).static_order())
        except CycleError as loop:
            raise BuildError(f"The logic has a loop, in {self.name(loop.args[1][0])}.") from None

    def analyse(self, wire_ps: Callable[[Pin], int]) -> Timing:
        """Time every path, given the delay of the wire that ends at each pin."""

        def clock_ps(pin: Pin) -> int:
            return wire_ps(self._clock_pins[pin[0]]) if pin[0] in self._clock_pins else 0

        # The latest arrival, with its start, its time in wires and their count; and the earliest.
        late: dict[Pin, tuple[int, Pin, int, int]] = {}
        early: dict[Pin, int] = {}
        for pin in self.in_order():
            if pin in self.driver:
                if (source := self.driver[pin]) in late:
                    ps, (time, start, in_wires, wires) = wire_ps(pin), late[source]
                    late[pin] = time + ps, start, in_wires + ps, wires + 1
                    early[pin] = early[source] + ps
                continue
            arcs = [(each, ps) for each, ps in self.arcs.get(pin, ()) if each in late]
            latest = [(late[each][0] + ps, *late[each][1:]) for each, ps in arcs]
            earliest = [early[each] + ps for each, ps in arcs]
            if pin in self.launches:
                latest.append((clock_ps(pin) + self.launches[pin], pin, 0, 0))
                earliest.append(latest[-1][0])
            if latest:
                late[pin], early[pin] = max(latest), min(earliest)

        ends = [pin for pin in self.checks if pin in late]
        if not ends:
            raise BuildError("The design has no path from one register to another.")
        slowest: dict[tuple[str, str], Path] = {}
        for pin in ends:
            time, start, in_wires, wires = late[pin]
            ns = (time + self.checks[pin][0] - clock_ps(pin)) / 1000
            key = self.name(start), self.name(pin)
            if key not in slowest or slowest[key].ns < ns:
                slowest[key] = Path(*key, ns, in_wires / 1000, wires)
        hold = min(early[pin] - self.checks[pin][1] - clock_ps(pin) for pin in ends)
        return Timing(sorted(slowest.values(), key=lambda path: -path.ns), hold / 1000)
