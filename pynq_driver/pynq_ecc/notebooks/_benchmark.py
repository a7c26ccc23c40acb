"""The interactive benchmark, and the plot of its results against software."""

import os
import re
from html import escape
from itertools import chain, count
from pathlib import Path

import ipywidgets as widgets

from .._bench import measuring
from .._bench import results as results_file
from .._bench.chart import BLUE, GREY, ORANGE, RED, SKY, Chart, legend_below, new_chart
from .._bench.results import Results
from .._ecc.accelerator import Accelerator
from .._errors import InvalidInput
from .._files import FilePath
from ._panel import RunPanel
from ._platform import checked_core

_BATCHES = (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000)
_Subject = tuple[str, str]  # a curve and an operation


def show_benchmark(ecc: Accelerator) -> None:
    """Show controls that measure an operation, plot it against software and save the results."""
    BenchmarkPanel(checked_core(ecc)).start()


def plot_benchmark(path: FilePath) -> Chart:
    """Plot a file that the notebook or `pynq-ecc bench` has saved."""
    results = results_file.load(path)
    if any("build" in figure.of for figure in results.figures):
        raise InvalidInput(f"{path} is from `make bench`, which draws its own plots")
    if not results.select("core_time"):
        raise InvalidInput(f"{path} holds no measurement of the core")
    if len(results.select("core_time")) > 100:  # several times what a run measures
        raise InvalidInput(f"{path} is past the limit of 100 operations for a plot")
    return _plot(results)


def _plot(results: Results) -> Chart:
    saved = results_file.load_shipped()
    series = [
        ("Core alone, at 100 MHz", BLUE, results.select("core_time", system="core")),
        ("Core, called from Python", SKY, results.select("latency", system="core")),
        ("mbedTLS on a 650 MHz Cortex-A9", RED, saved.select("arm_time", system="mbedTLS")),
        ("OpenSSL on a 650 MHz Cortex-A9", ORANGE, saved.select("arm_time", system="OpenSSL")),
        ("OpenSSL, called from Python", GREY, results.select("latency", system="OpenSSL")),
    ]
    subjects = list(dict.fromkeys(map(_subject, series[0][2])))
    bars = [
        (subject, name, colour, figure)
        for subject in subjects
        for name, colour, figures in series
        for figure in [each for each in figures if _subject(each) == subject][:1]
    ]
    chart, axes = new_chart(
        "Time for one operation: shorter is better",
        "Time (ms, logarithmic)",
        "Curve and operation",
        2.6 + 0.22 * (len(bars) + len(subjects)),
    )
    rows: dict[_Subject, list[int]] = {subject: [] for subject in subjects}
    labelled = set()
    for number, (subject, name, colour, figure) in enumerate(bars):
        row, milliseconds = number + subjects.index(subject), 1000 * figure.value
        rows[subject].append(row)
        label = None if name in labelled else f"{name} ({figure.label})"
        labelled.add(name)
        bar = axes.barh(row, milliseconds, 0.9, color=colour, label=label, log=True)
        axes.bar_label(bar, [f"{milliseconds:.3g} ms"], padding=3)
    middles = [sum(each) / len(each) for each in rows.values()]
    axes.set_yticks(middles, ["\n".join(subject) for subject in subjects])
    times = [1000 * figure.value for *_, figure in bars]
    axes.set_xlim(min(times) / 10, max(times) * 5)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.tick_params(axis="x", which="minor", labelbottom=False)
    axes.invert_yaxis()
    axes.grid(axis="x", alpha=0.3)
    legend_below(axes, columns=1)
    return chart


def _subject(figure: results_file.Figure) -> _Subject:
    return figure.of.get("curve", ""), figure.of.get("operation", "")


