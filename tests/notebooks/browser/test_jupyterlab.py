"""The notebooks in a real JupyterLab in Chromium. Screenshots go to build/reports/notebooks/."""

import importlib
import shutil
import sys
from pathlib import Path

import pytest

from pynq_ecc._bench import results as results_file
from tests.notebooks.browser.lab import KITS, Notebook, serving, until
from tests.notebooks.running import NOTEBOOKS

pytestmark = pytest.mark.slow

PYTHONS = {"widgets8": Path(sys.executable), "widgets7": KITS / "old-jupyter/bin/python"}


@pytest.fixture(scope="module")
def browser():
    assert (KITS / "playwright").exists(), "run `make browser-setup`"
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(KITS / "playwright")
        with importlib.import_module("playwright.sync_api").sync_playwright() as playwright:
            yield playwright.chromium.launch(
                executable_path=shutil.which("chromium"),
                args=["--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
            )


@pytest.fixture(scope="module", params=PYTHONS)
def lab(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("notebooks")
    for path in NOTEBOOKS:
        shutil.copy(path, folder)
    with serving(PYTHONS[request.param], folder, tmp_path_factory.mktemp("home")) as server:
        yield request.param, folder, server


@pytest.fixture
def notebook(request, browser, lab):
    label, _, server = lab
    page = browser.new_page(viewport={"width": 1400, "height": 800})
    opened = Notebook(page, server, NOTEBOOKS[request.param - 1].name, label)
    try:
        opened.run_all()
        opened.wait_for("This is an emulator")
        kernel = opened.kernel()
        python = shutil.which(kernel.cmdline()[0], path=kernel.environ()["PATH"])
        assert Path(python).parent == PYTHONS[label].parent
        yield opened
    finally:
        opened.screenshot()
        opened.close()


def is_at_rest(notebook):
    children = notebook.kernel_children()
    return children.count("pynq-ecc-csim") == 1 and all("pynq-ecc" in name for name in children)


def in_notebook(number):
    return pytest.mark.parametrize("notebook", [number], indirect=True)


@in_notebook(1)
def test_zero_is_explained_and_loading_again_adds_no_emulator(notebook):
    notebook.cells.nth(1).get_by_text("12345").click()
    for key in ("End", "Shift+Home"):
        notebook.page.keyboard.press(key)
    notebook.page.keyboard.type("k = 0")
    notebook.run_all()
    notebook.wait_for("point at infinity")
    assert is_at_rest(notebook)


@in_notebook(2)
def test_each_list_redraws_its_plot(notebook):
    until(lambda: len(notebook.pictures()) == 2)
    before = set(notebook.pictures())
    notebook.choose("build", "compact")
    notebook.choose("curve", "P-256")
    until(lambda: len(set(notebook.pictures()) - before) == 2)


@in_notebook(3)
def test_the_benchmark_runs_once_stops_and_loses_no_file(notebook, lab):
    def saved(name):
        notebook.button("Save").click()
        notebook.wait_for(name)
        return [each.of["operation"] for each in results_file.load(folder / name).select("cycles")]

    _, folder, _ = lab
    assert saved("benchmark-1.json") == ["multiply"]
    notebook.button("Clear").click()
    until(lambda: not notebook.pictures())
    for curve, operation in ("P-384", "ecdh"), ("P-384", "muladd"), ("P-256", "sign"):
        notebook.choose("Curve", curve)
        notebook.choose("Operation", operation)
        notebook.button("Run").click()
        notebook.wait_for(f"{operation} on {curve}")
    assert saved("benchmark-2.json") == ["ecdh", "muladd", "sign"]
    assert results_file.load(folder / "benchmark-1.json").select("cycles", operation="multiply")

    notebook.choose("Batch size", "1000")
    for stop in notebook.button("Stop").click, notebook.interrupt:
        notebook.button("Run").dblclick()
        notebook.page.get_by_text("Stopped before").wait_for(state="hidden")
        notebook.wait_for_progress()
        stop()
        notebook.wait_for("Stopped before")
        notebook.page.wait_for_timeout(1000)  # a second run would have begun by now
        assert notebook.button("Run").is_enabled() and notebook.button("Stop").is_disabled()
        assert is_at_rest(notebook)
    assert len(notebook.pictures()) == 1


@in_notebook(4)
def test_openvpn_stops_and_connects(notebook):
    notebook.wait_for("Clients connected")
    notebook.slide(50)
    for stop in notebook.interrupt, notebook.button("Stop").click:
        notebook.button("Connect").dblclick()
        until(lambda: notebook.kernel_children().count("openvpn") > 10)
        stop()
        notebook.wait_for("Stopped before")
        notebook.wait_for("P-384 certificates, TLS 1.3, 3 at once")
        assert is_at_rest(notebook)
    notebook.slide(2)
    notebook.choose("Certificates", "P-256")
    notebook.choose("TLS", "1.2")
    notebook.button("Connect").click()
    notebook.wait_for("TLSv1.2 TLS-ECDHE-ECDSA")
    assert len(notebook.pictures()) == 3


@in_notebook(5)
def test_a_program_follows_an_edit_and_a_mistake_shows_its_line(notebook):
    assert "so far: 22" in notebook.output(4) and "on the core: [1, 12, 123]" in notebook.output(4)
    assert len(notebook.pictures()) == 3
    notebook.replace_line(1, "return", "return x * x, y")
    notebook.run_cell(2)
    assert "(25, 7)" in notebook.output(2)
    notebook.replace_line(1, "return", "return x % 7")
    shown = notebook.output(1)
    assert "the cell, line 3, in cubic: there is no `%`" in shown and "return x % 7" in shown
    assert "pynq_ecc/" not in shown and len(shown.splitlines()) < 22, shown


@in_notebook(6)
def test_the_tunnel_stops_at_once_keeps_its_result_and_leaves_no_key(notebook, lab):
    def folders():
        return list(lab[2]["temporary"].glob("pynq-ecc-*"))

    def send():
        notebook.button("Send").click()
        until(folders)
        notebook.page.get_by_text("Stopped before").wait_for(state="hidden")
        notebook.wait_for_progress(1)

    notebook.choose("Cipher", "ChaCha20-Poly1305")
    notebook.button("Measure").click()
    notebook.wait_for("Bytes of ChaCha20-Poly1305")
    notebook.slide(2000, "Each way")
    for stop in notebook.interrupt, notebook.button("Stop").nth(1).click:
        send()
        notebook.button("Measure").click()
        notebook.wait_for("Another panel's run")
        stop()
        # Half of the time for which a tunnel waits for a packet.
        notebook.page.get_by_text("Stopped before").wait_for(timeout=30_000)
        notebook.wait_for("AES-256-GCM, 1,400 bytes, 20 each way")
        notebook.wait_for("Bytes of ChaCha20-Poly1305")
        assert is_at_rest(notebook) and not folders()
    send()
    notebook.restart()
    until(lambda: not folders())


@in_notebook(7)
def test_an_edited_step_is_judged_and_a_dropped_term_is_named(notebook):
    assert "agrees with gmpy2" in notebook.output(3) and "WRONG" in notebook.output(6)
    notebook.replace_line(1, "plus", "plus = xx - zz3")
    notebook.run_cell(3)
    assert "the doubling (s.x0, s.z0) is wrong on P-384" in notebook.output(3)
    notebook.replace_line(1, "base", "s.x1 = cross * xx")
    notebook.run_cell(3)
    assert "it never reads s.base" in notebook.output(3)
    before = set(notebook.pictures())
    notebook.choose("area", "LUTs")
    until(lambda: set(notebook.pictures()) - before)
