"""The README's tables, from the saved run."""

from collections.abc import Callable

from flow.engines.ecc.config import FULL
from pynq_ecc._bench.results import Results

from . import tunnel
from .arm.handshake import KEY_EXCHANGES
from .arm.servers import STOCK, WITH_CORE, WITH_PROVIDER
from .routing import headline_clock
from .tables import Table, number

_CALLS = {
    "P-384 k·P": ("P-384", "multiply"),
    "P-384 k·G": ("P-384", "multiply_base"),
    "P-384 sign": ("P-384", "sign"),
    "P-384 verify": ("P-384", "verify"),
    "P-256 k·P": ("P-256", "multiply"),
    "X25519": ("Curve25519", "x25519"),
    "RSA-2048 private": ("RSA-2048", "rsa_private"),
    "RSA-2048 public": ("RSA-2048", "rsa_public"),
}


def calls(results: Results) -> Table:
    mhz, at_it = headline_clock(results)
    rows = [["Operation", "Cycles (simulated)", at_it]]
    for name, (curve, operation) in _CALLS.items():
        of = {"build": FULL.name, "curve": curve, "operation": operation}
        cycles = results.value("cycles", **of)
        rows.append([name, number(cycles), f"{cycles / mhz / 1e3:.3f}"])
    return rows


def gains(results: Results) -> Table:
    heading = ["Certificates", "Key exchange", "Stock OpenVPN (simulated)", "Ours (simulated)"]
    faster = "Times faster (modelled)"
    rows = [[*heading, faster, "Stock with our provider (simulated)", faster]]
    for certificates, exchange in KEY_EXCHANGES.items():
        row = [certificates, exchange]
        for server in (STOCK, WITH_CORE, WITH_PROVIDER):
            of = {"system": server.system, "certificates": certificates, "tls": "1.3"}
            row.append(f"{results.value('handshake_instructions', **of) / 1e6:.1f}")
            if server is not STOCK:
                row.append(number(results.value("handshake_speedup_over_stock", **of)))
        rows.append(row)
    return rows


def traffic(results: Results) -> Table:
    rows = [["Cipher", "Stock OpenVPN (simulated)", "Ours (simulated)", "Times faster (modelled)"]]
    for of in tunnel.subjects(results):
        if of["bytes"] == "1400":
            counts = (
                results.value("tunnel_instructions", system=server.system, **of)
                for server in (STOCK, WITH_CORE)
            )
            gain = results.value("tunnel_speedup_over_stock", **of)
            rows.append([of["cipher"], *map(number, counts), number(gain)])
    return rows


TABLES: dict[str, Callable[[Results], Table]] = {
    table.__name__: table for table in (calls, gains, traffic)
}