class BenchmarkPanel(RunPanel):
    """Keeps the latest measurement of each operation, and never writes over a file."""

    def __init__(self, ecc: Accelerator) -> None:
        super().__init__()
        # With a `last_cycles` of its own, since cells may use `ecc` during a run.
        self._ecc = Accelerator(ecc._core)
        self._offered = measuring.operations(ecc)
        self._measured: dict[_Subject, list[results_file.Figure]] = {}
        self._saved_in: set[Path] = set()
        curves = list(dict.fromkeys(curve for curve, _ in self._offered))
        self.curve = widgets.Dropdown(description="Curve", options=curves)
        self.operation = widgets.Dropdown(description="Operation")
        self.batch = widgets.Dropdown(description="Batch size", options=_BATCHES, value=10)
        self.file = widgets.Text(_unused("benchmark-1.json"), description="File")
        self.run = self.run_button("Run", self._measure)
        self.clear = self.button("Clear", self._clear)
        self.save = self.button("Save", self._save)
        self.curve.observe(lambda _: self._offer_operations(), "value")
        self._offer_operations()

    def start(self) -> None:
        """Display the panel, with a first measurement."""
        self.show(
            [self.curve, self.operation],
            [self.batch, self.run, self.stop, self.clear],
            [self.bar],
            [self.file, self.save],
            [self.message],
            [self.picture],
        )
        self.perform_in_cell(self._measure)

    def _offer_operations(self) -> None:
        chosen = self.operation.value
        names = [name for curve, name in self._offered if curve == self.curve.value]
        self.operation.options = names
        self.operation.value = next(
            name for name in (chosen, "multiply", "x25519", "rsa_private") if name in names
        )

    def _results(self) -> Results:
        return results_file.of_this_run(f for each in self._measured.values() for f in each)

    def _measure(self) -> str:
        curve, operation, batch = self.curve.value, self.operation.value, self.batch.value
        core = measuring.measure(
            self._ecc, curve, operation, batch, lambda done, _: self.progress(done, 2 * batch)
        )
        software = measuring.time_software(
            curve, operation, batch, lambda done, _: self.progress(batch + done, 2 * batch)
        )
        self.progress(1, 1)
        self._measured[curve, operation] = core + software
        self._show_changes()
        found = {figure.quantity: figure for figure in core}
        cycles, time = found["cycles"], found["core_time"]
        text = (
            f"<b>{batch:,} &times; {operation} on {curve}</b>, every answer right: "
            f"{cycles.value:,} cycles each ({cycles.label}), and "
            f"{1000 * batch * time.value:.3g} ms of core time in all ({time.label})."
        )
        if rate := found.get("throughput"):
            text += f" From Python, {rate.value:,.0f} a second ({rate.label})."
        return text

    def _clear(self) -> str:
        self._measured.clear()
        self._show_changes()
        self.progress(0, 1)
        return ""

    def _show_changes(self) -> None:
        self.draw(_plot(self._results()) if self._measured else None)
        self._saved_in.clear()
        self.file.value = _unused(self.file.value)

    def _save(self) -> str:
        if not self._measured:
            raise InvalidInput("there is nothing to save: press Run first")
        if not self.file.value.strip():
            raise InvalidInput("type the name of a file")
        path = _path(self.file.value)
        if not os.path.lexists(path):
            results_file.save(self._results(), path)
            self._saved_in.add(path)
        elif path not in self._saved_in:
            raise InvalidInput(f"{path} exists already: choose another name")
        return f"Saved in <code>{escape(str(path))}</code>."


def _path(name: str) -> Path:
    # Path.expanduser would raise for a name such as ~draft.json.
    return Path(os.path.expanduser(name.strip())).absolute()  # noqa: PTH111


def _unused(name: str) -> str:
    """Return a typed name, or if a file has it, the next: a.json gives a-2.json, then a-3.json."""
    stem, suffix = os.path.splitext(name.strip())  # noqa: PTH122 (the name stays as it was typed)
    stem = re.sub(r"-\d{1,3}$", "", stem)
    names = chain([name], (f"{stem}-{number}{suffix}" for number in count(2)))
    return next(each for each in names if not os.path.isfile(_path(each)))  # noqa: PTH113
