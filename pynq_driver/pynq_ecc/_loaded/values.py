"""The stand-ins for field elements on which a program's function is called.

Python's own loops and calls just happen. Whatever would look at a value is refused at its line.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from numbers import Integral
from typing import Any, NoReturn

from .._errors import InvalidInput
from .._spec import programs
from .._spec.curves import Curve
from .graph import Node, Op
from .tracing import Choice, Trace, slip

_running: ContextVar[Trace | None] = ContextVar("trace", default=None)


def _integer(value: Any, expected: str) -> int:
    if isinstance(value, _Number):
        raise slip(f"expected {expected}, not a value of the program")
    try:
        return operator.index(value)
    except TypeError:
        raise slip(f"expected {expected}, not {type(value).__name__}") from None


def _node(trace: Trace, value: object) -> Node:
    """Return an element, a condition as 1 or 0, or an integer modulo the prime."""
    if isinstance(value, _Number) and value._trace is not trace:
        raise slip("this value is from another program: pass it in as an argument")
    if isinstance(value, Element):
        return value._node
    if isinstance(value, Condition):
        return value._choose(trace.limb(1), trace.limb(0))
    return trace.limb(_integer(value, "a value of the program or an integer") % trace.curve.p)


def _refused(cause: str) -> Callable[..., NoReturn]:
    def method(*_arguments: object) -> NoReturn:
        raise slip(cause)

    return method


class _Number:
    """The arithmetic of an element, and of a condition as 1 or 0."""

    _trace: Trace

    def _binary(self, op: Op, a: object, b: object) -> Element:
        trace = self._trace
        return Element(trace, trace.emit(op, _node(trace, a), _node(trace, b)))

    def __add__(self, other: object) -> Element:
        return self._binary(Op.ADD, self, other)

    def __sub__(self, other: object) -> Element:
        return self._binary(Op.SUBTRACT, self, other)

    def __rsub__(self, other: object) -> Element:
        return self._binary(Op.SUBTRACT, other, self)

    def __mul__(self, other: object) -> Element:
        return self._binary(Op.MULTIPLY, self, other)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Element:
        return 0 - self

    def __pos__(self) -> Element:
        return Element(self._trace, _node(self._trace, self))

    def __truediv__(self, other: object) -> Element:
        if isinstance(other, _Number):
            return self * other**-1
        prime, divisor = self._trace.curve.p, _node(self._trace, other).number
        if divisor == 0:
            raise slip("this divides by zero")
        return self * pow(divisor, -1, prime)

    def __rtruediv__(self, other: object) -> Element:
        return self**-1 * other

    def __pow__(self, exponent: object, modulus: None = None) -> Element:
        if modulus is not None:
            raise slip("`pow` takes no modulus here: every power is modulo the curve's prime")
        trace, count = self._trace, _integer(exponent, "an integer exponent")
        if count == 0:
            return Element(trace, trace.limb(1))
        base = _node(trace, self) if count > 0 else trace.inverse(_node(trace, self))
        return Element(trace, trace.power(base, (abs(count) - 1) % (trace.curve.p - 1) + 1))

    def __eq__(self, other: object) -> Condition:  # type: ignore[override]
        trace = self._trace
        return Condition(
            trace, trace.comparison(Op.IF_EQUAL, _node(trace, self), _node(trace, other))
        )

    def __ne__(self, other: object) -> Condition:  # type: ignore[override]
        return ~(self == other)

    def _less(self, a: object, b: object) -> Condition:
        trace = self._trace
        for each in (a, b):
            if not isinstance(each, _Number) and _node(trace, each).number != each:
                raise slip("values are compared as numbers in 0..p-1, and this integer is not one")
        return Condition(trace, trace.comparison(Op.IF_LESS, _node(trace, a), _node(trace, b)))

    def __lt__(self, other: object) -> Condition:
        return self._less(self, other)

    def __gt__(self, other: object) -> Condition:
        return self._less(other, self)

    def __le__(self, other: object) -> Condition:
        return ~(self > other)

    def __ge__(self, other: object) -> Condition:
        return ~(self < other)

    def __deepcopy__(self, memo: object) -> _Number:
        return self  # a copy would belong to a copy of the trace

    __array_ufunc__ = None  # makes numpy's integers hand over to the reflected operators

    __bool__ = _refused(
        "`if`, `while`, `and`, `or`, `not`, `min` and `max` would branch on a value: use "
        "`(a < b).select(x, y)`, and combine conditions with `&`, `|` and `~`"
    )
    __rpow__ = _refused("an exponent must be a Python integer: scan a value with `k.bits()`")
    __hash__ = _refused("a value cannot be a key or a member of a set")
    __floordiv__ = __rfloordiv__ = _refused("there is no `//`: `/` divides modulo the prime")
    __mod__ = __rmod__ = __divmod__ = __rdivmod__ = _refused(
        "there is no `%`: the arithmetic is modulo the curve's prime already"
    )
    __lshift__ = __rlshift__ = __rshift__ = __rrshift__ = _refused(
        "there are no shifts: scan a value with `k.bits()`"
    )
    __index__ = __int__ = __float__ = __abs__ = __round__ = _refused(
        "a value is not known until the core runs, so it cannot serve as a Python number"
    )
    __iter__ = __len__ = __getitem__ = _refused("a value is one number: `k.bits()` gives its bits")


class Element(_Number):
    """A number modulo the curve's prime, which is not known until the core runs."""

    def __init__(self, trace: Trace, node: Node) -> None:
        self._trace, self._node = trace, node

    def bits(self, count: int | None = None) -> Iterator[Condition]:
        """Yield the lowest `count` bits, the highest first. By default, as many as the curve's."""
        trace = self._trace
        count = trace.curve.bits if count is None else _integer(count, "a count of bits")
        if not 1 <= count <= trace.curve.bits:
            raise slip(f"a value on {trace.curve.name} has 1 to {trace.curve.bits} bits")
        return (Condition(trace, bit) for bit in trace.low_bits(self._node, count))

    __and__ = __rand__ = __or__ = __ror__ = __xor__ = __rxor__ = __invert__ = _refused(
        "`&`, `|`, `^` and `~` are for conditions: put comparisons in brackets, and write a power "
        "as `**`"
    )

    def __repr__(self) -> str:
        return f"<a value modulo the prime of {self._trace.curve.name}>"


