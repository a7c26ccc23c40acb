"""A file of each format, as the release saved it, opens whole."""

import json
import re

import pytest

from pynq_ecc import notebooks
from pynq_ecc._bench.measuring import MODELLED_CLOCK_MHZ
from tests.release import readers
from tests.release.figures import texts
from tests.release.programs import FILES


def saved(name, without=()):
    document = json.loads((FILES / name).read_text())
    return {key: value for key, value in document.items() if key not in without}


def assert_holds(read, stored):
    """Everything stored was read. A later reader may add keys."""
    if isinstance(stored, dict):
        for key, value in stored.items():
            assert_holds(read[key], value)
    elif isinstance(stored, list):
        for read_item, stored_item in zip(read, stored, strict=True):
            assert_holds(read_item, stored_item)
    else:
        assert read == stored


@pytest.mark.parametrize("name", ["bench.json", "make-bench.json"])
def test_benchmark_results(name):
    assert_holds(readers.bench(FILES / name), saved(name, without=("format", "version")))


def test_the_plot_of_a_benchmark_has_every_operation(tmp_path):
    """A bar is the stored time of the core, or a whole call that includes the stored cycles."""
    stored, no_cycles = saved("bench.json"), tmp_path / "no-cycles.json"
    emptied = [f | {"value": 0} if f["quantity"] == "cycles" else f for f in stored["figures"]]
    no_cycles.write_text(json.dumps(stored | {"figures": emptied}))
    figure, without = (notebooks.plot_benchmark(path=p) for p in (FILES / "bench.json", no_cycles))
    widths, rest = ([bar.get_width() for bar in f.axes[0].patches] for f in (figure, without))
    drawn_cycles = [1000 * MODELLED_CLOCK_MHZ * (a - b) for a, b in zip(widths, rest, strict=True)]
    times = [each for each in stored["figures"] if each["quantity"] == "core_time"]
    assert len(times) > 5
    for each in times:
        assert each["of"]["operation"] in texts(figure)
        cycles = each["value"] * 1e6 * int(each["of"]["clock_mhz"])
        assert (
            pytest.approx(1000 * each["value"]) in widths or pytest.approx(cycles) in drawn_cycles
        )


def test_storm_results():
    stored = saved("storm.json", without=("format", "version"))
    assert_holds(readers.storm(FILES / "storm.json"), stored)


def test_the_plot_of_a_storm_has_every_client():
    figure = notebooks.plot_storm(path=str(FILES / "storm.json"))
    for each, line in zip(saved("storm.json")["rounds"], figure.axes[0].lines, strict=True):
        assert each["name"] in texts(figure)
        assert set(each["seconds"]) <= set(line.get_xdata())


def test_the_synthesis_report(tmp_path):
    stored = saved("synth-compact.json", without=("version", "kind", "config", "inputs_sha256"))
    assert stored.keys() == {"lut", "ff", "dsp", "bram36", "logic_ns", "cells"}
    assert_holds(readers.synthesis(FILES / "synth-compact.json", tmp_path), stored)


@pytest.mark.parametrize("section", ["random", "aimed"])
def test_the_fault_report(section):
    table = readers.fault_table(FILES / "faults-compact.json", section)
    stored = saved("faults-compact.json")[section]
    rows = stored["by_command"] | stored["by_group"] | {"all": stored["total"]}
    assert len(rows) > 5
    for name, counts in rows.items():
        numbers = " +".join(str(counts[key]) for key in ("flips", "harmless", "detected", "wrong"))
        assert re.search(rf"^{re.escape(name)} *{numbers}\b", table, re.M), name
