"""Random expressions and assignments, on operands of many widths and of both signs."""

import random
from dataclasses import dataclass

WIDTHS = (1, 2, 7, 8, 12, 31, 32, 33, 63, 64, 65, 128, 130)
VALUES = {f"{sign}{width}": width for sign in "us" for width in WIDTHS}
C_TYPES = ("bool", "int8_t", "uint8_t", "int16_t", "int", "unsigned", "int64_t", "uint64_t")
LITERALS = ("0", "1", "-1", "5u", "-77", "4096", "0x80000000u", "1ull << 63", "'a'", "true")
ENUMERATORS = ("kFive", "kMinusThree")
COMPARISONS = ("==", "!=", "<", ">", "<=", ">=")
CONVERSIONS = ("to_int", "to_uint", "to_long", "to_ulong", "to_int64", "to_uint64", "length")
QUERIES = ("to_bool", *(f"{kind}_reduce" for kind in ("and", "or", "xor", "nor", "xnor")))
MOST_BITS = 600


@dataclass(frozen=True)
class Term:
    text: str
    bits: int  # at most
    is_value: bool = False  # certainly an ap_int or an ap_uint, so no count of a shift is undefined


def declared_type(name):
    return f"ap_{'uint' if name[0] == 'u' else 'int'}<{VALUES[name]}>"


def source(cases):
    """Return a program that runs each case on every set of operands of its input."""
    members = [f"{declared_type(name)} {name}, odd_{name};" for name in VALUES]
    members += [f"{kind} c_{kind}, odd_{kind};" for kind in C_TYPES]
    reads = [f"all.{name} = read_operand();" for name in VALUES]
    reads += [f"all.c_{kind} = read_operand().to_uint64();" for kind in C_TYPES]
    reads += [f"all.odd_{name} = all.{name} | 1;" for name in VALUES]
    reads += [f"all.odd_{kind} = all.c_{kind} | 1;" for kind in C_TYPES]
    lines = [
        '#include "ap_int_bench.hpp"',
        f"struct Operands {{ {' '.join(members)} }};",
        "template <class Type> const Type& constant(const Type& value) { return value; }",
        'int main() { for (Operands all; scanf(" #") != EOF;) {',
        *reads,
        *(f"CASE(({expression}), ({shown}))" for expression, shown in cases),
        "} }",
    ]
    return "\n".join(lines)


def operands(seed, count):
    """Return the program's input. Most values are near zero or a power of two, and many equal."""
    draw = random.Random(seed)
    text = ""
    for _ in range(count):
        shared = draw.choice((-1, -2, 1, 1 << 31, draw.getrandbits(192)))
        text += "#"
        for width in (*VALUES.values(), *[64] * len(C_TYPES)):
            edge = (1 << draw.choice((width - 1, draw.randrange(width)))) - draw.randrange(2)
            value = draw.choice((shared, edge, draw.randint(-3, 9), draw.getrandbits(192)))
            text += "".join(f" {value >> low & (1 << 64) - 1:x}" for low in (0, 64, 128))
        text += "\n"
    return text


def shown(expression):
    """Return the case that shows an expression's value."""
    return expression, f"show(({expression}))"


def effect(statement, *variables):
    """Return the case that shows what a statement leaves in its variables."""
    return statement, ", ".join([f"void(({statement}))", *(f"show({name})" for name in variables)])


