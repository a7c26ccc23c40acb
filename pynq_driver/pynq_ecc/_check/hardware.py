"""What the hardware offers."""

from collections.abc import Collection
from dataclasses import dataclass

from .._bench.results import Results
from .._connect import open_link
from .._spec import rsa
from .._spec.curves import CURVES
from .._spec.layout import OPERATIONS
from .credentials import Kind

_ENGINE_CIPHERS = ("AES-128-GCM", "AES-192-GCM", "AES-256-GCM", "CHACHA20-POLY1305")


@dataclass(frozen=True)
class Hardware:
    """`kinds` has the names of curves and exchanges, and "RSA"."""

    origin: str
    kinds: Collection[str]
    has_engine: bool

    def takes(self, kind: Kind) -> bool:
        if kind.rsa_bits:
            fits = kind.rsa_bits >= rsa.FEWEST_BITS and rsa.size_for(kind.rsa_bits) is not None
            return fits and "RSA" in self.kinds
        return kind.name in self.kinds

    def takes_cipher(self, name: str) -> bool:
        return self.has_engine and name in _ENGINE_CIPHERS


def _kinds(operations: Collection[tuple[str, str]]) -> set[str]:
    """`operations` are pairs of a curve, or a size of RSA, and an operation's name."""
    names = {"x25519": "X25519", "rsa_private": "RSA"}
    return {names.get(name, on) for on, name in operations if name in ("ecdh", *names)}


def of_saved_run(results: Results) -> Hardware:
    """Return the full build, as the saved run measured it."""
    measured = [figure.of for figure in results.select("cycles", build="full")]
    kinds = _kinds([(of.get("curve", ""), of["operation"]) for of in measured])
    has_engine = any("cipher" in figure.of for figure in results.figures)
    return Hardware("the full build of the saved run", kinds, has_engine)


def ask(backend: str | None) -> Hardware:
    """Return what the core says of itself, or raise `DeviceError`."""
    with open_link(backend) as link:
        description, has_engine = link.describe(), link.has_engine()
        origin = "this board" if link.backend == "board" else f"an emulator ({link.backend})"
    offered = [("RSA", each.operation) for each in rsa.COMMANDS if description.offers(each)]
    offered += [
        (curve.name, operation.name)
        for curve in CURVES
        for operation in OPERATIONS
        if description.has(operation, curve)
    ]
    return Hardware(origin, _kinds(offered), has_engine)
