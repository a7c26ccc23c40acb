"""The clocks that `make route` found, which take too long to find with each `make bench`.

Each is saved with a hash of its Verilog. The saved run has that of today's, so the tables can
say which are stale.
"""

import json
from collections.abc import Callable
from typing import Any

from flow.engines.ecc.config import FULL
from flow.support.paths import ROOT
from pynq_ecc._bench.results import Results

from . import packet_engine
from .tables import Table, number

SAVED = ROOT / "benchmarks" / "routed.json"


def builds() -> dict[str, dict[str, Any]]:
    """Return what is saved of each build's report."""
    return dict(json.loads(SAVED.read_text())["builds"])


def is_stale(build: str, results: Results) -> bool:
    found = builds()[build]
    cipher = json.loads(packet_engine.SAVED.read_text())["inputs_sha256"]
    is_same_core = results.select("lut", build=build, inputs_sha256=found["inputs_sha256"])
    return not is_same_core or any(digest != cipher for digest in found.get("beside", {}).values())


def headline_clock(results: Results) -> tuple[float, str]:
    """Return the full build's clock, and the words that head a column of times at it."""
    found = builds()[FULL.name]
    stale = ", stale" if is_stale(FULL.name, results) else ""
    return found["mhz"], f"At {found['mhz']} MHz ({found['stage']}{stale})"


def clocks(results: Results) -> Table:
    heading = ["`CONFIG`", "Engines", "Stage", "MHz (estimated)"]
    rows = [[*heading, "P-384 k·P at that, ms (modelled)", "At 100 MHz", "Found for"]]
    for build, found in builds().items():
        cycles = results.value("cycles", build=build, curve="P-384", operation="multiply")
        times = (f"{cycles / mhz / 1000:.2f}" for mhz in (found["mhz"], 100))
        verilog = "earlier Verilog: stale" if is_stale(build, results) else "this Verilog"
        engines = " and ".join(["core", *found.get("beside", ())])
        rows.append([f"`{build}`", engines, found["stage"], str(found["mhz"]), *times, verilog])
    return rows


def slow_paths(_: Results) -> Table:
    rows = [["`CONFIG`", "From", "To", "ns", "Of that, wires"]]
    for build, found in builds().items():
        for position, path in enumerate(found["paths"]):
            ends = (f"`{path[end]}`" for end in ("start", "end"))
            times = (number(path[time]) for time in ("ns", "wire_ns"))
            rows.append(["" if position else f"`{build}`", *ends, *times])
    return rows


TABLES: dict[str, Callable[[Results], Table]] = {
    table.__name__: table for table in (clocks, slow_paths)
}
