"""The routed clocks are shown, and are called stale once the Verilog has changed."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from benchmarks import headline, packet_engine, publish, routing, save_routing
from flow.engines.ecc.config import FULL
from flow.support.errors import BuildError


@pytest.fixture
def report(tmp_path, monkeypatch):
    """Where `make route` would leave its report. The saved clocks and the pages are copies."""
    monkeypatch.setattr(routing, "SAVED", Path(shutil.copy(routing.SAVED, tmp_path)))
    monkeypatch.setattr(publish, "PAGES", [Path(shutil.copy(p, tmp_path)) for p in publish.PAGES])
    monkeypatch.setattr(save_routing, "report_path", lambda _: tmp_path / "route.json")
    return tmp_path / "route.json"


def test_a_saved_clock_is_shown_until_the_verilog_changes(saved, report):
    with pytest.raises(BuildError, match="run `make route CONFIG=full` first"):
        save_routing.save(FULL)
    (area,) = saved.select("lut", build="full")
    news = {"stage": "routed", "mhz": 25.0, "inputs_sha256": area.of["inputs_sha256"]}
    report.write_text(json.dumps(routing.builds()["full"] | news | {"beside": {"cipher": "0"}}))
    save_routing.save(FULL)
    assert routing.is_stale("full", saved)

    news["beside"] = {"cipher": json.loads(packet_engine.SAVED.read_text())["inputs_sha256"]}
    report.write_text(json.dumps(routing.builds()["full"] | news))
    save_routing.save(FULL)

    assert "At 25.0 MHz (routed), ms" in report.with_name("README.md").read_text()
    assert "| routed | 25.0 |" in report.with_name("performance-core.md").read_text()
    assert "compact" in routing.builds()
    _, cycles, _, slowly = headline.calls(saved)[1]
    assert slowly == f"{int(cycles.replace(',', '')) / 25_000:.2f}"

    other = replace(area, of={**area.of, "inputs_sha256": "0" * 64})
    changed = replace(saved, figures=tuple(other if f == area else f for f in saved.figures))
    assert "stale" in headline.calls(changed)[0][-1]
    for results, is_stale in ((saved, False), (changed, True)):
        (row,) = (row for row in routing.clocks(results) if row[0] == "`full`")
        assert ("stale" in row[-1]) == is_stale
