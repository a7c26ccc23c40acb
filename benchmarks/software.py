"""The processor's figures: instructions on the Cortex-A9, and OpenSSL's time on this host."""

import os
import re
import subprocess
from collections.abc import Iterator

from pynq_ecc._bench import measuring as bench
from pynq_ecc._bench.results import SIMULATED, Figure
from pynq_ecc._device.emulator import Emulator

from .arm import instructions, libraries
from .arm.handshake import KEY_EXCHANGES, WAIT_FOR_BROKER, measure_handshake
from .arm.servers import ArmServer
from .arm.work import HELPERS

CORE, MBEDTLS, OPENSSL = "core", "mbedTLS", "OpenSSL"
LIBRARIES = (MBEDTLS, OPENSSL)
HANDSHAKES = [(keys, tls) for keys in KEY_EXCHANGES for tls in ("1.3", "1.2")]

_EXTRA_REPEATS = 4
_HOST_BATCH = 200


def in_libraries(curve: str, operation: str) -> Iterator[Figure]:
    """Count an operation in each library."""
    for library in LIBRARIES:
        cost = libraries.count_operation(library.lower(), curve, operation)
        of = {"system": library, "version": cost["version"], "curve": curve, "operation": operation}
        yield Figure("instructions", cost["instructions"], "instructions", SIMULATED, of)


def through_shim(curve: str, operation: str) -> Iterator[Figure]:
    """Count what the same mbedTLS call still costs the ARM and the bus when the core serves it."""
    with Emulator("csim") as emulator:
        once, first = _with_core(emulator.device, curve, operation, 1)
        repeated, last = _with_core(emulator.device, curve, operation, 1 + _EXTRA_REPEATS)
    count = sum(instructions.per_repeat(once, repeated, _EXTRA_REPEATS).values())
    of = {"system": CORE, "curve": curve, "operation": operation}
    yield Figure("instructions", count, "instructions", SIMULATED, of)
    for counter, quantity, unit in (
        ("calls", "call_trips", "calls"),
        ("cycles", "call_cycles", "cycles"),
        ("bus_words", "call_words", "words"),
    ):
        each = (last[counter] - first[counter]) // _EXTRA_REPEATS
        yield Figure(quantity, each, unit, SIMULATED, of)


def _with_core(
    device: str, curve: str, operation: str, repeats: int
) -> tuple[instructions.Profile, dict[str, int]]:
    """Return a run's profile, and the totals that the shim logs at its exit."""
    settings = {"PYNQ_ECC_DEVICE": device, "PYNQ_ECC_POLICY": "require", "PYNQ_ECC_HARDENED": "0"}
    program = str(instructions.OUTPUT / "mbedtls-armhf")
    with instructions.counted(HELPERS) as run:
        command = [*run.qemu, program, curve, operation, str(repeats)]
        done = subprocess.run(command, capture_output=True, text=True, env=os.environ | settings)
        if done.returncode != 0:
            raise instructions.CountError(f"{program} failed with the core: {done.stderr}")
        counters = re.findall(r"(\w+)=(\d+)", done.stderr.rpartition("totals:")[2])
        return run.by_caller([WAIT_FOR_BROKER]), {name: int(count) for name, count in counters}


def on_this_host() -> Iterator[Figure]:
    """Time OpenSSL as `pynq-ecc bench` does."""
    for curve, operation in libraries.OPERATIONS:
        yield from bench.time_software(curve, operation, _HOST_BATCH)


def handshake(server: ArmServer, certificates: str, tls: str) -> Iterator[Figure]:
    """Count an OpenVPN server's side of a handshake."""
    cost = measure_handshake(server, certificates, tls)
    count, counters = cost["instructions"], cost["counters"]
    of = {"system": server.system, "certificates": certificates, "tls": tls}
    notes = {"version": cost["version"], "key_exchange": KEY_EXCHANGES[certificates]}
    yield Figure("handshake_instructions", count, "instructions", SIMULATED, {**of, **notes})
    yield Figure("handshake_cycles", counters["cycles"], "cycles", SIMULATED, of)
    yield Figure("handshake_words", counters["bus_words"], "words", SIMULATED, of)
    if server.uses_core:
        yield Figure("handshake_calls", counters["calls"], "calls", SIMULATED, of)
    for kind, count in cost["work"].items():
        yield Figure("handshake_work", count, "instructions", SIMULATED, {**of, "work": kind})