class Generator(random.Random):
    def variable(self):
        name = self.choice(list(VALUES))
        return Term(f"v.{name}", VALUES[name], is_value=True)

    def range_of(self, whole):
        low, high = sorted(self.randrange(whole.bits) for _ in range(2))
        bounds = f"({low}, {high})" if self.random() < 0.15 else f"({high}, {low})"
        return Term(whole.text + self.choice(("", ".range")) + bounds, whole.bits)

    def bit_of(self, whole):
        return Term(f"{whole.text}[{self.randrange(whole.bits)}]", 64)

    def leaf(self):
        whole = self.variable()
        if self.random() < 0.3:
            whole = Term(f"constant({whole.text})", whole.bits, is_value=True)
        native = Term(f"v.c_{self.choice(C_TYPES)}", 64)
        literal = Term(f"({self.choice(LITERALS + ENUMERATORS)})", 64)
        leaves = (whole, native, literal, self.range_of(whole), self.bit_of(whole))
        return self.choices(leaves, (9, 2, 2, 3, 1))[0]

    def divisor(self):
        """Never zero. Nor C's own -1, by which a division can trap."""
        odd = self.choice([*VALUES, "uint8_t", "unsigned", "uint64_t"])
        return self.choice((f"v.odd_{odd}", f"v.odd_{odd}", "3", "-7", "16u"))

    def count(self, of_a_value):
        if not of_a_value:
            return self.choice(("3", "v.u2", "v.u12(2, 0)", "v.u8[1]"))
        fixed = str(self.choice((*WIDTHS, 0, -1, -9, 200)))
        names = ("u2", "u7", "u8", "u33", "u65", "s1", "s2", "s7", "s8", "s33")
        # Odd, since AMD's header recurses for ever on the most negative count.
        names += tuple(f"odd_{kind}" for kind in C_TYPES)
        return self.choice((fixed, f"v.{self.choice(names)}", self.count(False)))

    def term(self, depth):
        """Return an expression. Its casts name types through `v`, so that it need not compile."""
        if depth == 0:
            return self.leaf()
        a, b = self.term(depth - 1), self.term(self.randrange(depth))
        wider, both = max(a.bits, b.bits, 64) + 2, a.is_value and b.is_value
        cast = self.choice(list(VALUES))
        forms = (
            (6, Term(f"({a.text} {self.choice('+-&|^')} {b.text})", wider, both)),
            (2, Term(f"({a.text} * {b.text})", a.bits + b.bits + 64, both)),
            (2, Term(f"({a.text} {self.choice('/%')} {self.divisor()})", wider, a.is_value)),
            (4, Term(f"({a.text} {self.choice(COMPARISONS)} {b.text})", 64)),
            (3, self.shift(a)),
            (2, Term(f"({self.choice('-~+')}{a.text})", wider, a.is_value)),
            (1, Term(f"(!{a.text} || ({a.text} && {b.text}))", 64)),
            (2, Term(f"({a.text}, {b.text})", a.bits + b.bits + 64)),
            (1, Term(f"decltype(v.{cast})({a.text})", VALUES[cast], is_value=True)),
            (1, Term(f"(v.c_bool ? {a.text} : {b.text})", wider)),
            (1, Term(f"decltype(v.c_{self.choice(C_TYPES)})({a.text})", 64)),
            (a.is_value, Term(f"{a.text}.{self.choice(CONVERSIONS + QUERIES)}()", 64)),
            (0.5, Term(f"{self.range_of(self.variable()).text}.{self.choice(CONVERSIONS)}()", 64)),
        )
        weights, terms = zip(*forms, strict=True)
        (chosen,) = self.choices(terms, weights)
        return chosen if chosen.bits <= MOST_BITS else a

    def shift(self, a):
        text = f"({a.text} {self.choice(('<<', '>>'))} {self.count(a.is_value)})"
        return Term(text, max(a.bits, 64), a.is_value)

    def assignment(self):
        target, other, value = self.variable(), self.variable(), self.term(self.randrange(2)).text
        name, step = target.text, self.choice(("++", "--"))
        halves = ", ".join(
            self.choice((whole, self.range_of(whole), self.bit_of(whole))).text
            for whole in (target, other)
        )
        statements = (
            (1, f"{name} = {value}"),
            (4, f"{name} {self.choice('+-*&|^')}= {value}"),
            (1, f"{name} {self.choice('/%')}= {self.divisor()}"),
            (1, f"{name} {self.choice(('<<', '>>'))}= {self.count(True)}"),
            (0.5, self.choice((f"{other.text} = {name}{step}", f"{step}{name}"))),
            (3, f"{self.range_of(target).text} = {value}"),
            (1, f"{self.bit_of(target).text} = {value}"),
            (1, f"({halves}) = {value}"),
        )
        weights, texts = zip(*statements, strict=True)
        return effect(self.choices(texts, weights)[0], name, other.text)

    def case(self):
        if self.random() < 0.3:
            return self.assignment()
        return shown(self.term(self.choice((1, 1, 2, 3))).text)
