"""A formula once it is traced: its block, and runs of blocks in a plan."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Concatenate, ParamSpec

from .operators import integer
from .slips import slip
from .state import Operation, State, Value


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
