"""Plots of saved runs: what a handshake costs the server, and a reconnect storm."""

from itertools import product
from pathlib import Path

from .._bench import model
from .._bench import results as results_file
from .._bench.chart import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    PINK,
    RED,
    SKY,
    Chart,
    gain_over,
    legend_below,
    literal,
    new_chart,
)
from .._bench.results import Results
from .._errors import InvalidInput
from .._files import FilePath
from ._files import typed_path

_EXAMPLE_STORM = Path(__file__).with_name("storm.json")
_STOCK, _CORE = "stock", "core"
_SERVERS = {
    _STOCK: "stock OpenVPN",
    "mbedTLS": "ours, without the core",
    _CORE: "ours, with the core",
}
_ROWS = list(product(("P-384", "P-256", "RSA-2048"), _SERVERS))
_NAMES = [f"{certificates}: {_SERVERS[system]}" for certificates, system in _ROWS]
_WORK = {"curves": RED, "RSA": PINK, "hashing": ORANGE, "the rest": GREY}


def _saved_run(tls: str) -> Results:
    """Return the figures of the saved `make bench` run for one version of TLS."""
    results = results_file.load_shipped()
    versions = sorted({figure.of["tls"] for figure in results.select("handshake_time")})
    if tls not in versions:
        raise InvalidInput(f"tls must be one of {', '.join(map(repr, versions))}")
    return Results(results.about, tuple(f for f in results.figures if f.of.get("tls") == tls))


def _column(saved: Results, quantity: str, **of: str) -> list[float]:
    """Return a figure for each row, or 0 where the run has none."""
    found = (saved.select(quantity, certificates=c, system=system, **of) for c, system in _ROWS)
    return [figures[0].value if figures else 0 for figures in found]


def _with_gains(saved: Results, labels: list[str]) -> list[str]:
    gains = _column(saved, "handshake_speedup_over_stock")
    return [
        f"{label}, {gain_over(gain, 'stock')}" if system == _CORE else label
        for label, gain, (_, system) in zip(labels, gains, _ROWS, strict=True)
    ]


def _naming_the_rival(saved: Results, title: str) -> str:
    version = saved.select("handshake_instructions", system=_STOCK)[0].of["version"]
    return f"{title}\nStock is Debian's {version}"


def plot_handshake_time(tls: str = "1.3") -> Chart:
    """Plot a server's modelled handshake time beside stock OpenVPN's, for TLS "1.2" or "1.3"."""
    saved = _saved_run(tls)
    instructions = zip(_column(saved, "handshake_instructions"), _ROWS, strict=True)
    # Only our servers' instructions are counted by their kind of work.
    unsplit = [count if system == _STOCK else 0 for count, (_, system) in instructions]
    parts = [("all", "ARM: all its work", SKY, unsplit, model.seconds(instructions=1))]
    for kind, colour in _WORK.items():
        counts = _column(saved, "handshake_work", work=kind)
        parts.append((kind, f"ARM: {kind}", colour, counts, model.seconds(instructions=1)))
    trip = model.seconds(instructions=results_file.load_shipped().value("trip_instructions"))
    parts.append(("trips", "ARM: the broker", "#333333", _column(saved, "handshake_calls"), trip))
    cycles, words = _column(saved, "handshake_cycles"), _column(saved, "handshake_words")
    parts += [
        ("core", f"Core, at {model.MODELLED_CLOCK_MHZ} MHz", BLUE, cycles, model.seconds(cycles=1)),
        ("bus", f"Bus, {model.WORD_MICROSECONDS} µs a word", GREEN, words, model.seconds(words=1)),
    ]
    title = f"The server's time for one TLS {tls} handshake on a Zynq-7020 (modelled)"
    x_label = f"Time (ms), with the ARM at {model.ARM_MHZ} MHz"
    chart, axes = new_chart(
        _naming_the_rival(saved, title), x_label, "Certificates and server", 7.0
    )
    ends = [0.0] * len(_ROWS)
    shares: list[list[str]] = [[] for _ in _ROWS]
    for name, label, colour, numbers, seconds_each in parts:
        widths = [1000 * seconds_each * number for number in numbers]
        bars = axes.barh(_NAMES, widths, 0.5, ends, color=colour, label=label)
        for share, width in zip(shares, widths, strict=True):
            share += [f"{name} {width:.2f}"] if width else []
        ends = [end + width for end, width in zip(ends, widths, strict=True)]
    totals = [f"{1000 * total:.3g} ms" for total in _column(saved, "handshake_time")]
    axes.bar_label(bars, _with_gains(saved, totals), padding=4, weight="bold")
    for row, share in enumerate(shares):
        if len(share) > 1:
            axes.text(0.005 * max(ends), row + 0.28, " + ".join(share), va="top", fontsize=8)
    axes.set_xlim(0, 1.15 * max(ends))
    axes.set_ylim(len(_ROWS) - 0.35, -0.45)
    legend_below(axes, columns=3)
    return chart


def plot_clients(tls: str = "1.3") -> Chart:
    """Plot the most clients that a server could connect in five minutes, by the same model."""
    saved = _saved_run(tls)
    clients = _column(saved, "clients")
    title = f"TLS {tls} handshakes that fit in five minutes (modelled upper bounds)"
    chart, axes = new_chart(
        _naming_the_rival(saved, title),
        "Clients (per five minutes)",
        "Certificates and server",
        4.6,
    )
    colours = [{_STOCK: SKY, _CORE: BLUE}.get(system, GREY) for _, system in _ROWS]
    bars = axes.barh(_NAMES, clients, 0.65, color=colours)
    axes.bar_label(bars, _with_gains(saved, [f"{number:,.0f}" for number in clients]), padding=4)
    axes.set_xlim(0, 1.75 * max(clients))
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.invert_yaxis()
    return chart


def plot_storm(path: FilePath | None = None) -> Chart:
    """Plot the file that `make storm` has saved, or else an example run on the emulator."""
    from .._vpn import read_storm

    try:
        storm = read_storm(_EXAMPLE_STORM if path is None else typed_path(path))
    except OSError as error:
        raise InvalidInput(f"cannot read {path}: {error.strerror}") from None
    except ValueError as error:
        raise InvalidInput(str(error)) from None
    if storm.simulated:
        title = f"{storm.clients} clients at once on the emulator: not the hardware's times"
        x_label = "Emulator's wall-clock time from the start of the round (s)"
    else:
        title = f"{storm.clients} clients at once on {literal(storm.server)} (measured)"
        x_label = "Time from the start of the round (s)"
    chart, axes = new_chart(title, x_label, "Handshakes done (clients)", 4.8)
    for each in storm.rounds:
        times = sorted(seconds for seconds in each.seconds if seconds is not None)
        label = f"{literal(each.name)}: {each.lost or 'none'} lost"
        axes.step([0, *times], range(len(times) + 1), where="post", label=label)
    axes.set_xlim(left=0)
    axes.set_ylim(0, 1.05 * storm.clients)
    axes.locator_params(axis="y", integer=True)
    axes.grid(alpha=0.3)
    legend_below(axes, columns=3)
    return chart
