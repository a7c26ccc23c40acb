"""The language of the formulas: plain arithmetic on named values, traced into operations.

A formula is a function of a `State`. `+`, `-`, `*` and `**` work modulo the curve's prime, on
values and integers. What it assigns to the state (`s.x0 = ...`) stays in a register for later
formulas. One trace serves every curve.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import Concatenate, NoReturn, ParamSpec

from .._spec.isa import Add, Flag, Ladder, Modulus, Mul, Port, immediate
from .._spec.layout import FIELDS, REFUSED, Status
from .operators import Arithmetic, integer
from .slips import slip, suggestion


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
class Value(Arithmetic):
    """The result of an operation, or what a variable held when the formula began."""

    state: State
    source: Operation | str

    @property
    def is_flag(self) -> bool:
        return isinstance(self.source, Operation) and self.source.bank is Bank.FLAGS

    def __repr__(self) -> str:
        return f"s.{self.source}" if isinstance(self.source, str) else f"<{self.source.name}>"

    def __call__(self, *_arguments: object, **_keywords: object) -> NoReturn:
        if not isinstance(self.source, str):
            raise slip("a value cannot be called: is a `*` missing?")
        names = (name for name in vars(State) if not name.startswith("_"))
        raise slip(f"the state has no operation {self.source}{suggestion(self.source, names)}")

    def _constant(self, number: int) -> Value:
        return self.state.constant(number)

    def _times(self, other: Value) -> Value:
        return _multiplier(Mul.MODULAR, self, other)

    def _plus(self, other: Value) -> Value:
        return add(self, other, Modulus.FIELD)

    def _minus(self, other: Value) -> Value:
        return subtract(self, other, Modulus.FIELD)


class State:
    """The variables, as attributes or items, and the operations that need no operand."""

    operations: list[Operation]
    assigned: dict[str, Value]

    def __init__(self) -> None:
        self.__dict__.update(operations=[], assigned={})

    def __getitem__(self, name: str) -> Value:
        return self.assigned.get(_variable(name), Value(self, name))

    def __setitem__(self, name: str, value: Value | int) -> None:
        value = self[name]._residue(value)
        if value.is_flag:
            raise slip(f"this keeps a flag in {name}; keep `as_number` of it")
        self._check(value, as_flag=False)
        self.assigned[name] = value

    def __getattr__(self, name: str) -> Value:
        if name.startswith("__"):  # Python's own questions
            raise AttributeError(name)
        return self[name]

    def __setattr__(self, name: str, value: Value | int) -> None:
        if name in vars(State) or name in vars(self):
            raise slip(f"s.{name} belongs to the state: give the variable another name")
        self[name] = value

    def _check(self, value: object, as_flag: bool) -> None:
        if as_flag and not (isinstance(value, Value) and value.is_flag):
            raise slip("a condition must be a flag, from `equal`, `less` or `is_zero`")
        if not isinstance(value, Value):
            raise slip(f"expected a value of this formula, not {type(value).__name__}")
        if value.state is not self:
            raise slip("this value is from another formula: pass it on in a variable of the state")
        if value.is_flag and not as_flag:
            raise slip("a flag is not a number: use `select` or `as_number`")

    def emit(self, operation: Operation) -> Value:
        """Add an operation to the trace."""
        for name, value in operation.operands.items():
            self._check(value, as_flag=name == "flag")
        self.operations.append(operation)
        return Value(self, operation)

    def constant(self, key: str | int) -> Value:
        """Return an integer, or a constant of the curve by its name in `formulas/constants.py`."""
        if not isinstance(key, str) and (key := integer(key, "a name or an integer")) < 0:
            raise slip("this integer cannot be negative: only the operators work modulo the prime")
        for operation in self.operations:
            if operation.constant == key:
                return Value(self, operation)
        part = Part("add", {"add_op": Add.CONSTANT})
        return self.emit(Operation("constant", (part,), bank=Bank.SUMS, constant=key))

    def load(self, name: str) -> Value:
        """Read a field of the request, and zero it there."""
        if name not in FIELDS:
            raise slip(f"the buffer has no field {name}{suggestion(name, FIELDS)}")
        at, words = FIELDS[name].offset, FIELDS[name].words
        parts = (
            Part("add", {"add_op": Add.INPUT}, words - 1),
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
        parts = (Part("add", {}), Part("ladder", {}), _port(Port.LOAD_SCALAR, 0, 0))
        self.emit(Operation("load scalar", parts, {"add_a": scalar}))

    def advance(self, how: Ladder) -> None:
        """Move the ladder unit to its next bit or digit."""
        if not isinstance(how, Ladder):
            raise slip("`advance` takes a member of `Ladder`, such as `Ladder.NEXT_BIT`")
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


def _variable(name: object) -> str:
    if not isinstance(name, str):
        raise slip(f"a variable's name must be text, not {type(name).__name__}")
    return name


def _values(**operands: Value | int) -> tuple[State, dict[str, Value]]:
    """Return the operands' state, and the operands with each integer as a constant."""
    s = next((each.state for each in operands.values() if isinstance(each, Value)), None)
    if s is None:
        raise slip("one operand must be a value of the formula, such as `s.constant(1)`")
    return s, {
        name: each if isinstance(each, Value) else s.constant(integer(each))
        for name, each in operands.items()
    }


def _port(op: Port, address: int, offset: int) -> Part:
    return Part("port", {"port_op": op, "address": address}, offset)


def _multiplier(op: Mul, a: Value | int, b: Value | int) -> Value:
    name = "multiply" if op is Mul.MODULAR else op.name.lower()
    part = Part("mul", {"mul_op": op})
    s, operands = _values(mul_a=a, mul_b=b)
    return s.emit(Operation(name, (part,), operands, Bank.PRODUCTS))


