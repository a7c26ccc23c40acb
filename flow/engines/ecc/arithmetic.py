"""Prove the multiplier and the adder on the netlist.

Each unit ends by choosing one of two sums whose carries have not run yet. Algebra shows what those
sums are worth, which rules out any overflow on the way. z3 shows that the right one comes out.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import z3

from flow.checks.linear import Bounded, Form, form_of, product_of
from flow.checks.solver import Vectors, prove
from flow.checks.unrolled import Given, Hardware, Unrolled
from flow.engines.ecc.config import SOURCES, Config
from flow.lowering.frontend import lower
from flow.lowering.netlist import Node, Signal, constant
from pynq_ecc._compiler.frame import OPENING_LENGTH
from pynq_ecc._spec import isa
from pynq_ecc._spec.curves import NIST_CURVES, P384, Curve
from pynq_ecc._spec.isa import Add, Modulus, Mul
from pynq_ecc._spec.layout import CURVE_SHIFT, NUMBER_BITS, NUMBER_WORDS

_R = 1 << NUMBER_BITS
_WIDE = NUMBER_BITS + 2
_ONE: Signal = (1,)
# Earlier results are bound for register 0, so that none is forwarded in place of an operand.
_RESULT_TARGETS = (
    "r_multiplier_targets_*",
    "r_multiplier_result_target",
    "r_adder_target",
    "r_adder_result_target",
)

Terms = list[tuple[Signal, int]]


class _Instruction:
    """An instruction on any a and b below `limit`, between any two others on the same unit.

    `exact` follows it from its operands. `loose` starts from the row of registers named `cut`, each
    of which may hold anything in its range, so that the solver never meets a product.
    """

    def __init__(
        self, core: Hardware, config: Config, curve: Curve, limit: int, cut: str = "", **fields: int
    ) -> None:
        self.builder = builder = Bounded()
        self.a, self.b = (builder.unknown(name, NUMBER_BITS, limit) for name in "ab")
        unit, bank = ("mul", "m_products") if "mul_op" in fields else ("add", "m_sums")
        gap = config.passes if unit == "mul" else 1
        latency = isa.multiply_latency(config.passes) if unit == "mul" else isa.ADD_LATENCY
        fetch = OPENING_LENGTH + gap
        self.last_clock = fetch + isa.CYCLES_AFTER_FETCH - 1 + latency - 1

        program = {fetch: constant(isa.encode({f"{unit}_a": 1, f"{unit}_b": 2, **fields}), 64)}
        shift, width = isa.INSTRUCTION.shifts[f"{unit}_op"], isa.INSTRUCTION.widths[f"{unit}_op"]
        for clock in (fetch - gap, fetch + gap):
            program[clock] = (0,) * shift + builder.unknown(f"op@{clock}", width)
        given = Given(
            inputs={"buffer_q": lambda _: constant(curve.code << CURVE_SHIFT, 32)},
            fetched={"m_kMicrocode": lambda clock: program.get(clock, (0,))},
            rows={"m_sums": {1: self.a, 2: self.b}},
            cleared=_RESULT_TARGETS,
        )
        run = (core, builder, given)
        self.vectors = Vectors()
        self.bounds: list[Any] = []
        self.row: dict[int, tuple[Signal, Signal]] = {}
        self.exact = Unrolled(*run)
        self.loose = Unrolled(*run, cut=partial(self._loosen, cut)) if cut else self.exact
        self.result = self.vectors.of(self.loose.written(bank, self.last_clock), _WIDE)

    def _loosen(self, prefix: str, node: Node, clock: int) -> Signal | None:
        if not (index := re.fullmatch(rf"{prefix}_(\d+)", node.name)):
            return None
        actual = self.exact.node(node, clock)
        least, most = self.builder.range_of(actual)
        unknown = self.builder.unknown(f"{node.name}@{clock}", node.width, most + 1)
        word = self.vectors.of(unknown)
        self.bounds += [z3.UGE(word, least), z3.ULE(word, most)]
        self.row[int(index[1])] = (actual, unknown)
        return unknown

    def _split_sum(self, run: Unrolled, name: str) -> Terms:
        words, carries = (
            run.register(f"{name}_{x}", self.last_clock) for x in ("words", "carries")
        )
        spread = tuple(bit for carry in carries[: NUMBER_WORDS + 1] for bit in (carry, *[0] * 31))
        return [(words, 1), (spread[:_WIDE], 1)]

    def terms(self, split_sum: str) -> Terms:
        """Return a `SplitSum`'s value for the algebra."""
        return self._split_sum(self.exact, split_sum)

    def vector(self, split_sum: str) -> Any:
        """Return a `SplitSum`'s value for the solver."""
        words, carries = (
            self.vectors.of(s, _WIDE) for s, _ in self._split_sum(self.loose, split_sum)
        )
        return words + carries

    def require(self, terms: Terms, value: Terms | Form, modulus: int | None, claim: str) -> None:
        """Require an identity, exactly or modulo something."""
        right = form_of(value) if isinstance(value, list) else value
        self.builder.require_equal(form_of(terms), right, modulus, claim)

    def require_result(self, expected: Any, claim: str, *also: Any) -> None:
        """Require that the bank stores this, modulo 2^384."""
        for conclusion in (self.result == expected & _R - 1, *also):
            prove(claim, self.bounds, conclusion)


