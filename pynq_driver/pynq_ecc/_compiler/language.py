"""The language of the formulas: plain arithmetic on named values, traced into operations.

A formula is a function of a `State`. `*`, `+` and `-` work modulo the curve's prime. What it
assigns to the state (`s.x0 = ...`) stays in a register for later formulas. One trace serves every
curve.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import Concatenate, ParamSpec

from .._spec.isa import Add, Flag, Ladder, Modulus, Mul, Port, immediate
from .._spec.layout import FIELDS, REFUSED, Status


class Bank(Enum):
    """Where a result goes. The value is the instruction's field for its target."""

    SUMS = "add_target"
    PRODUCTS = "mul_target"
    FLAGS = "flag"


@dataclass(frozen=True)
class Part:
    """What an operation puts in one slot of the instruction `offset` clocks after its first."""

    slot: str  # "mul", "add", "ladder" or "port"
    fields: Mapping[str, int]
    offset: int = 0


@dataclass(frozen=True, eq=False)
class Operation:
    """One thing to schedule. It reads its operands in its first clock."""

    name: str
    parts: tuple[Part, ...]  # the first gives the result
    operands: Mapping[str, Value] = field(default_factory=dict)
    bank: Bank | None = None
    constant: str | int | None = None
    reads_ladder: bool = False

    def uses(self, slot: str) -> bool:
        return any(part.slot == slot for part in self.parts)

    @property
    def length(self) -> int:
        return 1 + max(part.offset for part in self.parts)


@dataclass(frozen=True, eq=False)
class Value:
    """The result of an operation, or what a variable held when the formula began."""

    state: State
    source: Operation | str

    def __mul__(self, other: Value) -> Value:
        return _multiplier(Mul.MODULAR, self, other)

    def __add__(self, other: Value) -> Value:
        return add(self, other, Modulus.FIELD)

    def __sub__(self, other: Value) -> Value:
        return subtract(self, other, Modulus.FIELD)


class State:
    """The variables, as attributes or items, and the operations that need no operand."""

    operations: list[Operation]
    assigned: dict[str, Value]

    def __init__(self) -> None:
        self.__dict__.update(operations=[], assigned={})

    def __getitem__(self, name: str) -> Value:
        return self.assigned.get(name) or Value(self, name)

    def __setitem__(self, name: str, value: Value) -> None:
        self.assigned[name] = value

    def __getattr__(self, name: str) -> Value:
        return self[name]

    def __setattr__(self, name: str, value: Value) -> None:
        self[name] = value

    def emit(self, operation: Operation) -> Value:
        """Add an operation to the trace."""
        self.operations.append(operation)
        return Value(self, operation)

    def constant(self, key: str | int) -> Value:
        """Return an integer, or a constant of the curve by its name in `formulas/constants.py`."""
        for operation in self.operations:
            if operation.constant == key:
                return Value(self, operation)
        part = Part("add", {"add_op": Add.CONSTANT})
        return self.emit(Operation("constant", (part,), bank=Bank.SUMS, constant=key))

    def load(self, name: str) -> Value:
        """Read a field of the request, and zero it there."""
        at, words = FIELDS[name].offset, FIELDS[name].words
        parts = (
            Part("add", {"add_op": Add.INPUT}, words),
            *(_port(Port.READ, at + i, i) for i in range(words)),
            *(_port(Port.ZERO, at + i, words + i) for i in range(words)),
        )
        return self.emit(Operation("load", parts, bank=Bank.SUMS))

    def store(self, value: Value, at: int, words: int, how: Port = Port.WRITE_RESULT) -> None:
        """Write the low words of a value to the buffer."""
        writes = (_port(how, at + i, 1 + i) for i in range(words))
        parts = (Part("add", {}), _port(Port.TAKE, 0, 0), *writes)
        self.emit(Operation("store", parts, {"add_a": value}))

    def load_scalar(self, scalar: Value) -> None:
        """Give the ladder unit a scalar to scan from bit 383 down."""
        parts = (Part("add", {}), Part("ladder", {"ladder_op": Ladder.LOAD}))
        self.emit(Operation("load scalar", parts, {"add_a": scalar}))

    def advance(self, how: Ladder) -> None:
        """Move the ladder unit to its next bit or digit."""
        self.emit(Operation("advance", (Part("ladder", {"ladder_op": how}),)))

    def scanned(self, steps: int) -> Value:
        """Return the bits that the ladder unit has used, which must have taken `steps` steps."""
        return self._from_ladder(Add.SCALAR, steps)

    def table_point(self) -> tuple[Value, Value]:
        """Return the generator's table entry for the ladder unit's step and digit."""
        return self._from_ladder(Add.TABLE, 0), self._from_ladder(Add.TABLE, 1)

    def _from_ladder(self, op: Add, argument: int) -> Value:
        part = Part("add", {"add_op": op, **immediate(argument)})
        return self.emit(Operation(op.name.lower(), (part,), bank=Bank.SUMS, reads_ladder=True))