class Condition(_Number):
    """A comparison's outcome, or a bit."""

    def __init__(self, trace: Trace, choose: Choice) -> None:
        self._trace, self._choose = trace, choose

    def select(self, if_true: Any, if_false: Any) -> Any:
        """Return one of two values, or of two tuples of values, without a branch."""
        if isinstance(if_true, tuple | list) and isinstance(if_false, tuple | list):
            if len(if_true) != len(if_false):
                raise slip("`select` needs as many values on one side as on the other")
            return tuple(map(self.select, if_true, if_false))
        trace = self._trace
        return Element(trace, self._choose(_node(trace, if_true), _node(trace, if_false)))

    def __invert__(self) -> Condition:
        return Condition(self._trace, lambda if_so, if_not: self._choose(if_not, if_so))

    def __and__(self, other: Condition) -> Condition:
        return self + _condition(other) > 1

    def __or__(self, other: Condition) -> Condition:
        return self + _condition(other) > 0

    def __xor__(self, other: Condition) -> Condition:
        return self != _condition(other)

    __rand__, __ror__, __rxor__ = __and__, __or__, __xor__

    def __repr__(self) -> str:
        return "<a condition>"


def _condition(value: object) -> Condition:
    if not isinstance(value, Condition):
        raise slip("`&`, `|` and `^` combine two conditions: put each comparison in brackets")
    return value


def is_tracing() -> bool:
    """Say whether the caller is inside a program's function."""
    return _running.get() is not None


def as_argument(value: object) -> object:
    """Return an integer as a value of the program that is being traced, or else what was given."""
    trace = _running.get()
    return Element(trace, _node(trace, value)) if trace and isinstance(value, Integral) else value


def traced(
    function: Callable[..., object], arguments: int, curve: Curve
) -> tuple[list[Node], list[Node], bool]:
    """Return a function's inputs, its operations, and whether it gives several results."""
    trace = Trace(curve)
    inputs = [Node(Op.INPUT, number=position) for position in range(arguments)]
    outer = _running.set(trace)
    try:
        returned = function(*(Element(trace, node) for node in inputs))
    finally:
        _running.reset(outer)
    results = returned if isinstance(returned, tuple | list) else [returned]
    if not 1 <= len(results) <= len(programs.RESULT_ROWS):
        raise InvalidInput(
            f"it returns {len(results)} values, and may return 1 to {len(programs.RESULT_ROWS)}"
        )
    for result in results:
        if not isinstance(result, _Number | Integral):
            found = "None" if result is None else type(result).__name__
            raise InvalidInput(f"it must return a value or a flat tuple of values, not {found}")
    for node, row in zip(
        [_node(trace, each) for each in results], programs.RESULT_ROWS, strict=False
    ):
        trace.emit(Op.STORE, node, number=row)
    return inputs, trace.operations, results is returned
