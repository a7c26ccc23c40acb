"""Other designs' cycle counts, as their authors publish them."""

from collections.abc import Iterator
from typing import NamedTuple

from pynq_ecc._bench.results import PUBLISHED, Figure


class Peer(NamedTuple):
    name: str
    area: str
    protections: str
    source: str
    cycles: dict[tuple[str, str], int]


PEERS = (
    Peer(
        "Versluis",
        "Cyclone V at 40 MHz: 13,649 ALMs, 24 DSPs",
        "Montgomery ladder. The result is projective",
        "TU Delft thesis, 2020, tables 4.1 to 4.6",
        {("P-384", "multiply"): 1_560_000},
    ),
    Peer(
        "Caliptra",
        "ASIC, far smaller than this core",
        "Side-channel countermeasures, with a 576-bit blinded scalar",
        "chipsalliance/caliptra-rtl, docs/CaliptraHardwareSpecification.md",
        {("P-384", "ecdh"): 717_421, ("P-384", "sign"): 736_978, ("P-384", "verify"): 960_404},
    ),
    Peer(
        "OpenTitan OTBN",
        "ASIC with one 64 by 64-bit multiplier",
        "Masking, blanking, scrambled memories, fault checks; constant time except to verify",
        "lowRISC/opentitan, hw/ip/otbn/doc/otbn_intro.md",
        {
            ("P-384", "multiply"): 1_632_638,
            ("P-384", "sign"): 1_697_985,
            ("P-384", "verify"): 1_075_092,
            ("P-256", "multiply"): 670_089,
            ("Curve25519", "x25519"): 114_488,
        },
    ),
)


def figures() -> Iterator[Figure]:
    """Return the counts, each with its design's area and protections."""
    for peer in PEERS:
        design = {"area": peer.area, "protections": peer.protections, "source": peer.source}
        for (curve, operation), cycles in peer.cycles.items():
            of = {"system": peer.name, "curve": curve, "operation": operation, **design}
            yield Figure("cycles", cycles, "cycles", PUBLISHED, of)
