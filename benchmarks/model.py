"""Time on a Zynq-7000, modelled from the simulated counts."""

from collections.abc import Iterator, Mapping

from pynq_ecc._bench.model import ASSUMPTIONS as ASSUMPTIONS
from pynq_ecc._bench.model import seconds as seconds
from pynq_ecc._bench.results import MODELLED, Figure, Results

from .arm.servers import SERVERS, STOCK
from .linux.calls import TRIP
from .software import CORE, HANDSHAKES, LIBRARIES, MBEDTLS

PERIOD_SECONDS = 300


def _trips(counts: Results, quantity: str, of: Mapping[str, str]) -> float:
    """Return the instructions of so many trips to the broker, which `qemu-arm` does not see."""
    return sum(calls.value * counts.value(TRIP) for calls in counts.select(quantity, **of))


def operations(counts: Results) -> Iterator[Figure]:
    """Model each call from C, and the core's gain over the better library."""
    for shim in counts.select("instructions", system=CORE) if counts.select(TRIP) else ():
        cycles, words = (counts.value(name, **shim.of) for name in ("call_cycles", "call_words"))
        with_core = seconds(shim.value + _trips(counts, "call_trips", shim.of), cycles, words)
        yield Figure("arm_time", with_core, "s", MODELLED, shim.of)
        subject = {key: shim.of[key] for key in ("curve", "operation")}
        plain = []
        for library in LIBRARIES:
            of = {"system": library, **subject}
            plain.append(seconds(counts.value("instructions", **of)))
            yield Figure("arm_time", plain[-1], "s", MODELLED, of)
        yield Figure("speedup", min(plain) / with_core, "times", MODELLED, subject)


def handshakes(counts: Results) -> Iterator[Figure]:
    """Model each handshake. `clients` is an upper bound: the server would do nothing else."""
    parts = ("handshake_instructions", "handshake_cycles", "handshake_words")
    for certificates, tls in HANDSHAKES:
        subject = {"certificates": certificates, "tls": tls}
        taken = {}
        for server in SERVERS:
            of = {"system": server.system, **subject}
            if not counts.select(parts[0], **of) or (server.uses_core and not counts.select(TRIP)):
                continue
            own, cycles, words = (counts.value(part, **of) for part in parts)
            trips = _trips(counts, "handshake_calls", of)
            taken[server.system] = time = seconds(own + trips, cycles, words)
            yield Figure("handshake_time", time, "s", MODELLED, of)
            clients = int(PERIOD_SECONDS / time)
            yield Figure("clients", clients, "clients in 5 minutes, at most", MODELLED, of)
            if server is not STOCK and STOCK.system in taken:
                gain = taken[STOCK.system] / time
                yield Figure("handshake_speedup_over_stock", gain, "times", MODELLED, of)
        if {MBEDTLS, CORE} <= taken.keys():
            gain = taken[MBEDTLS] / taken[CORE]
            yield Figure("handshake_speedup", gain, "times", MODELLED, subject)