def _port(op: Port, address: int, offset: int) -> Part:
    return Part("port", {"port_op": op, "address": address}, offset)


def _multiplier(op: Mul, a: Value, b: Value) -> Value:
    name = "multiply" if op is Mul.MODULAR else op.name.lower()
    part = Part("mul", {"mul_op": op})
    return a.state.emit(Operation(name, (part,), {"mul_a": a, "mul_b": b}, Bank.PRODUCTS))


def _adder(op: Add, bank: Bank | None, operands: Mapping[str, Value], **fields: int) -> Value:
    part = Part("add", {"add_op": op, **fields})
    operation = Operation(op.name.lower(), (part,), operands, bank, reads_ladder="flag" in fields)
    return next(iter(operands.values())).state.emit(operation)


def low(a: Value, b: Value) -> Value:
    """Return a * b mod 2^384."""
    return _multiplier(Mul.LOW, a, b)


def high(a: Value, b: Value) -> Value:
    """Return a * b // 2^384."""
    return _multiplier(Mul.HIGH, a, b)


def add(a: Value, b: Value, modulus: Modulus = Modulus.NONE) -> Value:
    """Return a + b, less the modulus if it is that much."""
    return _adder(Add.ADD, Bank.SUMS, {"add_a": a, "add_b": b}, modulus=modulus)


def subtract(a: Value, b: Value, modulus: Modulus = Modulus.NONE) -> Value:
    """Return a - b, plus the modulus if it is negative."""
    return _adder(Add.SUBTRACT, Bank.SUMS, {"add_a": a, "add_b": b}, modulus=modulus)


def halve(a: Value) -> Value:
    """Return a / 2 mod p."""
    return _adder(Add.HALVE, Bank.SUMS, {"add_a": a})


def less(a: Value, b: Value) -> Value:
    """Return a flag, which lasts for this formula only."""
    return _adder(Add.LESS, Bank.FLAGS, {"add_a": a, "add_b": b})


def equal(a: Value, b: Value) -> Value:
    """Return a flag, which lasts for this formula only."""
    return _adder(Add.EQUAL, Bank.FLAGS, {"add_a": a, "add_b": b})


def is_zero(a: Value) -> Value:
    """Return a flag, which lasts for this formula only."""
    return equal(a, a.state.constant(0))


def select(flag: Value | Flag, if_set: Value, if_clear: Value) -> Value:
    """Return one of two values."""
    operands = {"add_a": if_set, "add_b": if_clear}
    if isinstance(flag, Flag):
        return _adder(Add.SELECT, Bank.SUMS, operands, flag=flag)
    return _adder(Add.SELECT, Bank.SUMS, {**operands, "flag": flag})


def as_number(flag: Value) -> Value:
    """Return 1 or 0."""
    return select(flag, flag.state.constant(1), flag.state.constant(0))


def require(flag: Value, otherwise: Status) -> None:
    """Refuse the command unless the flag is set. It still runs to its end."""
    _adder(Add.REQUIRE, None, {"flag": flag}, add_target=(otherwise - REFUSED).bit_length() - 1)


def forbid(flag: Value, reason: Status) -> None:
    """Refuse the command if the flag is set. It still runs to its end."""
    _adder(Add.FORBID, None, {"flag": flag}, add_target=(reason - REFUSED).bit_length() - 1)


@dataclass(frozen=True, eq=False)
class Block:
    """A traced formula. With `overlap`, each repetition starts before the last one has ended."""

    name: str
    phase: str
    operations: tuple[Operation, ...]
    assigned: Mapping[str, Value]
    overlap: bool = False

    def __mul__(self, times: int) -> Run:
        return Run(self, times)

    @property
    def reads(self) -> set[str]:
        """The variables whose earlier value it uses."""
        values = [value for operation in self.operations for value in operation.operands.values()]
        return {v.source for v in [*values, *self.assigned.values()] if isinstance(v.source, str)}


@dataclass(frozen=True)
class Run:
    """A block, so many times over: `block * times`."""

    block: Block
    times: int


Plan = list[Block | Run]
_Arguments = ParamSpec("_Arguments")


def formula(
    phase: str, overlap: bool = False
) -> Callable[[Callable[Concatenate[State, _Arguments], None]], Callable[_Arguments, Block]]:
    """Turn `f(s, ...)` into `f(...)`, which gives its block: the same for the same arguments."""

    def decorate(
        function: Callable[Concatenate[State, _Arguments], None],
    ) -> Callable[_Arguments, Block]:
        blocks: dict[object, Block] = {}

        def trace(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> Block:
            key = (args, tuple(kwargs.items()))
            if key not in blocks:
                s = State()
                function(s, *args, **kwargs)
                name = function.__name__.lstrip("_")
                blocks[key] = Block(name, phase, tuple(s.operations), s.assigned, overlap)
            return blocks[key]

        trace.__doc__ = function.__doc__
        return trace

    return decorate
