"""Prove that each lane of the inverter makes its part of a divstep, from any state.

The first lane decides the step. Each lane adds or subtracts its bits with the borrows that it is
handed, takes its top bits from the lane above, and hands the step on with its own borrows. These
are the digits of a long subtraction, so together the lanes make the step on the whole numbers.
That so many steps invert is Bernstein and Harrison's theorem, and the core checks each inverse.
"""

from typing import Any

import z3

from flow.checks.linear import Bounded
from flow.checks.solver import Vectors, prove
from flow.checks.unrolled import Given, Hardware, Unrolled
from flow.engines.ecc.config import Config
from flow.lowering.netlist import Node, Signal, constant
from pynq_ecc._spec.isa import INVERTER_LANES, INVERTER_TOP_BITS
from pynq_ecc._spec.layout import NUMBER_BITS

_BITS = (NUMBER_BITS + INVERTER_TOP_BITS) // INVERTER_LANES
_MASK = (1 << _BITS) - 1
_WIDE = _BITS + 2
# The members of `Divstep`. clang may keep neighbours in one register, with a byte for each.
_FLAGS = ("active", "odd", "swaps", "takes_modulus", "g_borrow", "e_borrow", "modulus_borrow")

_Named = dict[str, Any]


class _Inverter:
    """Its registers in any one clock, 0, and in the next."""

    def __init__(self, core: Hardware) -> None:
        self._builder, self._vectors = Bounded(), Vectors()
        self._names = {node.name for node in core.widths}
        self._run = Unrolled(core, self._builder, Given(), self._cut)

    def _cut(self, node: Node, clock: int) -> Signal | None:
        if node.name == "r_starts_inverter":
            return constant(0, node.width)
        if clock > 0 or not node.name.startswith("r_inverter_steps_"):
            return None
        bits = self._builder.unknown(node.name, node.width)
        return tuple(0 if at % 8 else bit for at, bit in enumerate(bits))

    def delta(self, clock: int) -> Any:
        return self._vectors.of(self._run.register("r_inverter_delta", clock)[:INVERTER_TOP_BITS])

    def lane(self, j: int, clock: int) -> _Named:
        held = {n: self._run.register(f"r_inverter_lanes_{j}_{n}", clock) for n in "fgdem"}
        return {name: self._vectors.of(bits[:_BITS], _WIDE) for name, bits in held.items()}

    def first_sum_of_e(self, j: int) -> Any:
        """The hardware subtracts a place higher up, with the borrow below."""
        e = self._run.register(f"r_inverter_lanes_{j}_e", 0)[: _BITS - 1]
        sums = (node for node in self._builder.nodes if node.kind == "sum")
        node = next(node for node in sums if any(term[1:_BITS] == e for term in node.inputs))
        return self._vectors.of(node.output[1 : _BITS + 1], _WIDE)

    def flag(self, j: int, name: str, clock: int) -> Any:
        index = _FLAGS.index(name)
        names = [f"r_inverter_steps_{j}_{each}" for each in _FLAGS[index::-1]]
        byte = next(at for at, each in enumerate(names) if each in self._names)
        return self._vectors.of(self._run.register(names[byte], clock)[8 * byte :][:1]) == 1

    def step(self, j: int, clock: int) -> _Named:
        if j > 0:
            return {name: self.flag(j, name, clock) for name in _FLAGS}
        lane = self.lane(0, clock)
        odd = lane["g"] & 1 == 1
        swaps = z3.And(odd, self.delta(clock) >= 0)
        takes = (lane["e"] + z3.If(odd, lane["d"], 0)) & 1 == 1
        adds = z3.And(odd, z3.Not(swaps))
        values = (self.flag(0, "active", clock), odd, swaps, takes, adds, adds, z3.BoolVal(False))
        return dict(zip(_FLAGS, values, strict=True))


def _number(flag: Any, value: Any = 1) -> Any:
    return z3.If(flag, z3.BitVecVal(0, _WIDE) + value, 0)


def _sums(lane: _Named, step: _Named) -> tuple[Any, Any]:
    """Return twice the new g, and twice the new e before it loses the modulus."""

    def combined(kept: Any, other: Any, borrow: Any) -> Any:
        # To add, a lane takes away the complement, and the first lane a borrow more.
        taken = _number(step["odd"], z3.If(step["swaps"], other, other ^ _MASK))
        return kept - taken - _number(borrow)

    twice_g = combined(lane["g"], lane["f"], step["g_borrow"])
    return twice_g, combined(lane["e"], lane["d"], step["e_borrow"])


def _less_modulus(partial: Any, lane: _Named, step: _Named) -> Any:
    lost = _number(step["takes_modulus"], lane["m"])
    return (partial & _MASK) - lost - _number(step["modulus_borrow"])


def _lane_facts(unit: _Inverter, j: int) -> list[Any]:
    before, after, step = unit.lane(j, 0), unit.lane(j, 1), unit.step(j, 0)
    is_top, lane = j == INVERTER_LANES - 1, dict(before)
    if not is_top:
        above = unit.step(j + 1, 0)
        twice_g, partial = _sums(unit.lane(j + 1, 0), above)
        twice_e = _less_modulus(partial, unit.lane(j + 1, 0), above)
        for name, twice in (("g", twice_g), ("e", twice_e)):
            lane[name] |= _number(above["active"], (twice & 1) << _BITS - 1)

    def halved(twice: Any) -> Any:
        return (twice & _MASK) >> 1 | twice & is_top << _BITS - 1

    twice_g, partial = _sums(lane, step)
    # Two sums in a row are slow to compare, so the second starts from the hardware's first.
    found = unit.first_sum_of_e(j)
    twice_e = _less_modulus(found, lane, step)
    kept = {"f": z3.If(step["swaps"], lane["g"], lane["f"]), "m": lane["m"]}
    kept["d"] = z3.If(step["swaps"], lane["e"], lane["d"])
    made = {**kept, "g": halved(twice_g), "e": halved(twice_e)}
    facts = [found == partial & _MASK]
    facts += [after[name] == z3.If(step["active"], made[name], before[name]) for name in made]
    if not is_top:
        borrows = {"g_borrow": twice_g < 0, "e_borrow": partial < 0, "modulus_borrow": twice_e < 0}
        handed = unit.step(j + 1, 1)
        facts += [handed[name] == value for name, value in (step | borrows).items()]
    return facts


def divsteps(core: Hardware, _config: Config, claim: str) -> None:
    """Prove delta's step, and then each lane's."""
    unit = _Inverter(core)
    first, delta = unit.step(0, 0), unit.delta(0)
    moved = z3.If(first["swaps"], -delta, delta + 1)
    prove(claim, [], unit.delta(1) == z3.If(first["active"], moved, delta))
    for j in range(INVERTER_LANES):
        for fact in _lane_facts(unit, j):
            prove(claim, [], fact)
