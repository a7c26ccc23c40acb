"""A known answer for each operation on each curve, through the calls that users make."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from .._errors import DeviceError, InvalidInput
from .._spec import layout
from .._spec.curves import CURVE25519, CURVES, P384, Curve
from .._spec.known_answers import EXAMPLES, X25519_EXAMPLE
from .._spec.layout import Operation
from .accelerator import Accelerator

_Checks = dict[Operation, Callable[[], bool]]


class Outcome(NamedTuple):
    """The result of one check. `failure` is None if it passed."""

    curve: str
    operation: str
    cycles: int | None
    failure: str | None


def _field_checks(ecc: Accelerator, curve: Curve) -> _Checks:
    p, name = curve.p, curve.name
    a, b = (coordinate % p for coordinate in EXAMPLES[P384].public)
    return {
        layout.MOD_MUL: lambda: ecc.mod_mul(a, b, name) == a * b % p,
        layout.MOD_ADD: lambda: ecc.mod_add(a, b, name) == (a + b) % p,
        layout.MOD_SUB: lambda: ecc.mod_sub(a, b, name) == (a - b) % p,
        layout.MOD_HALVE: lambda: ecc.mod_halve(a, name) == a * pow(2, -1, p) % p,
        layout.MOD_INV: lambda: ecc.mod_inv(a, name) == pow(a, -1, p),
    }


def _curve_checks(ecc: Accelerator, curve: Curve) -> _Checks:
    if curve is CURVE25519:
        scalar, u, secret = X25519_EXAMPLE
        return {layout.X25519: lambda: ecc.x25519(scalar, u) == secret}
    d, Q, digest, signature = EXAMPLES[curve]
    G, name = (curve.gx, curve.gy), curve.name
    return {
        layout.MULTIPLY: lambda: ecc.multiply(d, G, name) == Q,
        layout.MULTIPLY_BASE: lambda: ecc.multiply(d, curve=name) == Q,
        layout.ECDH: lambda: ecc.ecdh(d, G, name) == Q.x.to_bytes(curve.bits // 8, "big"),
        layout.MULADD: lambda: ecc.muladd(curve.n - d, G, 2, Q, name) == Q,
        layout.SIGN: lambda: ecc.sign(d, digest, name) == signature,
        layout.VERIFY: lambda: (
            ecc.verify(Q, digest, signature, name)
            and not ecc.verify(Q, digest[::-1], signature, name)
        ),
    }


def outcomes(ecc: Accelerator) -> Iterator[Outcome]:
    """Run the check of each operation that the core has."""
    for curve in CURVES:
        for operation, check in (_field_checks(ecc, curve) | _curve_checks(ecc, curve)).items():
            if ecc._core.has(operation, curve):
                try:
                    failure = None if check() else "wrong answer"
                except (DeviceError, InvalidInput) as error:
                    failure = str(error)
                yield Outcome(curve.name, operation.name, ecc.last_cycles, failure)
