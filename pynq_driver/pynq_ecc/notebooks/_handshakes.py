"""Plots of saved runs: what a handshake costs the server, and a reconnect storm."""

from pathlib import Path

from .._bench import results as results_file
from .._bench.chart import BLUE, GREEN, GREY, ORANGE, PINK, RED, Chart, legend_below, new_chart
from .._errors import InvalidInput
from .._files import FilePath

_EXAMPLE_STORM = Path(__file__).with_name("storm.json")
_CASES = {
    "ECDSA P-384\nwithout the core": {"certificates": "P-384", "system": "mbedTLS"},
    "ECDSA P-384\nwith the core": {"certificates": "P-384", "system": "core"},
    "RSA-2048\nwithout the core": {"certificates": "RSA-2048", "system": "mbedTLS"},
    "RSA-2048\nwith the core": {"certificates": "RSA-2048", "system": "core"},
}
_WORK = {"curves": RED, "RSA": PINK, "hashing": ORANGE, "the rest": GREY}


def _saved(quantity: str, tls: str, **of: str) -> list[float]:
    """Return a figure of the saved `make bench` run for each case."""
    results = results_file.load_shipped()
    versions = sorted({figure.of["tls"] for figure in results.select(quantity)})
    if tls not in versions:
        raise InvalidInput(f"tls must be one of {', '.join(map(repr, versions))}")
    return [results.value(quantity, tls=tls, **case, **of) for case in _CASES.values()]


def plot_handshake_time(tls: str = "1.3") -> Chart:
    """Plot where a server's modelled handshake time goes, for TLS "1.2" or "1.3"."""
    totals = _saved("handshake_time", tls)
    parts = [
        (kind, f"ARM: {kind}", colour, _saved("handshake_work", tls, work=kind), 1 / 650e6)
        for kind, colour in _WORK.items()
    ]
    parts += [
        ("core", "Core cycles, at 100 MHz", BLUE, _saved("handshake_cycles", tls), 1 / 100e6),
        ("bus", "Bus words, 0.3 µs each", GREEN, _saved("handshake_words", tls), 0.3e-6),
    ]
    title = f"The server's time for one TLS {tls} handshake on a Zynq-7020 (modelled)"
    chart, axes = new_chart(title, "Time (ms), with the ARM at 650 MHz", "Certificates", 5.0)
    ends = [0.0] * len(_CASES)
    shares: list[list[str]] = [[] for _ in _CASES]
    for name, label, colour, numbers, seconds_each in parts:
        widths = [1000 * seconds_each * number for number in numbers]
        bars = axes.barh(list(_CASES), widths, 0.5, ends, color=colour, label=label)
        for share, width in zip(shares, widths, strict=True):
            share += [f"{name} {width:.2f}"] if width else []
        ends = [end + width for end, width in zip(ends, widths, strict=True)]
    labels = [f"{1000 * total:.1f} ms" for total in totals]
    for row in range(1, len(totals), 2):
        labels[row] += f", {totals[row - 1] / totals[row]:.1f} times faster"
    axes.bar_label(bars, labels, padding=4, weight="bold")
    for row, share in enumerate(shares):
        axes.text(0.005 * max(ends), row + 0.3, " + ".join(share), va="top", fontsize=9)
    axes.set_xlim(0, 1.15 * max(ends))
    axes.set_ylim(len(_CASES) - 0.35, -0.45)
    legend_below(axes, columns=3)
    return chart


def plot_clients(tls: str = "1.3") -> Chart:
    """Plot the most clients that a server could connect in five minutes, by the same model."""
    clients = _saved("clients", tls)
    title = f"TLS {tls} handshakes that fit in five minutes (modelled upper bounds)"
    chart, axes = new_chart(title, "Clients (per five minutes)", "Certificates", 3.4)
    colours = [BLUE if case["system"] == "core" else GREY for case in _CASES.values()]
    bars = axes.barh(list(_CASES), clients, 0.65, color=colours)
    axes.bar_label(bars, [f"{number:,.0f}" for number in clients], padding=4)
    axes.set_xlim(0, 1.12 * max(clients))
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.invert_yaxis()
    return chart


def plot_storm(path: FilePath | None = None) -> Chart:
    """Plot the file that `make storm` has saved, or else an example run on the emulator."""
    from .._vpn import read_storm

    try:
        storm = read_storm(_EXAMPLE_STORM if path is None else Path(path).expanduser())
    except OSError as error:
        raise InvalidInput(f"cannot read {path}: {error.strerror}") from None
    except ValueError as error:
        raise InvalidInput(str(error)) from None
    if storm.simulated:
        title = f"{storm.clients} clients at once on the emulator: not the hardware's times"
        x_label = "Emulator's wall-clock time from the start of the round (s)"
    else:
        title = f"{storm.clients} clients at once on {_literal(storm.server)} (measured)"
        x_label = "Time from the start of the round (s)"
    chart, axes = new_chart(title, x_label, "Handshakes done (clients)", 4.8)
    for each in storm.rounds:
        times = sorted(seconds for seconds in each.seconds if seconds is not None)
        label = f"{_literal(each.name)}: {each.lost or 'none'} lost"
        axes.step([0, *times], range(len(times) + 1), where="post", label=label)
    axes.set_xlim(left=0)
    axes.set_ylim(0, 1.05 * storm.clients)
    axes.locator_params(axis="y", integer=True)
    axes.grid(alpha=0.3)
    legend_below(axes, columns=3)
    return chart


def _literal(text: str) -> str:
    """Keep matplotlib from reading a file's text as a formula."""
    return text.replace("$", r"\$")
