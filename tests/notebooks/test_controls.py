"""What all panels share: one run at a time, Stop, an interrupt, and lists that redraw a plot."""

import subprocess
import sys
import threading
import time

import pytest

from pynq_ecc import InvalidInput, notebooks
from pynq_ecc._bench.chart import new_chart
from pynq_ecc.notebooks._choice import ChoicePanel
from pynq_ecc.notebooks._panel import RunPanel

# As a kernel between cells: it ignores the SIGINT that Jupyter sends to its process group.
INTERRUPTED = """
import os, signal
import psutil, pynq_ecc
from pynq_ecc.notebooks._benchmark import BenchmarkPanel
from pynq_ecc.notebooks._openvpn import OpenVpnPanel

assert os.getpgrp() == os.getpid()
signal.signal(signal.SIGINT, signal.SIG_IGN)
ecc = pynq_ecc.connect("csim")
children = psutil.Process().children()
benchmark, vpn = BenchmarkPanel(ecc), OpenVpnPanel(ecc)
benchmark.batch.value, vpn.clients.value = 1000, 20
for panel, button in (benchmark, benchmark.run), (vpn, vpn.connect):
    panel.bar.observe(lambda change: change.new and os.killpg(0, signal.SIGINT), "value")
    button.click()
    panel.wait()
    print(panel.message.value)
    assert psutil.Process().children() == children
"""


class Endless(RunPanel):
    """Its run goes on for a minute, unless it is stopped."""

    def __init__(self):
        super().__init__()
        self.starts, self.started = 0, threading.Event()
        self.run = self.run_button("Run", self.work)
        self.other = self.button("Other", lambda: "pressed")

    def work(self):
        self.starts += 1
        self.started.set()
        for step in range(6000):
            self.progress(step, 6000)
            time.sleep(0.01)
        return "ran to its end"


@pytest.fixture
def running():
    panel = Endless()
    panel.run.click()
    panel.started.wait()
    yield panel
    panel.stop.click()
    panel.wait()


def test_a_double_click_runs_once_and_stop_ends_it(running):
    running.run.click()
    running.other.click()
    assert running.message.value == ""
    assert (running.run.disabled, running.stop.disabled) == (True, False)
    running.stop.click()
    running.wait()
    assert running.message.value.startswith("Stopped") and running.starts == 1
    assert (running.run.disabled, running.stop.disabled) == (False, True)
    running.stop.click()  # too late, and not held against the next run
    running.perform_in_cell(lambda: running.progress(1, 1) or "done")
    assert (running.result.value, running.message.value) == ("done", "")


def test_another_panels_button_waits_its_turn_and_a_cell_takes_over(running):
    second = Endless()
    second.result.value = "earlier"
    second.run.click()
    assert "Another panel" in second.message.value and second.starts == 0
    assert second.result.value == "earlier"
    second.perform_in_cell(lambda: "done")
    running.wait()
    assert running.message.value.startswith("Stopped") and second.result.value == "done"


def test_an_interrupt_stops_a_run_that_a_button_started(tmp_path):
    command = [sys.executable, "-c", INTERRUPTED]
    output = subprocess.check_output(command, cwd=tmp_path, text=True, start_new_session=True)
    assert [line.split()[0] for line in output.splitlines()] == ["Stopped"] * 2


@pytest.mark.parametrize(
    ("error", "shown"), [(KeyboardInterrupt(), "Stopped"), (KeyError("<b>"), "&lt;b&gt;")]
)
def test_what_nobody_foresaw_is_shown_and_fails_a_cell(error, shown):
    def fail():
        raise error

    panel = Endless()
    panel.perform_in_thread(fail)
    panel.wait()
    assert shown in panel.message.value and not panel.run.disabled
    with pytest.raises(type(error)):
        panel.perform_in_cell(fail)
    assert shown in panel.message.value and not panel.run.disabled


def test_a_list_redraws_its_plot_and_a_failure_hides_the_last_one():
    def plot(title):
        if not title:
            raise InvalidInput("no title")
        return new_chart(title, "x", "y", 2)[0]

    panel = ChoicePanel(plot, {"title": [("A", "a"), ("B", "b"), ("None", "")]})
    panel.start()
    first = panel.picture.value
    panel.lists["title"].label = "B"
    assert panel.picture.value != first and panel.picture.layout.display is None
    panel.lists["title"].label = "None"
    assert "no title" in panel.message.value and panel.picture.layout.display == "none"
    panel.lists["title"].label = "A"
    assert (panel.picture.value, panel.message.value) == (first, "")


def test_show_plot_names_a_mistake():
    with pytest.raises(InvalidInput, match="without calling it"):
        notebooks.show_plot(new_chart("a", "x", "y")[0])
    with pytest.raises(InvalidInput, match="tls must be a list"):
        notebooks.show_plot(notebooks.plot_clients, tls="1.3")
    with pytest.raises(InvalidInput, match="tls must be one of"):
        notebooks.show_plot(notebooks.plot_clients, tls=["1.1"])
