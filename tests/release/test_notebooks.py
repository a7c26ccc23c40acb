"""`pynq_ecc.notebooks`, by keyword. The plots of saved files are in test_saved_files.py."""

import json
import sys

import ipywidgets
import pytest
from matplotlib.figure import Figure

from pynq_ecc import InvalidInput, notebooks
from tests.release.figures import texts
from tests.release.programs import run

PLATFORM_CELL = """
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
import pynq_ecc
from pynq_ecc.notebooks import show_platform

InteractiveShell.instance()
with pynq_ecc.connect() as ecc, capture_output() as cell:
    show_platform(ecc=ecc)
print(*(output.data["text/html"] for output in cell.outputs))
"""


@pytest.fixture
def widgets(tmp_path, monkeypatch):
    """Every widget that the test brings about."""
    monkeypatch.chdir(tmp_path)
    made = []
    ipywidgets.Widget.on_widget_constructed(made.append)
    yield made
    ipywidgets.Widget.on_widget_constructed(None)


def control(widgets, description):
    return next(each for each in widgets if getattr(each, "description", "") == description)


def messages(widgets):
    return " ".join(each.value for each in widgets if isinstance(each, ipywidgets.HTML))


def test_the_platform_is_named(tmp_path):
    assert "is an emulator" in run(sys.executable, "-c", PLATFORM_CELL, IPYTHONDIR=str(tmp_path))


def test_the_ladder_step_of_each_build():
    assert "full" in texts(notebooks.plot_ladder_step())
    for build in ("full", "compact"):
        assert build in texts(notebooks.plot_ladder_step(build=build))
    with pytest.raises(InvalidInput):
        notebooks.plot_ladder_step(build="no such build")


@pytest.mark.parametrize(("keywords", "name"), [({}, "P-384"), ({"curve": "P-256"}, "P-256")])
def test_cycles_by_weight(ecc, keywords, name):
    figure = notebooks.plot_cycles_by_weight(ecc=ecc, **keywords)
    assert isinstance(figure, Figure) and name in texts(figure)
    assert {ecc.last_cycles} in [set(line.get_ydata()) for line in figure.axes[0].lines]


@pytest.mark.parametrize("plot", [notebooks.plot_handshake_time, notebooks.plot_clients])
def test_the_model_of_each_tls_version(plot):
    assert "TLS 1.3" in texts(plot())
    for tls in ("1.2", "1.3"):
        assert f"TLS {tls}" in texts(plot(tls=tls))


def test_the_example_storm():
    assert "emulator" in texts(notebooks.plot_storm(path=None))
    assert "emulator" in texts(notebooks.plot_storm())


def test_the_benchmark_saves_but_never_over_a_strangers_file(ecc, widgets, tmp_path):
    notebooks.show_benchmark(ecc=ecc)
    (tmp_path / "notes").write_text("mine")
    for name in ("notes", "saved.json"):
        control(widgets, "File").value = name
        control(widgets, "Save").click()
    assert (tmp_path / "notes").read_text() == "mine"
    assert json.loads((tmp_path / "saved.json").read_text())["format"] == "pynq-ecc-bench"
    assert "multiply" in texts(notebooks.plot_benchmark(path="saved.json"))


def test_the_openvpn_controls_connect_clients(ecc, widgets):
    notebooks.show_openvpn(ecc=ecc)
    assert control(widgets, "Clients").max >= 50
    assert "Clients connected" in messages(widgets)
