"""A run's figures as pictures."""

from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas
from matplotlib.ticker import StrMethodFormatter

from flow.engines.ecc.config import FULL, SWEEP
from pynq_ecc._bench.results import Figure, Results

from .arm.servers import STOCK
from .hardware import PROFILED
from .software import CORE, MBEDTLS, OPENSSL
from .tables import number

_SYSTEMS = {
    MBEDTLS: ("mbedTLS on the ARM", "#8c96a0"),
    OPENSSL: ("OpenSSL on the ARM", "#cdd3d9"),
    STOCK.system: ("OpenSSL on the ARM", "#cdd3d9"),
    CORE: ("mbedTLS with the core", "#0b6bcb"),
}
_NAMES = {"multiply": "k·P", "multiply_base": "k·G", "ecdh": "ECDH", "x25519": "X25519"}
_NAMES |= {"rsa_private": "private", "rsa_public": "public"}
_PHASES = {
    "buckets": "#0b6bcb",
    "merging buckets": "#d1691d",
    "table": "#6db3f2",
    "inversion": "#f2b35e",
}
_BLUE, _GREY = "#0b6bcb", "#8c96a0"


def draw(results: Results, folder: Path) -> list[Path]:
    """Write each picture whose figures the run has."""
    folder.mkdir(parents=True, exist_ok=True)
    written = []
    for plot, needed in ((speed, "speedup"), (sweep, "dsp"), (phases, "phase_cycles")):
        if results.select(needed):
            canvas = plot(results)
            for axes in canvas.axes:
                axes.spines[["top", "right"]].set_visible(False)
            written.append(folder / f"{plot.__name__}.png")
            canvas.savefig(written[-1], dpi=110, metadata={"Software": None})
    return written


def speed(results: Results) -> Canvas:
    """The time of each call and handshake, with the core and without."""
    canvas = Canvas(figsize=(11, 7.5), layout="constrained")
    calls, handshakes = canvas.subplots(1, 2)
    _bars(calls, results, results.select("speedup"), "arm_time")
    calls.set_title("One call, against the better library", loc="left")
    gains = results.select("handshake_speedup_over_stock", system=CORE)
    _bars(handshakes, results, gains, "handshake_time")
    handshakes.set_title("A server's handshake, against stock OpenVPN", loc="left")
    canvas.legend(*calls.get_legend_handles_labels(), loc="outside upper center", ncols=3)
    note = f"Modelled for a Zynq-7000, not measured on a board: {results.about['model']}."
    canvas.supxlabel(note, fontsize=9, color="#444444")
    return canvas


def _bars(axes: Axes, results: Results, gains: list[Figure], time: str) -> None:
    systems = [system for system in _SYSTEMS if results.select(time, system=system)]
    height = 0.8 / len(systems)
    for place, system in enumerate(systems):
        ms = [1e3 * results.value(time, **{**figure.of, "system": system}) for figure in gains]
        rows = [row - 0.4 + (place + 0.5) * height for row in range(len(gains))]
        label, colour = _SYSTEMS[system]
        bars = axes.barh(rows, ms, height, label=label, color=colour)
        if system == CORE:
            texts = [
                f"{number(each)} ms, {figure.value:.{int(figure.value < 10)}f} times faster"
                for each, figure in zip(ms, gains, strict=True)
            ]
            axes.bar_label(bars, texts, padding=3, fontsize=9, color=colour, weight="bold")
        else:
            axes.bar_label(bars, list(map(number, ms)), padding=3, fontsize=8)
    axes.set_yticks(range(len(gains)), [_subject(dict(figure.of)) for figure in gains])
    axes.invert_yaxis()
    axes.margins(x=0.1, y=0.02)
    axes.set_xlabel("Milliseconds (shorter is better)")


def _subject(of: dict[str, str]) -> str:
    if "tls" in of:
        return f"{of['certificates']} certificates\nTLS {of['tls']}"
    name = _NAMES.get(of["operation"], of["operation"])
    return name if of["curve"] == "Curve25519" else f"{of['curve']} {name}"


def sweep(results: Results) -> Canvas:
    """Cycles against area, as the multiplier widens."""
    canvas = Canvas(figsize=(10, 4.2), layout="constrained")
    panels = canvas.subplots(1, 2, sharey=True)
    names = [config.name for config in (FULL, *SWEEP)]
    cycles = [results.value("cycles", build=n, curve="P-384", operation="multiply") for n in names]
    for axes, quantity, title in zip(panels, ("dsp", "lut"), ("DSP slices", "LUTs"), strict=True):
        area = [results.value(quantity, build=name) for name in names]
        axes.plot(area[1:], cycles[1:], "o-", color=_BLUE, label="compact, by multiplier width")
        axes.plot(area[0], cycles[0], "s", color="#d1691d", ms=10, mfc="none", label="full")
        for name, x, y in list(zip(names, area, cycles, strict=True))[1:]:
            text = f"{results.value('multiplier_bits', build=name)} bits"
            axes.annotate(text, (x, y), xytext=(5, 8), textcoords="offset points", fontsize=9)
        axes.set(xlim=(0, 1.15 * max(area)), ylim=(0, 1.12 * max(cycles)))
        axes.set_xlabel(f"{title} (estimated by Yosys)")
        axes.grid(alpha=0.25)
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    panels[0].set_ylabel("Cycles for P-384 k·P (simulated)")
    panels[0].legend()
    return canvas


def phases(results: Results) -> Canvas:
    """Each command's cycles by phase, beside the floor that its products set."""
    canvas = Canvas(figsize=(10, 3.4), layout="constrained")
    axes = canvas.subplots()
    operations = [operation.name for operation in PROFILED]

    def totals(quantity: str, **of: str) -> list[float]:
        found = (results.select(quantity, operation=name, **of) for name in operations)
        return [sum(figure.value for figure in figures) for figures in found]

    rows, left = range(len(operations)), [0.0] * len(operations)
    for phase, colour in _PHASES.items():
        widths = totals("phase_cycles", phase=phase)
        axes.barh(rows, widths, 0.6, left, color=colour, label=phase)
        left = [start + width for start, width in zip(left, widths, strict=True)]
    whole = totals("phase_cycles")
    rest = [total - start for total, start in zip(whole, left, strict=True)]
    bars = axes.barh(rows, rest, 0.6, left, color=_GREY, label="checks, buffer and the rest")
    axes.bar_label(bars, list(map(number, whole)), padding=3)
    floor = "floor: the products alone"
    axes.plot(totals("phase_floor"), rows, "k|", markersize=40, markeredgewidth=2, label=floor)
    axes.set_yticks(rows, [f"P-384 {_NAMES.get(name, name)}" for name in operations])
    axes.invert_yaxis()
    axes.set_xlim(0, 1.08 * max(whole))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.set_xlabel("Cycles of the full build (simulated)")
    axes.legend(loc="upper right", markerscale=0.3, frameon=False)
    return canvas
