"""Run nextpnr: place a design, then route it. Each step is saved, and skipped while current."""

import csv
import json
import re
import shutil
import subprocess
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from flow.routing import before_placing, chip_database, inside_nextpnr, netlist
from flow.routing.block_delays import Tables, as_registers
from flow.routing.timing import Graph
from flow.routing.toolchain import PART, Toolchain
from flow.support.errors import BuildError
from flow.support.steps import Stamp, say

# The default placer ends at twice the wire length. `--freq` only sets what nextpnr's log calls
# a pass, as it always hurries the slowest paths.
_PLACING = ("--placer", "static", "--threads", "1", "--freq", "100", "--timing-allow-fail")
_BEFORE_PLACING = Path(before_placing.__file__)
_MOST_SPREADING_STEPS = 900  # it needs about 500, and has no limit of its own
_PROGRESS_SECONDS = 30
_HEAT = "heat"


class Congested(BuildError):
    """The router was not getting anywhere."""

    def __init__(self, overused: Sequence[int], log: Path) -> None:
        super().__init__(
            f"The design does not route: {overused[-1]:,} wires are still wanted by two nets after "
            f"{len(overused)} rounds, and the fewest was {min(overused):,}. The log is {log}.",
            "use a smaller CONFIG, or Vivado. STAGE=placed gives an estimate of the clock.",
        )


def is_hopeless(overused: Sequence[int]) -> bool:
    """Tell from each round's contested wires whether to give up. The last few wires take long."""
    fewest = min(overused)
    return len(overused) - 1 - overused.index(fewest) >= (5 if fewest > 500 else 150)


