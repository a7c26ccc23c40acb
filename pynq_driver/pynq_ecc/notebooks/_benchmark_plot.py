"""The plot of a benchmark's results: whole calls, beside the libraries that they replace."""

from collections.abc import Iterator
from typing import NamedTuple

from .._bench import model
from .._bench import results as results_file
from .._bench.chart import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    RED,
    SKY,
    Chart,
    gain_over,
    legend_below,
    literal,
    new_chart,
)
from .._bench.results import MODELLED, Figure, Results
from .._errors import InvalidInput
from .._files import FilePath
from ._files import typed_path

_LIBRARIES = {"mbedTLS": RED, "OpenSSL": ORANGE}


class _Bar(NamedTuple):
    name: str
    colour: str
    seconds: float
    note: str = ""


def plot_benchmark(path: FilePath) -> Chart:
    """Plot a file that the notebook or `pynq-ecc bench` has saved."""
    results = results_file.load(typed_path(path))
    if any("build" in figure.of for figure in results.figures):
        raise InvalidInput(f"{path} is from `make bench`, which draws its own plots")
    if not results.select("core_time", system="core"):
        raise InvalidInput(f"{path} holds no measurement of the core")
    if len(results.select("core_time")) > 100:  # several times what a run measures
        raise InvalidInput(f"{path} is past the limit of 100 operations for a plot")
    return plot_results(results)


def _bars(core_time: Figure, results: Results, saved: Results) -> Iterator[_Bar]:
    subject = {key: core_time.of.get(key, "") for key in ("curve", "operation")}
    rivals = {
        library: figure.value
        for library in _LIBRARIES
        for figure in saved.select("arm_time", system=library, **subject)
    }
    cycles = results.select("cycles", system="core", **subject)
    if rivals and cycles:
        # The ARM's share of the call is from the saved run, and the core's is from these results.
        instructions, words, trips = (
            saved.value(name, system="core", **subject)
            for name in ("instructions", "call_words", "call_trips")
        )
        instructions += trips * saved.value("trip_instructions")
        seconds = model.seconds(instructions, cycles[0].value, words)
        best = min(rivals, key=rivals.__getitem__)
        name = f"Whole call from C, with the core at {model.MODELLED_CLOCK_MHZ} MHz ({MODELLED})"
        gain = gain_over(rivals[best] / seconds, f"the ARM's {best}")
        yield _Bar(name, BLUE, seconds, f", {gain}")
    else:
        clock = literal(core_time.of.get("clock_mhz", "?"))
        yield _Bar(f"Only the core's cycles, at {clock} MHz ({MODELLED})", GREEN, core_time.value)
    for library, seconds in rivals.items():
        name = f"{library} on a {model.ARM_MHZ} MHz Cortex-A9 ({MODELLED})"
        yield _Bar(name, _LIBRARIES[library], seconds)
    for system, name, colour in (("core", "Core", SKY), ("OpenSSL", "OpenSSL", GREY)):
        for figure in results.select("latency", system=system, **subject)[:1]:
            yield _Bar(f"{name}, called from Python ({figure.label})", colour, figure.value)


def plot_results(results: Results) -> Chart:
    """Plot each operation that was measured on the core."""
    saved = results_file.load_shipped()
    groups: dict[str, list[_Bar]] = {}
    for figure in results.select("core_time", system="core"):
        words = [figure.of.get("curve", ""), figure.of.get("operation", "")]
        words += ["hardened"] if figure.of.get("mode") == "hardened" else []
        groups.setdefault(literal("\n".join(words)), list(_bars(figure, results, saved)))
    times = [1000 * bar.seconds for bars in groups.values() for bar in bars]
    chart, axes = new_chart(
        "Time for one operation: shorter is better",
        "Time (ms, logarithmic)",
        "Curve and operation",
        2.6 + 0.22 * (len(times) + len(groups)),
    )
    row, middles, labelled = 0, [], set()
    for bars in groups.values():
        middles.append(row + (len(bars) - 1) / 2)
        for name, colour, seconds, note in bars:
            label = None if name in labelled else name
            labelled.add(name)
            drawn = axes.barh(row, 1000 * seconds, 0.9, color=colour, label=label, log=True)
            axes.bar_label(drawn, [f"{1000 * seconds:.3g} ms{note}"], padding=3)
            row += 1
        row += 1
    axes.set_yticks(middles, list(groups))
    axes.set_xlim(min(times) / 10, max(times) * 100)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.tick_params(axis="x", which="minor", labelbottom=False)
    axes.invert_yaxis()
    axes.grid(axis="x", alpha=0.3)
    legend_below(axes, columns=1)
    return chart
