"""The README's tables, from the saved run."""

from collections.abc import Callable

from flow.engines.ecc.config import COMPACT, FULL
from pynq_ecc._bench.results import Results

from .software import CORE, MBEDTLS
from .tables import Table, number

_CALLS = {
    "P-384 k·P": ("P-384", "multiply"),
    "P-384 k·G": ("P-384", "multiply_base"),
    "P-384 sign": ("P-384", "sign"),
    "P-384 verify": ("P-384", "verify"),
    "P-256 k·P": ("P-256", "multiply"),
    "X25519": ("Curve25519", "x25519"),
}


def calls(results: Results) -> Table:
    rows = [["Operation", "Cycles (simulated)", "At 100 MHz, ms (modelled)"]]
    for name, (curve, operation) in _CALLS.items():
        of = {"build": FULL.name, "curve": curve, "operation": operation}
        milliseconds = 1e3 * results.value("core_time", **of)
        rows.append([name, number(results.value("cycles", **of)), f"{milliseconds:.2f}"])
    return rows


def gains(results: Results) -> Table:
    heading = ["Handshake", "mbedTLS (simulated)", "With the core (simulated)"]
    rows = [[*heading, "Times faster (modelled)"]]
    for gain in results.select("handshake_speedup", tls="1.3"):
        counts = (
            results.value("handshake_instructions", system=system, **gain.of)
            for system in (MBEDTLS, CORE)
        )
        name = f"{gain.of['certificates']} certificates"
        rows.append([name, *(f"{count / 1e6:.1f}" for count in counts), number(gain.value)])
    return rows


def sizes(results: Results) -> Table:
    return [["`CONFIG`", "DSP slices (estimated)", "LUTs (estimated)"]] + [
        [f"`{build}`", *(number(results.value(area, build=build)) for area in ("dsp", "lut"))]
        for build in (FULL.name, COMPACT.name)
    ]


TABLES: dict[str, Callable[[Results], Table]] = {
    table.__name__: table for table in (calls, gains, sizes)
}
