"""Commands with inputs, and the answers that gmpy2 gives for them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from random import Random
from typing import Protocol

from pynq_ecc import reference
from pynq_ecc._device.messages import Request, pack_request
from pynq_ecc._spec import layout
from pynq_ecc._spec.curves import Curve
from pynq_ecc._spec.layout import NUMBER_BITS, Operation, Status


class Draw(Protocol):
    """Gives a number below a limit."""

    def __call__(self, limit: int, /) -> int: ...


@dataclass(frozen=True)
class Case:
    """A command, and the status and results that it must give."""

    operation: Operation
    curve: Curve
    hardened: bool
    inputs: Mapping[str, int]
    results: tuple[int, int]
    status: Status = Status.OK
    variant: str = ""

    @property
    def name(self) -> str:
        words = (self.operation.name, self.curve.name, "hardened" * self.hardened, self.variant)
        return " ".join(filter(None, words))

    @property
    def command(self) -> int:
        return self.operation.command(self.curve, self.hardened)

    @property
    def fields(self) -> dict[str, int]:
        return {name: int(self.inputs[name]) for name in self.operation.fields(self.hardened)}

    def request(self, tag: int = 0x5EED7A61) -> Request:
        """Return the request. Its tag is fixed, so that a seed decides a whole run."""
        return pack_request(self.command, {**self.fields, "tag": tag})

    def refused(self, status: Status, variant: str, **inputs: int) -> "Case":
        """Return the case with some inputs spoilt."""
        spoilt = {**self.inputs, **inputs}
        return replace(self, inputs=spoilt, results=(0, 0), status=status, variant=variant)


_FIELD = {
    layout.MOD_MUL: reference.mod_mul,
    layout.MOD_ADD: reference.mod_add,
    layout.MOD_SUB: reference.mod_sub,
}


def _on_wire(point: tuple[int, int] | None) -> tuple[int, int]:
    return (0, 0) if point is None else (point[0], point[1])


def _multiple(k: int, curve: Curve, point: tuple[int, int] | None = None) -> tuple[int, int]:
    return _on_wire(reference.multiply(k, point or (curve.gx, curve.gy), curve.name))


def _field_case(operation: Operation, curve: Curve, draw: Draw) -> tuple[dict[str, int], int]:
    limit = curve.n if operation is layout.ORDER_MUL else curve.p
    x, y = draw(limit), draw(limit)
    if operation in _FIELD:
        return {"x": x, "y": y}, _FIELD[operation](x, y, curve.name)
    if operation is layout.MOD_HALVE:
        return {"x": x}, reference.mod_halve(x, curve.name)
    if operation is layout.MOD_INV:
        return {"x": x or 1}, reference.mod_inv(x or 1, curve.name)
    return {"x": x, "y": y}, x * y % limit if operation is layout.ORDER_MUL else 0


def _signature_case(
    operation: Operation, curve: Curve, draw: Draw, forged: bool
) -> tuple[dict[str, int], tuple[int, int]]:
    key, nonce, digest = draw(curve.n) or 1, draw(curve.n) or 1, draw(1 << curve.bits)
    r, s = reference.sign(key, digest.to_bytes(curve.bits // 8, "big"), nonce, curve.name)
    if operation is layout.SIGN:
        return {"scalar": key, "scalar2": nonce, "digest": digest}, (r, s)
    x, y = _multiple(key, curve)
    digest ^= forged
    v = _multiple((digest + r * key) * pow(s, -1, curve.n), curve)[0] % curve.n if forged else r
    return {"x": x, "y": y, "scalar": r, "scalar2": s, "digest": digest}, (v, int(v == r))


def _point_case(
    operation: Operation, curve: Curve, draw: Draw
) -> tuple[dict[str, int], tuple[int, int]]:
    k = draw(curve.n) or 1 if operation is layout.ECDH else draw(1 << curve.bits)
    if operation is layout.MULTIPLY_BASE:
        return {"scalar": k}, _multiple(k, curve)
    first = draw(curve.n) or 1
    x, y = _multiple(first, curve)
    inputs = {"scalar": k, "x": x, "y": y}
    if operation is not layout.MULADD:
        result = _multiple(k, curve, (x, y))
        return inputs, (result[0], 0) if operation is layout.ECDH else result
    second, k2 = draw(curve.n) or 1, draw(1 << curve.bits)
    x2, y2 = _multiple(second, curve)
    return inputs | {"scalar2": k2, "x2": x2, "y2": y2}, _multiple(k * first + k2 * second, curve)


def make_case(
    operation: Operation, curve: Curve, hardened: bool, draw: Draw, forged: bool = False
) -> Case:
    """Draw inputs that the operation takes. A `forged` signature is that of another digest."""
    status = Status.OK
    if operation is layout.X25519:
        k, u = draw(1 << 256), draw(1 << 256)
        secret = reference.x25519(k.to_bytes(32, "little"), u.to_bytes(32, "little"))
        inputs, results = {"scalar": k, "x": u}, (int.from_bytes(secret, "little"), 0)
        status = Status.OK if any(secret) else Status.ZERO_RESULT
    elif operation in (layout.SIGN, layout.VERIFY):
        inputs, results = _signature_case(operation, curve, draw, forged)
    elif "scalar" in operation.inputs:
        inputs, results = _point_case(operation, curve, draw)
    else:
        inputs, answer = _field_case(operation, curve, draw)
        results = (answer, 0)
    inputs |= {"randomiser": draw(curve.p) or 1, "blinding": draw(1 << NUMBER_BITS)}
    return Case(operation, curve, hardened, inputs, results, status, "forged" * forged)


def random_case(operation: Operation, curve: Curve, hardened: bool, random: Random) -> Case:
    """Draw every input uniformly."""
    return make_case(operation, curve, hardened, random.randrange)
