"""Python's operators on a traced value. Each one is either traced or refused.

A trace runs once, before any value is known. So whatever would look at a value, such as `if` or
`==`, has no right answer, and Python's own would compile one branch in silence.
"""

from __future__ import annotations

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable
from enum import Enum
from typing import Any, NoReturn, TypeVar

from .._spec.curves import CURVES
from .._spec.layout import NUMBER_BITS
from .slips import slip

_Self = TypeVar("_Self", bound="Arithmetic")

# One trace serves every curve, so a constant must be below every prime.
_DIGIT = 1 << min(curve.p for curve in CURVES).bit_length() - 1


def integer(value: Any, expected: str = "a value of this formula or an integer") -> int:
    """Return a Python, gmpy2 or numpy integer. A `bool` or a `Flag` is a condition gone astray."""
    if not isinstance(value, bool | Enum) and hasattr(type(value), "__index__"):
        number = operator.index(value)
        if number.bit_length() > NUMBER_BITS:
            raise slip(f"an integer may have at most {NUMBER_BITS} bits")
        return number
    raise slip(f"expected {expected}, not {type(value).__name__}")


def _refused(cause: str) -> Callable[..., NoReturn]:
    def method(*_arguments: object, **_keywords: object) -> NoReturn:
        raise slip(cause)

    return method


class Arithmetic(ABC):
    """Every operator, from the sum, difference and product of two values modulo the prime."""

    @abstractmethod
    def _plus(self: _Self, other: _Self) -> _Self: ...

    @abstractmethod
    def _minus(self: _Self, other: _Self) -> _Self: ...

    @abstractmethod
    def _times(self: _Self, other: _Self) -> _Self: ...

    @abstractmethod
    def _constant(self: _Self, number: int) -> _Self: ...

    def _residue(self: _Self, other: _Self | int) -> _Self:
        """Return a value as it is, or an integer modulo the prime."""
        if isinstance(other, type(self)):
            return other
        number = integer(other)
        if number < 0:
            return -self._residue(-number)
        upper, lower = divmod(number, _DIGIT)
        return self._constant(_DIGIT) * upper + lower if upper else self._constant(lower)

    def __add__(self: _Self, other: _Self | int) -> _Self:
        return self._plus(self._residue(other))

    def __sub__(self: _Self, other: _Self | int) -> _Self:
        return self._minus(self._residue(other))

    def __rsub__(self: _Self, other: int) -> _Self:
        return self._residue(other)._minus(self)

    def __mul__(self: _Self, other: _Self | int) -> _Self:
        return self._times(self._residue(other))

    def __radd__(self: _Self, other: int) -> _Self:
        return self + other

    def __rmul__(self: _Self, other: int) -> _Self:
        return self * other

    def __neg__(self: _Self) -> _Self:
        return 0 - self

    def __pos__(self: _Self) -> _Self:
        return self

    def __pow__(self: _Self, exponent: int, modulus: None = None) -> _Self:
        if modulus is not None:
            raise slip("`pow` takes no modulus here: every power is modulo the curve's prime")
        if isinstance(exponent, Arithmetic) or integer(exponent, "an integer exponent") < 0:
            raise slip("an exponent must be a Python integer from 0")
        power = self if exponent else self._constant(1)
        for bit in f"{integer(exponent):b}"[1:]:
            power = power * power * self if bit == "1" else power * power
        return power

    __array_ufunc__ = None  # makes numpy's integers hand over to the reflected operators

    __rpow__ = _refused("an exponent must be a Python integer from 0")
    __bool__ = _refused(
        "`if`, `while`, `and`, `or` and `not` cannot look at a value: use `select(flag, a, b)`"
    )
    __eq__ = __ne__ = _refused("`==`, `!=` and `in` cannot compare values: use `equal(a, b)`")
    __lt__ = __le__ = __gt__ = __ge__ = _refused(
        "`<`, `>`, `min` and `max` cannot compare values: use `less(a, b)` and `select`"
    )
    __hash__ = _refused("a value cannot be a key or a member of a set: compare it with `equal`")
    __truediv__ = __rtruediv__ = __floordiv__ = __rfloordiv__ = _refused(
        "there is no division: use `halve(a)`, or keep the denominator apart"
    )
    __mod__ = __rmod__ = __divmod__ = __rdivmod__ = _refused(
        "there is no remainder: `+`, `-` and `*` already work modulo the curve's prime"
    )
    __lshift__ = __rlshift__ = __rshift__ = __rrshift__ = _refused(
        "there are no shifts: multiply by a power of two, with `*`, `low` or `high`"
    )
    __and__ = __rand__ = __or__ = __ror__ = __xor__ = __rxor__ = __invert__ = _refused(
        "there is no `&`, `|`, `^` or `~`: write a power as `**`, and combine flags with `select`"
    )
    __matmul__ = __rmatmul__ = _refused("there is no `@`: multiply with `*`")
    __index__ = __int__ = __float__ = __complex__ = __bytes__ = __abs__ = _refused(
        "a value is not known until the core runs, so it cannot serve as a Python number"
    )
    __round__ = __trunc__ = __floor__ = __ceil__ = __index__
    __iter__ = __len__ = __contains__ = __getitem__ = __setitem__ = __delitem__ = _refused(
        "a value is one number, with no items to count, index or unpack"
    )
