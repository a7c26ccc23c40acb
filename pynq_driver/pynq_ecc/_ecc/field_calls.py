"""Arithmetic modulo a curve's prime."""

from typing import SupportsIndex

from .._errors import InvalidInput
from .._point import CurveName
from .._spec import layout
from .._spec.curve_names import field_curve
from .._spec.layout import Operation, Status
from . import plain_inputs as plain
from .calls import Calls, reduced


class FieldCalls(Calls):
    def mod_mul(self, a: SupportsIndex, b: SupportsIndex, curve: CurveName = "P-384") -> int:
        """Return a * b mod p, for operands in 0..p-1."""
        return self._in_field(layout.MOD_MUL, curve, a=a, b=b)

    def mod_add(self, a: SupportsIndex, b: SupportsIndex, curve: CurveName = "P-384") -> int:
        """Return a + b mod p, for operands in 0..p-1."""
        return self._in_field(layout.MOD_ADD, curve, a=a, b=b)

    def mod_sub(self, a: SupportsIndex, b: SupportsIndex, curve: CurveName = "P-384") -> int:
        """Return a - b mod p, for operands in 0..p-1."""
        return self._in_field(layout.MOD_SUB, curve, a=a, b=b)

    def mod_halve(self, a: SupportsIndex, curve: CurveName = "P-384") -> int:
        """Return a / 2 mod p, for a in 0..p-1."""
        return self._in_field(layout.MOD_HALVE, curve, a=a)

    def mod_inv(self, a: SupportsIndex, curve: CurveName = "P-384") -> int:
        """Return 1 / a mod p, for a in 1..p-1."""
        return self._in_field(layout.MOD_INV, curve, a=a)

    def _in_field(self, operation: Operation, curve: CurveName, **arguments: object) -> int:
        domain = field_curve(curve)
        values = [plain.field_element(value, name, domain) for name, value in arguments.items()]
        checked: tuple[Status, ...] = (Status.OPERAND_RANGE,)
        if operation is layout.MOD_INV:
            checked += (Status.NOT_INVERTIBLE,)
            if values == [0]:
                raise InvalidInput("a is 0, and zero has no inverse")
        operands = dict(zip(operation.inputs, values, strict=True))
        request = self._core.request(operation, domain, **operands)
        return reduced(self._run(request, checked=checked).x, domain.p)