def _adder(op: Add, bank: Bank | None, operands: Mapping[str, Value | int], **fields: int) -> Value:
    part = Part("add", {"add_op": op, **fields})
    if not isinstance(operands.get("flag"), Value | None):
        raise slip("a condition must be a flag, from `equal`, `less` or `is_zero`")
    s, values = _values(**operands)
    return s.emit(Operation(op.name.lower(), (part,), values, bank, reads_ladder="flag" in fields))


def low(a: Value | int, b: Value | int) -> Value:
    """Return a * b mod 2^384."""
    return _multiplier(Mul.LOW, a, b)


def high(a: Value | int, b: Value | int) -> Value:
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


def less(a: Value | int, b: Value | int) -> Value:
    """Return a flag, which lasts for this formula only."""
    return _adder(Add.LESS, Bank.FLAGS, {"add_a": a, "add_b": b})


def equal(a: Value | int, b: Value | int) -> Value:
    """Return a flag, which lasts for this formula only."""
    return _adder(Add.EQUAL, Bank.FLAGS, {"add_a": a, "add_b": b})


def is_zero(a: Value) -> Value:
    """Return a flag, which lasts for this formula only."""
    return equal(a, 0)


def select(flag: Value | Flag, if_set: Value | int, if_clear: Value | int) -> Value:
    """Return one of two values."""
    operands = {"add_a": if_set, "add_b": if_clear}
    if isinstance(flag, Flag):
        return _adder(Add.SELECT, Bank.SUMS, operands, flag=flag)
    return _adder(Add.SELECT, Bank.SUMS, {**operands, "flag": flag})


def as_number(flag: Value) -> Value:
    """Return 1 or 0."""
    return select(flag, 1, 0)


def _reason(status: Status) -> int:
    if not isinstance(status, Status) or status <= REFUSED or (status - REFUSED).bit_count() != 1:
        raise slip("the reason must be a `Status` that refuses, such as `Status.RESULT_FAULT`")
    return (status - REFUSED).bit_length() - 1


def require(flag: Value, otherwise: Status) -> None:
    """Refuse the command unless the flag is set. It still runs to its end."""
    _adder(Add.REQUIRE, None, {"flag": flag}, add_target=_reason(otherwise))


def forbid(flag: Value, reason: Status) -> None:
    """Refuse the command if the flag is set. It still runs to its end."""
    _adder(Add.FORBID, None, {"flag": flag}, add_target=_reason(reason))


@dataclass(frozen=True, eq=False)
class Block:
    """A traced formula. With `overlap`, each repetition starts before the last one has ended."""

    name: str
    phase: str
    operations: tuple[Operation, ...]
    assigned: Mapping[str, Value]
    overlap: bool = False
    aim: int = 0  # an interval that is good enough, and that the search tries first
    hint: tuple[int, ...] = ()  # each operation's start at that interval, which is used if it fits

    def __mul__(self, times: int) -> Run:
        if integer(times, "a count") < 1:
            raise slip(f"{self.name} must run at least once")
        return Run(self, times)

    __rmul__ = __mul__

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
    joined: bool = False  # each repetition goes on with one of the next run's: see `in_turn`


def in_turn(blocks: Sequence[Block], times: int) -> list[Run]:
    """Return a loop around several blocks. Other runs of them share its instructions."""
    if any(block.overlap for block in blocks):
        raise slip("a formula that overlaps itself must be a loop of its own")
    *others, last = blocks
    return [*(replace(block * times, joined=True) for block in others), last * times]


Plan = list[Block | Run]
_Arguments = ParamSpec("_Arguments")


def _shape(s: State) -> object:
    """Return what is equal for two traces exactly if they do the same."""
    places: dict[Operation | str, int] = {each: i for i, each in enumerate(s.operations)}

    def sources(values: Mapping[str, Value]) -> dict[str, object]:
        return {name: places.get(value.source, value.source) for name, value in values.items()}

    steps = [vars(each) | {"operands": sources(each.operands)} for each in s.operations]
    return steps, sources(s.assigned)


def formula(
    phase: str,
    overlap: bool = False,
    aim: int = 0,
    settled: bool = False,
    hint: tuple[int, ...] = (),
) -> Callable[[Callable[Concatenate[State, _Arguments], None]], Callable[_Arguments, Block]]:
    """Turn `f(s, ...)` into `f(...)`, which gives its block: the same for the same trace.

    Every call traces anew, since a function that `f` calls may have been redefined. A `settled`
    formula promises otherwise, which saves time if it is long and much used.
    """

    if not isinstance(phase, str):
        raise slip('a formula names its phase, as in `@formula("ladder")`')

    def decorate(
        function: Callable[Concatenate[State, _Arguments], object],
    ) -> Callable[_Arguments, Block]:
        blocks: dict[object, tuple[object, Block]] = {}

        def trace(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> Block:
            key = (args, tuple(kwargs.items()))
            if settled and key in blocks:
                return blocks[key][1]
            s, name = State(), function.__name__.lstrip("_")
            if function(s, *args, **kwargs) is not None:
                raise slip(f"{name} returns something, but a formula assigns its results to `s`")
            shape = _shape(s)
            if key not in blocks or blocks[key][0] != shape:
                blocks[key] = (
                    shape,
                    Block(name, phase, tuple(s.operations), s.assigned, overlap, aim, hint),
                )
            return blocks[key][1]

        trace.__doc__ = function.__doc__
        return trace

    return decorate
