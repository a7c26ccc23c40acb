"""The two ways to accelerate OpenVPN beside stock, from the saved run."""

from pynq_ecc._bench.results import Results

from .arm.handshake import KEY_EXCHANGES
from .arm.servers import STOCK, WITH_CORE, WITH_PROVIDER
from .tables import Table, number

_COLUMNS = {"Stock": STOCK, "With the provider": WITH_PROVIDER, "Our OpenVPN": WITH_CORE}
_PACKET = {"bytes": "1400"}


def _cells(results: Results, quantity: str, factor: float, of: dict[str, str]) -> list[str]:
    found = (results.select(quantity, system=server.system, **of) for server in _COLUMNS.values())
    return [number(factor * figures[0].value) if figures else "not measured" for figures in found]


def ways(results: Results) -> Table:
    rows = [["Modelled", *_COLUMNS]]
    for certificates, exchange in KEY_EXCHANGES.items():
        cells = _cells(results, "handshake_time", 1e3, {"certificates": certificates, "tls": "1.3"})
        rows.append([f"Handshake, {certificates} certificates and {exchange}, ms", *cells])
    for figure in results.select("tunnel_throughput", system=STOCK.system, **_PACKET):
        cipher = figure.of["cipher"]
        cells = _cells(results, "tunnel_throughput", 1e-6, {"cipher": cipher, **_PACKET})
        rows.append([f"Full packets, {cipher}, Mbit/s", *cells])
    return rows
