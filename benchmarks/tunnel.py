"""A tunnel's packets on a Zynq-7000: their counts, and what the model makes of them."""

from collections.abc import Iterator

from pynq_ecc._bench.results import MODELLED, SIMULATED, Figure, Results

from .arm.servers import STOCK, WITH_CORE, WITH_PROVIDER, WITHOUT_CORE, ArmServer
from .arm.traffic import measure_traffic
from .model import seconds

SERVERS = (STOCK, WITHOUT_CORE, WITH_CORE)
ALL_SERVERS = (*SERVERS, WITH_PROVIDER)
_DOORBELL_WORDS = 1


def counts(server: ArmServer) -> Iterator[Figure]:
    """Count a server's side of a packet, for each cipher and size."""
    for cost in measure_traffic(server):
        of = {"system": server.system, "cipher": cost.cipher, "bytes": str(cost.size)}
        yield Figure("tunnel_instructions", cost.instructions, "instructions", SIMULATED, of)
        yield Figure("tunnel_cycles", cost.cycles, "cycles", SIMULATED, of)


def subjects(results: Results) -> list[dict[str, str]]:
    """Return each cipher and size that has been counted, in the kernel too."""
    found = results.select("tunnel_instructions", system=WITH_CORE.system)
    each = ({key: figure.of[key] for key in ("cipher", "bytes")} for figure in found)
    return [of for of in each if results.select("tunnel_kernel_instructions", bytes=of["bytes"])]


def modelled(results: Results) -> Iterator[Figure]:
    """Model one processor's throughput: user space, the kernel, and the wait for the engine."""
    for subject in subjects(results):
        in_kernel = results.value("tunnel_kernel_instructions", bytes=subject["bytes"])
        taken = {}
        for server in ALL_SERVERS:
            of = {"system": server.system, **subject}
            if not results.select("tunnel_cycles", **of):
                continue
            cycles = results.value("tunnel_cycles", **of)
            words = _DOORBELL_WORDS if cycles else 0
            instructions = results.value("tunnel_instructions", **of) + in_kernel
            taken[server] = seconds(instructions, cycles, words)
            rate = 8 * int(subject["bytes"]) / taken[server]
            yield Figure("tunnel_throughput", rate, "bit/s", MODELLED, of)
        for quantity, rival in (
            ("tunnel_speedup", WITHOUT_CORE),
            ("tunnel_speedup_over_stock", STOCK),
        ):
            yield Figure(quantity, taken[rival] / taken[WITH_CORE], "times", MODELLED, subject)
