"""What a packet of ESP costs the processor, kernel and all, and what the model makes of that."""

import os
import statistics
from collections.abc import Iterator

from pynq_ecc._bench.measuring import MODELLED_CLOCK_MHZ
from pynq_ecc._bench.results import MODELLED, SIMULATED, Figure, Results
from pynq_ecc._spec.cipher_layout import EMULATED_STOPWATCH

from ..arm.instructions import CountError
from ..model import seconds
from . import network
from .guest import ENGINE_AT, Guest

ENGINE, SOFTWARE = "engine", "generic C"
BYTES = 1400
# Barco Silex's published rate, in bit/s.
PEER_RATE = 182e6

_FEW, _MANY, _REPEATS = 5, 45, 3
# A round trip is sealed and opened in each direction.
_ENDS = 4
# The doorbell, and the interrupt's count and acknowledgement.
_BUS_WORDS = 3


def _instructions(guest: Guest) -> float:
    """Count one end of a packet. Starting the program cancels out."""

    def count(round_trips: int) -> int:
        before = guest.instructions()
        guest.run(network.round_trips(round_trips, BYTES))
        return guest.instructions() - before

    count(1)
    extra = statistics.median(count(_MANY) - count(_FEW) for _ in range(_REPEATS))
    return extra / (_MANY - _FEW) / _ENDS


def counts() -> Iterator[Figure]:
    """Count datagrams without a tunnel, and what ESP adds with each cipher."""
    with Guest(network.guest_files(), counting=True) as guest:
        network.join_hosts(guest)
        plain = _instructions(guest)
        yield Figure("datagram_instructions", round(plain), "instructions", SIMULATED, {})
        for system in (SOFTWARE, ENGINE):
            if system == ENGINE:
                guest.run(network.LOAD)
            for cipher in network.CIPHERS:
                for host in network.ADDRESSES:
                    network.protect(guest, host, cipher)
                of, added = {"system": system, "cipher": cipher}, _instructions(guest) - plain
                yield Figure("esp_instructions", round(added), "instructions", SIMULATED, of)
                if system == ENGINE:
                    word = os.pread(guest.ram, 4, ENGINE_AT + EMULATED_STOPWATCH)
                    cycles = int.from_bytes(word, "little")
                    yield Figure("esp_cycles", cycles, "cycles", SIMULATED, of)
                network.unprotect(guest)
        counters = network.counters(guest)
        expected = len(network.CIPHERS) * _REPEATS * (_FEW + _MANY) * _ENDS
        if counters["packets"] < expected or counters["failures"]:
            raise CountError(f"some of ESP's packets missed the engine: {counters}")


def modelled(results: Results) -> Iterator[Figure]:
    """Model one processor, which goes on with other packets while the engine works."""
    for count in results.select("esp_instructions"):
        on_engine = count.of["system"] == ENGINE
        instructions = count.value + results.value("datagram_instructions")
        busy = seconds(instructions, words=_BUS_WORDS * on_engine)
        cycles = results.value("esp_cycles", **count.of) if on_engine else 0
        rate = 8 * BYTES / max(busy, cycles / (MODELLED_CLOCK_MHZ * 1e6))
        yield Figure("esp_throughput", rate, "bit/s", MODELLED, count.of)
        free = max(0, 1 - busy * PEER_RATE / (8 * BYTES))
        yield Figure("esp_processor_free", 100 * free, "%", MODELLED, count.of)
