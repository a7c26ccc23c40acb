"""A function for each command: it draws inputs, and gives the answer that gmpy2 has for them."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

from pynq_ecc import reference
from pynq_ecc._spec import layout
from pynq_ecc._spec.curves import Curve
from pynq_ecc._spec.layout import Operation, Status

# Gives a number below a limit.
Draw = Callable[[int], int]


class Answered(NamedTuple):
    """Inputs by the names of their fields, and only those results that the command has."""

    inputs: Mapping[str, int]
    results: tuple[int, ...]
    status: Status = Status.OK


def _multiple(k: int, curve: Curve, point: tuple[int, int] | None = None) -> tuple[int, int]:
    x, y = reference.multiply(k, point or (curve.gx, curve.gy), curve.name) or (0, 0)
    return x, y


def _of_two(function: Callable[[int, int, str], int], curve: Curve, draw: Draw) -> Answered:
    x, y = draw(curve.p), draw(curve.p)
    return Answered({"x": x, "y": y}, (function(x, y, curve.name),))


def _mod_halve(curve: Curve, draw: Draw) -> Answered:
    x = draw(curve.p)
    return Answered({"x": x}, (reference.mod_halve(x, curve.name),))


def _mod_inv(curve: Curve, draw: Draw) -> Answered:
    x = draw(curve.p) or 1
    return Answered({"x": x}, (reference.mod_inv(x, curve.name),))


def _order_mul(curve: Curve, draw: Draw) -> Answered:
    x, y = draw(curve.n), draw(curve.n)
    return Answered({"x": x, "y": y}, (x * y % curve.n,))


def _multiply_base(curve: Curve, draw: Draw) -> Answered:
    k = draw(1 << curve.bits)
    return Answered({"scalar": k}, _multiple(k, curve))


def _multiply(curve: Curve, draw: Draw) -> Answered:
    k, (x, y) = draw(1 << curve.bits), _multiple(draw(curve.n) or 1, curve)
    return Answered({"scalar": k, "x": x, "y": y}, _multiple(k, curve, (x, y)))


def _ecdh(curve: Curve, draw: Draw) -> Answered:
    k, (x, y) = draw(curve.n) or 1, _multiple(draw(curve.n) or 1, curve)
    secret = reference.ecdh(k, (x, y), curve.name)
    return Answered({"scalar": k, "x": x, "y": y}, (int.from_bytes(secret, "big"),))


def _muladd(curve: Curve, draw: Draw) -> Answered:
    k, (x, y) = draw(1 << curve.bits), _multiple(draw(curve.n) or 1, curve)
    (x2, y2), k2 = _multiple(draw(curve.n) or 1, curve), draw(1 << curve.bits)
    total = reference.muladd(k, (x, y), k2, (x2, y2), curve.name) or (0, 0)
    return Answered({"scalar": k, "x": x, "y": y, "scalar2": k2, "x2": x2, "y2": y2}, total)


def _sign(curve: Curve, draw: Draw) -> Answered:
    key, nonce, digest = draw(curve.n) or 1, draw(curve.n) or 1, draw(1 << curve.bits)
    signature = reference.sign(key, digest.to_bytes(curve.bits // 8, "big"), nonce, curve.name)
    return Answered({"scalar": key, "scalar2": nonce, "digest": digest}, signature)


def verify(curve: Curve, draw: Draw, forged: bool = False) -> Answered:
    """A `forged` signature is that of another digest."""
    signed, (r, s), _ = _sign(curve, draw)
    key, digest = signed["scalar"], signed["digest"] ^ forged
    x, y = _multiple(key, curve)
    v = _multiple((digest + r * key) * pow(s, -1, curve.n), curve)[0] % curve.n if forged else r
    return Answered({"x": x, "y": y, "scalar": r, "scalar2": s, "digest": digest}, (v, int(v == r)))


def _x25519(curve: Curve, draw: Draw) -> Answered:
    k, u = draw(1 << curve.bits), draw(1 << curve.bits)
    secret = reference.x25519(k.to_bytes(32, "little"), u.to_bytes(32, "little"))
    status = Status.OK if any(secret) else Status.ZERO_RESULT
    return Answered({"scalar": k, "x": u}, (int.from_bytes(secret, "little"),), status)


REFERENCES: dict[Operation, Callable[[Curve, Draw], Answered]] = {
    layout.IDENTIFY: lambda _curve, _draw: Answered({}, ()),
    layout.MOD_MUL: partial(_of_two, reference.mod_mul),
    layout.MOD_ADD: partial(_of_two, reference.mod_add),
    layout.MOD_SUB: partial(_of_two, reference.mod_sub),
    layout.MOD_HALVE: _mod_halve,
    layout.MOD_INV: _mod_inv,
    layout.MULTIPLY: _multiply,
    layout.MULTIPLY_BASE: _multiply_base,
    layout.ECDH: _ecdh,
    layout.MULADD: _muladd,
    layout.SIGN: _sign,
    layout.VERIFY: verify,
    layout.X25519: _x25519,
    layout.ORDER_MUL: _order_mul,
}