def _modular_product(core: Hardware, config: Config, curve: Curve, claim: str) -> None:
    """The sums are v and v - p + R, for a v below 2p and congruent to a b. R picks the second."""
    i = _Instruction(
        core, config, curve, 1 << curve.bits, "r_multiplier_folded", mul_op=Mul.MODULAR
    )
    names, p = ("r_multiplier_plain", "r_multiplier_reduced"), curve.p
    plain, reduced = map(i.terms, names)
    i.require([*reduced, (_ONE, -_R)], product_of(i.a, i.b), p, claim)
    i.require(plain, [*reduced, (_ONE, p)], _R, claim)
    first, second = map(i.vector, names)
    in_range = (z3.UGE(second, _R - p), z3.ULT(second, _R + p))
    i.require_result(z3.If(z3.UGE(second, _R), second, first), claim, *in_range)


def _half_product(core: Hardware, config: Config, op: Mul, claim: str) -> None:
    """The columns add up to a b exactly, and the result is one half of their sum."""
    i = _Instruction(core, config, P384, _R, "r_multiplier_product_columns", mul_op=op)
    columns = [i.row[j] for j in range(len(i.row))]
    terms = [(actual, 1 << 32 * j) for j, (actual, _) in enumerate(columns)]
    i.require(terms, product_of(i.a, i.b), _R if op is Mul.LOW else None, claim)
    words = tuple(bit for _, column in columns for bit in column[:32])
    carries = (0,) * 32 + tuple(bit for _, column in columns for bit in column[32:64])
    total = i.vectors.of(words, 2 * NUMBER_BITS) + i.vectors.of(carries, 2 * NUMBER_BITS)
    i.require_result(
        z3.Extract(_WIDE - 1, 0, z3.LShR(total, NUMBER_BITS * (op is Mul.HIGH))), claim
    )


def _sum(core: Hardware, config: Config, curve: Curve, op: Add, by: Modulus, claim: str) -> None:
    """a + b loses the modulus if it reaches it, and a - b gains it if it is negative."""
    modulus = {Modulus.NONE: _R, Modulus.FIELD: curve.p, Modulus.ORDER: curve.n}[by]
    i = _Instruction(core, config, curve, _R, add_op=op, modulus=by)
    names = ("r_adder_adder_plain", "r_adder_adder_corrected")
    (plain, corrected), (first, second) = map(i.terms, names), map(i.vector, names)
    if op is Add.ADD:
        top = i.exact.register("r_adder_adder_top_carry", i.last_clock)[:1]
        i.require(plain, [(i.a, 1), (i.b, 1)], None, claim)
        i.require([*corrected, (top, _R)], [*plain, (_ONE, _R - modulus)], None, claim)
        correct = z3.Or(i.vectors.of(top) == 1, z3.UGE(second, _R))
    else:
        i.require(plain, [(i.a, 1), (i.b, -1), (_ONE, _R)], None, claim)
        i.require(corrected, [*plain, (_ONE, modulus)], _R, claim)
        correct = z3.ULT(first, _R)
    i.require_result(z3.If(correct, second, first), claim)


def _half(core: Hardware, config: Config, curve: Curve, claim: str) -> None:
    """An odd a gives (a + p) / 2, which is below p if a is."""
    i = _Instruction(core, config, curve, curve.p, add_op=Add.HALVE)
    half = i.vectors.of(i.a[1:], _WIDE)
    i.require_result(z3.If(i.vectors.of(i.a[:1]) == 1, half + (curve.p + 1) // 2, half), claim)


def claims(config: Config, source: Path = SOURCES) -> dict[str, Callable[[], None]]:
    """Return each claim about a build, with a call that raises `ProofError` if it fails."""
    core = Hardware.of(lower(replace(config.engine, sources=source)))
    return {
        claim: partial(proof, core, config, *arguments, claim)
        for claim, proof, arguments in _claims(config)
    }


def claim_names(config: Config) -> list[str]:
    """Return the claims alone, which needs no compiler."""
    return [claim for claim, _, _ in _claims(config)]


def _claims(config: Config) -> Iterator[tuple[str, Callable[..., None], tuple[Any, ...]]]:
    for op in (Mul.LOW, Mul.HIGH):
        yield f"{op.name.lower()} half of a * b", _half_product, (op,)
    moduli = [("2^384", P384, Modulus.NONE)]
    for curve in config.curves:
        yield f"a * b mod p of {curve.name}", _modular_product, (curve,)
        yield f"a / 2 mod p of {curve.name}", _half, (curve,)
        moduli += [(f"p of {curve.name}", curve, Modulus.FIELD)]
        moduli += [(f"n of {curve.name}", curve, Modulus.ORDER)] * (curve in NIST_CURVES)
    for name, curve, modulus in moduli:
        yield f"a + b mod {name}", _sum, (curve, Add.ADD, modulus)
        yield f"a - b mod {name}", _sum, (curve, Add.SUBTRACT, modulus)
