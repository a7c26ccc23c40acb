"""Check finished instructions against the pipeline's rules, independently of the scheduler."""

from collections.abc import Iterable, Iterator

from .._spec.isa import (
    ADD_LATENCY,
    INSTRUCTION,
    REGISTERS,
    STORE_DISTANCE,
    Add,
    Ladder,
    Mul,
    Port,
    multiply_latency,
)
from .emit import Segment
from .variables import ProgramError

_TWO_OPERANDS = (Add.LESS, Add.EQUAL, Add.ADD, Add.SUBTRACT, Add.SELECT)


def _operands(fields: dict[str, int]) -> Iterator[int]:
    if fields["mul_op"] != Mul.IDLE:
        yield from (fields["mul_a"], fields["mul_b"])
    if fields["add_op"] in _TWO_OPERANDS:
        yield from (fields["add_a"], fields["add_b"])
    if (
        fields["add_op"] == Add.HALVE
        or fields["ladder_op"] == Ladder.LOAD
        or fields["port_op"] == Port.TAKE
    ):
        yield fields["add_a"]


def check_hazards(segments: Iterable[Segment], passes: int, name: str) -> None:
    """Raise `ProgramError` at the first instruction that the hardware would get wrong."""
    # Three rounds of a loop show every way in which one round can meet another.
    words = [word for segment in segments for word in segment.words * min(segment.times, 3)]
    arrivals: dict[int, list[int]] = {}
    arrived: dict[int, int] = {}
    forwarded: dict[int, int] = {}
    multiplier_free = 0
    for clock, word in enumerate(words):
        for register in arrivals.pop(clock, []):
            arrived[register] = clock
            forwarded[register // REGISTERS] = register
        fields = INSTRUCTION.unpack(word) if word else None
        if fields is None:
            continue
        where = f"{name}, instruction {clock}"
        for register in _operands(fields):
            if register not in arrived:
                raise ProgramError(f"{where}: reads register {register} before it has a value")
            if register not in forwarded.values() and clock - arrived[register] < STORE_DISTANCE:
                raise ProgramError(f"{where}: loads register {register} too soon after its store")
        if fields["mul_op"] != Mul.IDLE:
            if clock < multiplier_free:
                raise ProgramError(f"{where}: the multiplier is still busy")
            multiplier_free = clock + passes
            due = clock + multiply_latency(passes)
            arrivals.setdefault(due, []).append(REGISTERS + fields["mul_target"])
        if fields["add_op"] >= Add.ADD:
            arrivals.setdefault(clock + ADD_LATENCY, []).append(fields["add_target"])
