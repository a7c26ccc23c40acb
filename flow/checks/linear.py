"""Exact sums over a netlist's bits: each node's range, and identities between signals.

A sum's node equals its terms only if their range fits its width. So an identity that holds through
every node also shows that none of them overflows or goes below zero.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from flow.lowering.netlist import Bit, Builder, Node, Signal, Term, resize, significant
from flow.support.errors import BuildError

# A coefficient for each bit, for 1, and for each product of bits.
Form = dict[Bit | frozenset[Bit], int]
Range = tuple[int, int]

# A gate of x and y is so many times x + y, plus so many times x y.
_BITWISE = {"and": (0, 1), "or": (1, -1), "xor": (1, -2)}
_GATES = (*_BITWISE, "mux")


class ProofError(BuildError):
    """A claim about the arithmetic could not be proved."""


def form_of(terms: Sequence[tuple[Signal, int]]) -> Form:
    """Return the sum of some unsigned signals, each with a weight."""
    form: Form = defaultdict(int)
    for signal, weight in terms:
        for position, bit in enumerate(signal):
            if bit != 0:
                form[bit] += weight << position
    return form


def times(first: Form, second: Form) -> Form:
    """Return a product. A bit times itself is that bit."""

    def factors(form: Form) -> list[tuple[frozenset[Bit], int]]:
        return [
            (a if isinstance(a, frozenset) else frozenset({a} - {1}), c) for a, c in form.items()
        ]

    form: Form = defaultdict(int)
    others = factors(second)
    for x, first_weight in factors(first):
        for y, second_weight in others:
            bits = x | y
            form[bits if len(bits) > 1 else next(iter(bits), 1)] += first_weight * second_weight
    return form


def product_of(a: Signal, b: Signal) -> Form:
    """Return the product of two unsigned signals."""
    return times(form_of([(a, 1)]), form_of([(b, 1)]))


def add_to(form: Form, other: Form, weight: int) -> None:
    """Add a multiple of one form to another."""
    for atom, coefficient in other.items():
        form[atom] += weight * coefficient


def _through_gates(bit: Bit) -> Form:
    """Return a bit as a polynomial in the bits that feed its gates."""
    if not isinstance(bit, tuple) or bit[0].kind not in _GATES:
        return form_of([((bit,), 1)])
    node, index = bit
    x, y = (_through_gates(signal[index]) for signal in node.inputs[-2:])
    if node.kind == "mux":
        first = _through_gates(node.inputs[0][0])
        parts = [(y, 1), (times(first, x), 1), (times(first, y), -1)]
    else:
        alone, together = _BITWISE[node.kind]
        parts = [(x, alone), (y, alone), (times(x, y), together)]
    form: Form = defaultdict(int)
    for part, weight in parts:
        add_to(form, part, weight)
    return form


def _centred(value: int, width: int) -> int:
    return (value + (1 << width - 1)) % (1 << width) - (1 << width - 1)


@dataclass(frozen=True)
class _Sum:
    """A node is congruent to `form` modulo 2^width. It is equal, if `exact`."""

    form: Form
    exact: bool
    signed: bool


class Bounded(Builder):
    """A builder that knows each node's range, and gives zeros for the bits that it cannot reach."""

    def __init__(self) -> None:
        super().__init__()
        self._sums: dict[Node, _Sum] = {}
        self._ranges: dict[Node, Range] = {}

    def total(self, terms: Sequence[Term], width: int) -> Signal:
        made = len(self.nodes)
        result = super().total(terms, width)
        for node in self.nodes[made:]:
            if node not in self._sums:
                self._sums[node] = self._analysed(node)
        return self._trimmed(result)

    def multiply(self, a: Signal, b: Signal) -> Signal:
        if not any(a) or not any(b):
            return (0,) * len(a)
        made = len(self.nodes)
        result = super().multiply(a, b)
        for node in self.nodes[made:]:
            most = self.range_of(node.inputs[0])[1] * self.range_of(node.inputs[1])[1]
            if most < 1 << node.width:
                self._ranges[node] = (0, most)
        return self._trimmed(result)

    def _trimmed(self, signal: Signal) -> Signal:
        def is_zero(bit: Bit) -> bool:
            known = self._ranges.get(bit[0]) if isinstance(bit, tuple) else None
            return isinstance(bit, tuple) and known is not None and known[1] >> bit[1] == 0

        return tuple(0 if is_zero(bit) else bit for bit in signal)

    def _live_bits(self, node: Node) -> Signal:
        return significant(self._trimmed(node.output))

    def _analysed(self, node: Node) -> _Sum:
        width = node.width
        signs = (-1 if negated else 1 for negated in node.negated)
        form = form_of(list(zip(node.inputs, signs, strict=True)))
        # A term that is a whole sum counts as its own terms, so that opposite ones cancel.
        inners = dict.fromkeys(atom[0] for atom in form if isinstance(atom, tuple))
        for inner in filter(self._sums.__contains__, inners):
            known, weight = self._sums[inner], _centred(form.get(inner.output[0], 0), width)
            if not (known.exact or (weight << inner.width) % (1 << width) == 0):
                continue
            value = self._value(inner)
            if all((form.get(bit, 0) - weight * c) % (1 << width) == 0 for bit, c in value.items()):
                add_to(form, value, -weight)
                add_to(form, known.form, weight)
        # A sign that is extended to the full width has the weight -2^k, modulo 2^width.
        for atom, coefficient in form.items():
            if abs(coefficient) >= 1 << width - 1 and coefficient.bit_count() > 1:
                form[atom] = _centred(coefficient, width)
        form = defaultdict(int, {a: c for a, c in form.items() if c % (1 << width)})

        least, most = self._range(form)
        for signed in (False, True):
            wraps = (least + (signed << width - 1)) >> width
            if (most + (signed << width - 1)) >> width == wraps:
                form[1] -= wraps << width
                if not signed:
                    self._ranges[node] = (least - (wraps << width), most - (wraps << width))
                return _Sum(form, exact=True, signed=signed)
        return _Sum(form, exact=False, signed=False)

    def _value(self, node: Node) -> Form:
        form = form_of([(self._live_bits(node), 1)])
        if node in self._sums and self._sums[node].signed:
            form[node.output[-1]] *= -1
        return form

    def range_of(self, signal: Signal) -> Range:
        """Return bounds on an unsigned signal."""
        return self._range(form_of([(signal, 1)]))

    def _range(self, form: Form) -> Range:
        weights: dict[Node, dict[int, int]] = defaultdict(dict)
        for atom, coefficient in form.items():
            if isinstance(atom, tuple) and coefficient:
                weights[atom[0]][atom[1]] = coefficient
        least = most = form.get(1, 0)
        for node, bits in weights.items():
            spans = []
            if node in self._ranges:
                # The bits from some place up to the top, as one number.
                top = lowest = len(self._live_bits(node)) - 1
                while lowest in bits and 2 * bits.get(lowest - 1, 0) == bits[lowest]:
                    lowest -= 1
                if top in bits:
                    weight, *_ = [bits.pop(index) for index in range(lowest, top + 1)]
                    spans.append([weight * (end >> lowest) for end in self._ranges[node]])
            spans += [[0, weight] for weight in bits.values()]
            least, most = least + sum(map(min, spans)), most + sum(map(max, spans))
        return least, most

    def require_equal(self, left: Form, right: Form, modulus: int | None, claim: str) -> None:
        """Replace each node with what it computes, the last first. No difference may remain."""
        form: Form = defaultdict(int, left)
        add_to(form, right, -1)
        overflowing = 0
        for node in reversed(self.nodes):
            if node.kind in _GATES:
                for bit in filter(form.__contains__, node.output):
                    add_to(form, _through_gates(bit), form.pop(bit))
            weight = form.get(node.output[0], 0)
            if not weight or node.kind not in ("sum", "mul"):
                continue
            exact = self._sums[node].exact if node.kind == "sum" else node in self._ranges
            if exact or (modulus and (weight << node.width) % modulus == 0):
                value = self._sums[node].form if node.kind == "sum" else product_of(*node.inputs)
                add_to(form, value, weight)
                add_to(form, self._value(node), -weight)
            else:
                overflowing += 1
        if any(c % modulus if modulus else c for c in form.values()):
            cause = "a sum can leave its range" if overflowing else "a bit is lost or misplaced"
            raise ProofError(f"{claim}: {cause}")

    def unknown(self, name: str, width: int, limit: int | None = None) -> Signal:
        """Return a number that may be anything below `limit`."""
        bits = width if limit is None else (limit - 1).bit_length()
        return resize(self.node("input", bits, name=name).output, width) if bits else (0,) * width