class Job:
    """One design's way through nextpnr, in a folder of its own."""

    def __init__(self, shells: Mapping[str, Path], work: Path, tools: Toolchain) -> None:
        """Put each shell, which is a module of one of Yosys's netlists, behind the processor."""
        self.work, self.tools = work, tools
        self.fasm = work / "routed.fasm"
        self._tables = Tables(tools.xray / "timings")
        work.mkdir(parents=True, exist_ok=True)
        top = work / "top.json"
        attached = Stamp(work / "top.stamp", *shells.values(), *netlist.SOURCES)
        if attached.is_stale():
            netlist.attach(shells, top)
            attached.save()
        self.cells = netlist.read_cells(top)
        settings = json.dumps([tools.versions, _PLACING])
        self._placed = Stamp(work / "placed.stamp", top, settings, _BEFORE_PLACING)

    def _run(self, step: str, options: Sequence[str], progress: Callable[[str], str]) -> None:
        """Run nextpnr. `progress` sees each line, and returns what is worth showing of it."""
        log, database = self.work / f"{step}.log", self.work / "chip.bin"
        blocks = (
            as_registers((cell for cell in self.cells.values() if cell.type == kind), self._tables)
            for kind in ("DSP48E1", "PS7")
        )
        stock = self.tools.chip_database.read_bytes()
        database.write_bytes(chip_database.with_timing(stock, *blocks))
        command = [*self.tools.command(), "--device", PART, "--chipdb", database.name, *options]
        shown = started = time.monotonic()
        with (
            log.open("w", buffering=1) as record,
            subprocess.Popen(
                command,
                cwd=self.work,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                errors="replace",
            ) as process,
        ):
            try:
                for line in process.stdout or ():
                    record.write(line)
                    if (news := progress(line)) and time.monotonic() > shown + _PROGRESS_SECONDS:
                        shown = time.monotonic()
                        print(f"    {(shown - started) / 60:4.1f} min: {news}", flush=True)
            except BaseException:
                process.kill()
                raise
            finally:
                database.unlink()
        if process.returncode != 0:
            lines = log.read_text().splitlines()
            errors = [line for line in lines if line.startswith("ERROR")] or lines[-10:]
            raise BuildError(
                "\n".join([f"nextpnr failed at {step}:", *errors[:10]]), f"read {log}."
            )

    def place(self) -> None:
        if not self._placed.is_stale():
            say("The saved placement is current")
            return

        def progress(line: str) -> str:
            if f"iter={_MOST_SPREADING_STEPS} " in line:
                raise BuildError("The placer cannot spread the cells out.", "use a smaller CONFIG.")
            if found := re.search(r"overlap: COMB=([\d.]+%)", line):
                return f"spreading the cells out; {found[1]} overlap, of which 10% may stay"
            found = re.search(r"at iteration #(\d+):.* wirelen = (\d+)", line)
            return f"refining, round {found[1]}; wire length {int(found[2]):,}" if found else ""

        say(f"Placing {len(self.cells):,} cells: about a minute for every 5,000")
        (self.work / "no-pins.xdc").touch()
        shutil.copy(_BEFORE_PLACING, self.work)
        files = ["--json", "top.json", "--pre-place", _BEFORE_PLACING.name]
        files += ["--write", "placed.json", "--sdf", "placed.sdf"]
        self._run("placing", [*_PLACING, "-o", "xdc=no-pins.xdc", *files, "--no-route"], progress)
        self._placed.save()

    def route(self) -> None:
        """Route the saved placement, or raise `Congested`."""
        script = Path(inside_nextpnr.__file__)
        routed = Stamp(self.work / "routed.stamp", self._placed.key, script)
        if not routed.is_stale():
            say("The saved routing is current")
            return
        overused: list[int] = []

        def progress(line: str) -> str:
            if not (found := re.search(r"iter=\d+ wires=\d+ overused=(\d+)", line)):
                return ""
            overused.append(int(found[1]))
            if is_hopeless(overused):
                raise Congested(overused, self.work / "routing.log")
            return f"round {len(overused)}; {overused[-1]:,} wires are wanted by two nets"

        say("Routing: it ends when no wire is wanted by two nets")
        shutil.copy(script, self.work)
        shutil.rmtree(self.work / _HEAT, ignore_errors=True)
        (self.work / _HEAT).mkdir()
        files = ["--json", "placed.json", "-o", f"fasm={self.fasm.name}"]
        heat = ["--router2-heatmap", f"{_HEAT}/round"]
        self._run("routing", [*files, *heat, "--timing-allow-fail", "--run", script.name], progress)
        shutil.rmtree(self.work / _HEAT)
        routed.save()

    def routed(self) -> dict[str, Any]:
        """Return what `inside_nextpnr` wrote down."""
        return dict(json.loads((self.work / inside_nextpnr.OUTPUT).read_text()))

    @cached_property
    def _placement(self) -> dict[str, Any]:
        (module,) = json.loads((self.work / "placed.json").read_text())["modules"].values()
        return dict(module)

    @cached_property
    def places(self) -> dict[str, str]:
        """Where each of nextpnr's cells is: `X<column>Y<row>/<site>.<part>`."""
        cells = self._placement["cells"]
        return {name: cell["attributes"]["NEXTPNR_BEL"] for name, cell in cells.items()}

    @cached_property
    def graph(self) -> Graph:
        return Graph((self.work / "placed.sdf").read_text(), self.cells, self._tables)

    def congestion(self) -> Counter[str]:
        """Return the contested wires of the router's last round, by whose nets want them."""
        maps = (self.work / _HEAT).glob("round_congestion_by_net_*.csv")
        last = max(maps, key=lambda path: int(path.stem.rpartition("_")[2]))
        drivers = {
            bits[0]: (name, pin)
            for name, cell in self._placement["cells"].items()
            for pin, bits in cell["connections"].items()
            if bits and cell["port_directions"][pin] == "output"
        }
        wanted: Counter[str] = Counter()
        for net, wires, *_ in csv.reader(last.read_text().splitlines()):
            source = drivers[self._placement["netnames"][net]["bits"][0]]
            wanted[self.graph.name(source).removeprefix("logic after ")] += int(wires)
        return wanted
