"""The terms in which both the bits and Yosys's netlist are stated, so that they can be compared.

A circuit is gates, between elements that hold state: flip-flops, memories and hard blocks. An
element is known by its place, which is written as nextpnr does: `X12Y34/SLICE_X0Y0.AFF`.
"""

from collections.abc import Callable, Hashable
from functools import cache
from typing import NamedTuple, cast

from flow.support.errors import BuildError


class Gate(NamedTuple):
    """A truth table, in which the first input is the lowest bit of the index."""

    inputs: tuple[Hashable, ...]
    table: int


class Output(NamedTuple):
    """An element's output."""

    place: str
    pin: str


class Element(NamedTuple):
    """Its inputs are nets, or gates or outputs themselves."""

    kind: str
    settings: dict[str, int]
    inputs: dict[str, Hashable]


LOW, HIGH = Gate((), 0), Gate((), 1)


def buffer(net: Hashable) -> Gate:
    return Gate((net,), 0b10)


def inverter(net: Hashable) -> Gate:
    return Gate((net,), 0b01)


def exclusive_or(first: Hashable, second: Hashable) -> Gate:
    return Gate((first, second), 0b0110)


def multiplexer(select: Hashable, if_low: Hashable, if_high: Hashable) -> Gate:
    return Gate((if_low, if_high, select), 0b11001010)


@cache
def _rewired(table: int, sources: tuple[int, ...], count: int) -> tuple[int, tuple[int, ...]]:
    """Return a table over `count` variables, less those that do not matter, and those that do.

    Each source is 0 or 1 for a constant, or 2 more than the number of a variable.
    """

    def value(variables: int) -> int:
        levels = variables << 2 | 0b10
        return table >> sum((levels >> source & 1) << at for at, source in enumerate(sources)) & 1

    values = [value(variables) for variables in range(1 << count)]
    kept = tuple(
        n
        for n in range(count)
        if any(values[at] != values[at ^ 1 << n] for at in range(1 << count))
    )
    unused = sum(1 << n for n in range(count) if n not in kept)
    rows = (each for at, each in enumerate(values) if not at & unused)
    return sum(each << at for at, each in enumerate(rows)), kept


def without_idle_inputs(gate: Gate) -> Gate:
    """Return the same function, with no input that is LOW, is HIGH or does not matter."""
    sources = tuple(
        0 if net == LOW else 1 if net == HIGH else 2 + at for at, net in enumerate(gate.inputs)
    )
    table, kept = _rewired(gate.table, sources, len(sources))
    return Gate(tuple(gate.inputs[at] for at in kept), table)


class Signals:
    """Numbers for functions of the elements' outputs. Equal numbers mean equal functions.

    A gate loses its constant, repeated and idle inputs, and the rest are sorted. A buffer vanishes.
    So gates meet whatever pins the router gave them, and whatever LUTs were put in as wires.
    """

    def __init__(self) -> None:
        self.definitions: list[Gate | Output] = [LOW, HIGH]  # a gate's inputs are earlier numbers
        self._numbers: dict[Gate | Output, int] = {LOW: 0, HIGH: 1}

    def _number(self, definition: Gate | Output) -> int:
        if definition not in self._numbers:
            self._numbers[definition] = len(self.definitions)
            self.definitions.append(definition)
        return self._numbers[definition]

    def inputs(self, number: int) -> tuple[int, ...]:
        """Return the numbers that a gate's number is a function of. An output has none."""
        definition = self.definitions[number]
        return cast(tuple[int, ...], definition.inputs) if isinstance(definition, Gate) else ()

    def _of_gate(self, inputs: list[int], table: int) -> int:
        variables = sorted({each for each in inputs if each > 1})
        sources = tuple(each if each < 2 else 2 + variables.index(each) for each in inputs)
        table, kept = _rewired(table, sources, len(variables))
        gate = Gate(tuple(variables[n] for n in kept), table)
        return variables[kept[0]] if kept and gate == buffer(gate.inputs[0]) else self._number(gate)

    def reader(self, driver: Callable[[Hashable], Gate | Output]) -> Callable[[Hashable], int]:
        """Return what gives the number of a net, in a circuit whose nets have these drivers."""
        known: dict[Hashable, int] = {}

        def number(wanted: Hashable) -> int:
            # A carry chain is too deep for recursion.
            stack, waiting = [wanted], dict[Hashable, Gate]()
            while stack:
                net = stack[-1]
                if net in known:
                    stack.pop()
                elif gate := waiting.pop(net, None):
                    if not all(each in known for each in gate.inputs):
                        raise BuildError(f"The logic has a loop through {net}.")
                    known[net] = self._of_gate([known[each] for each in gate.inputs], gate.table)
                elif isinstance(
                    found := net if isinstance(net, Gate | Output) else driver(net), Gate
                ):
                    waiting[net] = found
                    stack += found.inputs
                else:
                    known[net] = self._number(found)
            return known[wanted]

        return number
