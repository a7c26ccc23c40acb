"""What one handshake costs an OpenVPN server on the Cortex-A9, with the core and without."""

from contextlib import ExitStack
from typing import NamedTuple, TypedDict

from flow.support.paths import BUILD
from pynq_ecc._device.counters import ProgramCounters
from pynq_ecc._device.emulator import Emulator
from pynq_ecc._vpn import Server

from .instructions import Profile, counted, per_repeat
from .work import HELPERS, by_kind

OPENVPN = BUILD / "openvpn" / "armhf" / "sbin" / "openvpn"
# How long this polls depends on the simulation's speed. The core's cycles stand in its place.
WAIT_FOR_CORE = "pynq_ecc_wait_for_core"

_EXTRA_HANDSHAKES = 4


class HandshakeCost(TypedDict):
    """The server's simulated cost of one handshake with P-384 ECDHE and mutual authentication."""

    certificates: str
    tls: str
    core: bool
    cipher_suite: str
    instructions: int
    core_cycles: int
    bus_words: int
    core_multiplications: int
    profile: Profile
    work: Profile


class _Served(NamedTuple):
    cipher_suite: str
    counters: ProgramCounters
    profile: Profile
    by_caller: Profile


def measure_handshake(
    certificates: str = "P-384", tls: str = "1.3", *, core: bool
) -> HandshakeCost:
    """Return a quarter of the difference between a server's five handshakes and another's one."""
    once, repeated = (_serve(1 + more, certificates, tls, core) for more in (0, _EXTRA_HANDSHAKES))
    first, last = once.counters, repeated.counters
    profile = per_repeat(once.profile, repeated.profile, _EXTRA_HANDSHAKES)
    by_caller = per_repeat(once.by_caller, repeated.by_caller, _EXTRA_HANDSHAKES)
    return HandshakeCost(
        certificates=certificates,
        tls=tls,
        core=core,
        cipher_suite=repeated.cipher_suite,
        instructions=sum(profile.values()),
        core_cycles=(last.cycles - first.cycles) // _EXTRA_HANDSHAKES,
        bus_words=(last.bus_words - first.bus_words) // _EXTRA_HANDSHAKES,
        core_multiplications=(last.multiplications - first.multiplications) // _EXTRA_HANDSHAKES,
        profile=profile,
        work=by_kind(by_caller, sum(profile.values())),
    )


def _serve(handshakes: int, certificates: str, tls: str, core: bool) -> _Served:
    with counted(HELPERS) as run, ExitStack() as cleanup:
        environment = {"PYNQ_ECC_HARDENED": "0"}
        if core:
            environment["PYNQ_ECC_DEVICE"] = cleanup.enter_context(Emulator("csim")).device
        policy = "require" if core else "off"
        command = [*run.qemu, str(OPENVPN)]
        with Server(policy, certificates, tls, environment=environment, command=command) as server:
            # One at a time, so that no client waits long enough to send a packet again.
            for _ in range(handshakes):
                server.connect()
            cipher_suite, counters = server.cipher_suite(), server.counters()
        profile = run.profile(leave_out=[WAIT_FOR_CORE] if core else [])
        return _Served(cipher_suite, counters, profile, run.by_caller())
