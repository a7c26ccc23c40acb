"""The controls, used as a person would use them."""

import pytest

import pynq_ecc
from pynq_ecc import notebooks
from pynq_ecc._bench import results as results_file
from pynq_ecc._connect import open_device
from pynq_ecc._device.emulator import Emulator
from pynq_ecc.notebooks._benchmark import BenchmarkPanel
from pynq_ecc.notebooks._openvpn import OpenVpnPanel


@pytest.fixture(scope="module")
def ecc():
    with pynq_ecc.connect("csim") as connection:
        yield connection


@pytest.fixture
def panel(ecc, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    panel = BenchmarkPanel(ecc)
    panel.batch.value = 2
    return panel


def legend(chart):
    return [text.get_text() for text in chart.axes[0].get_legend().get_texts()]


def test_runs_add_up_and_are_saved_without_the_emulators_speed(panel):
    panel.operation.value = "sign"
    panel.curve.value = "P-256"
    panel.run.click()
    panel.curve.value = "Curve25519"
    panel.run.click()
    assert panel.bar.value == panel.bar.max
    panel.save.click()
    saved = results_file.load("benchmark-1.json")
    measured = [(each.of["curve"], each.of["operation"]) for each in saved.select("cycles")]
    assert measured == [("P-256", "sign"), ("Curve25519", "x25519")]
    assert saved.select("latency", system="OpenSSL") and not saved.select("latency", system="core")
    labels = legend(notebooks.plot_benchmark("benchmark-1.json"))
    assert [label for label in labels if "Core" in label] == ["Core alone, at 100 MHz (modelled)"]
    assert len(labels) == 4


def test_saving_replaces_only_the_panels_own_file(panel, ecc, tmp_path):
    panel.save.click()
    assert "nothing to save" in panel.message.value
    panel.operation.value = "mod_add"
    panel.run.click()
    (tmp_path / "notes").write_text("mine")
    for name, answer in (
        ("notes", "exists already"),
        (" ", "type the name"),
        ("notes/a.json", "cannot write"),
        ("~a <b> $c.json", "~a &lt;b&gt; $c.json"),
        ("~a <b> $c.json", "Saved"),
        ("benchmark-1.json", "Saved"),
    ):
        panel.file.value = name
        panel.save.click()
        assert answer in panel.message.value
    assert (tmp_path / "notes").read_text() == "mine"
    assert BenchmarkPanel(ecc).file.value == "benchmark-2.json"


def test_the_compact_core_offers_what_it_has_and_its_loss_is_shown():
    with Emulator(config="compact") as emulator, open_device(emulator.device) as compact:
        panel = BenchmarkPanel(compact)
        assert panel.curve.options == ("P-384",)
        assert "sign" not in panel.operation.options
    panel.run.click()
    assert "closed" in panel.message.value
    assert not panel.run.disabled


def test_rsa_certificates_leave_the_core_two_multiplications(ecc):
    panel = OpenVpnPanel(ecc)
    panel.clients.value, panel.certificates.value, panel.tls.value = 1, "RSA-2048", "1.2"
    panel.connect.click()
    assert "ECDHE-RSA" in panel.message.value
    (row,) = (row for row in panel.message.value.split("<tr>") if "ns on the core" in row)
    assert ">2<" in row and ">0<" in row


def test_a_board_is_announced_and_shows_its_wall_clock(ecc, panel, monkeypatch):
    """The emulator stands in for a board here, by its name alone."""
    shown = []
    monkeypatch.setattr(type(ecc), "backend", "board")
    monkeypatch.setattr("IPython.display.display", shown.append)
    notebooks.show_platform(ecc)
    assert "This is a board" in shown[0].data
    panel.run.click()
    assert "a second (measured on a board)" in panel.message.value
    panel.save.click()
    labels = legend(notebooks.plot_benchmark("benchmark-1.json"))
    assert "Core, called from Python (measured on a board)" in labels
