"""What a program does, recorded as operations of the core."""

import traceback
from collections.abc import Callable, Iterator
from pathlib import Path

from .._errors import InvalidInput
from .._spec.curves import Curve
from .._spec.isa import INVERTER_TOP_BITS
from .._spec.layout import NUMBER_BITS
from .graph import Node, Op

Choice = Callable[[Node, Node], Node]

MOST_OPERATIONS = 100_000
_R = 1 << NUMBER_BITS
# A power is a chain of products if its exponent is short, or has few set bits.
_SHORT_EXPONENT, _FEW_BITS = 16, 6


def slip(cause: str) -> InvalidInput:
    """Return the error for what a program is doing now, with the line that does it."""
    here = Path(__file__).parent
    stack = reversed(traceback.extract_stack())
    frame = next(each for each in stack if Path(each.filename).parent != here)
    return InvalidInput(f"{Path(frame.filename).name}, line {frame.lineno}: {cause}")


class Trace:
    """What a function has done so far, modulo one curve's prime."""

    def __init__(self, curve: Curve) -> None:
        self.curve = curve
        self.operations: list[Node] = []
        self._constants: dict[int, Node] = {}

    def emit(self, op: Op, *operands: Node, number: int = 0) -> Node:
        """Add an operation."""
        if len(self.operations) == MOST_OPERATIONS:
            raise slip(f"a program may do {MOST_OPERATIONS:,} operations: shorten its loops")
        self.operations.append(Node(op, operands, number))
        return self.operations[-1]

    def limb(self, number: int) -> Node:
        """Return a constant as it is, which need not be below the prime."""
        if number not in self._constants:
            self._constants[number] = Node(Op.CONSTANT, number=number)
        return self._constants[number]

    def comparison(self, op: Op, a: Node, b: Node) -> Choice:
        """Return a choice by comparing a with b. Flags are few, so each use compares anew."""
        return lambda if_so, if_not: self.emit(op, a, b, if_so, if_not)

    def inverse(self, value: Node) -> Node:
        """Return 1 / value. The inverter gives a wider number with a sign, to be reduced."""
        emit, limb = self.emit, self.limb
        begun, half = emit(Op.INVERT, value), limb(1 << NUMBER_BITS // 2)
        lower = emit(Op.INVERSE_LOWER, begun)
        top = emit(Op.SUBTRACT, emit(Op.INVERSE_TOP, begun), limb(1 << INVERTER_TOP_BITS - 1))
        # In halves, since a modular product takes nothing wider than its curve.
        first = emit(Op.MULTIPLY, emit(Op.HIGH, lower, half), half)
        second = emit(Op.HIGH, emit(Op.LOW, lower, half), half)
        above = emit(Op.MULTIPLY, top, limb(_R % self.curve.p))
        total = emit(Op.ADD, emit(Op.ADD, above, second), first)
        return emit(Op.IF_NEGATED, begun, emit(Op.SUBTRACT, limb(0), total), total)

    def low_bits(self, value: Node, count: int) -> Iterator[Choice]:
        """Yield a value's lowest bits, the highest first."""
        return self._top_bits(self.emit(Op.LOW, value, self.limb(1 << NUMBER_BITS - count)), count)

    def _top_bits(self, top_first: Node, count: int) -> Iterator[Choice]:
        # Doubling brings each to the top. The ladder unit could scan only one number at a time.
        for _ in range(count):
            yield self.comparison(Op.IF_LESS, self.limb(_R // 2 - 1), top_first)
            top_first = self.emit(Op.ADD_LIMBS, top_first, top_first)

    def power(self, base: Node, exponent: int) -> Node:
        """Return base to a power from 1."""
        digits, emit = f"{exponent:b}", self.emit
        if len(digits) <= _SHORT_EXPONENT or exponent.bit_count() <= _FEW_BITS:
            power = base
            for digit in digits[1:]:
                power = emit(Op.MULTIPLY, power, power)
                power = emit(Op.MULTIPLY, power, base) if digit == "1" else power
            return power
        # From the lowest bit up, and with each factor a round late, nothing in a round waits.
        power = factor = one = self.limb(1)
        mirrored = self.limb(int(digits[::-1].ljust(NUMBER_BITS, "0"), 2))
        for bit in self._top_bits(mirrored, len(digits)):
            power = emit(Op.MULTIPLY, power, factor)
            factor = bit(base, one)
            base = emit(Op.MULTIPLY, base, base)
        return emit(Op.MULTIPLY, power, factor)
