"""Random programs, as data that runs both on a program's values and on Python's integers.

`choose(count)` gives a number below a count, and `draw(limit)` an operand, so that Hypothesis and
the soak can each bring their own.
"""

import operator

import pynq_ecc
from pynq_ecc import InvalidInput

ARGUMENTS = 3
_COMPARISONS = (operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge)
_JOINS = (operator.and_, operator.or_, operator.xor)
_PLAIN = ("add", "subtract", "multiply", "negate", "constant", "select", "join", "swap")
_OUTERMOST = ("power", "divide", "loop", "scan")


class Integers:
    """What each statement means. `OnCore` says the same with a program's values."""

    def __init__(self, p):
        self.p = p

    def reduce(self, value):
        return int(value) % self.p

    def select(self, condition, a, b):
        return a if condition else b

    def power(self, base, exponent):
        return pow(base, exponent, self.p)

    def bits(self, value, count):
        return [value >> i & 1 for i in reversed(range(count))]


class OnCore:
    def reduce(self, value):
        return value

    def select(self, condition, a, b):
        return condition.select(a, b)

    def power(self, base, exponent):
        return base**exponent if exponent else base * 0 + base**0

    def bits(self, value, count):
        return value.bits(count)


def statements(choose, draw, curve, variables, depth=0):
    """Each is its kind, four variables, and what else it needs."""
    drawn = []
    for _ in range(1 + choose(5 if depth else 16)):
        kinds = _PLAIN if depth else _PLAIN + _OUTERMOST
        kind, extra = kinds[choose(len(kinds))], None
        if kind == "constant":
            extra = (choose(20) - 10, draw(curve.p), -draw(1 << 400))[choose(3)] if not depth else 7
        elif kind in ("select", "join"):
            extra = (_COMPARISONS[choose(6)], _JOINS[choose(3)])
        elif kind == "power":
            extra = (choose(40), -choose(4), draw(1 << 400), 1 << choose(300))[choose(4)]
        elif kind in ("loop", "scan"):
            rounds = (1 + choose(3), 8 + choose(curve.bits - 7))[choose(2)]
            extra = (rounds, statements(choose, draw, curve, variables, depth + 1))
        drawn.append((kind, [choose(variables) for _ in range(4)], extra))
    return drawn


def execute(drawn, values, on):
    """Change `values` in place."""
    for kind, (target, *sources), extra in drawn:
        a, b, c = (values[source] for source in sources)
        if kind in ("loop", "scan"):
            for bit in on.bits(a, extra[0]) if kind == "scan" else range(extra[0]):
                before = values[target]
                execute(extra[1], values, on)
                if kind == "scan":
                    values[target] = on.select(bit, values[target], before)
        elif kind == "swap":
            values[target], values[sources[0]] = a, values[target]
        else:
            values[target] = on.reduce(_result(kind, a, b, c, extra, on))


def _result(kind, a, b, c, extra, on):
    match kind:
        case "add" | "subtract" | "multiply":
            return getattr(operator, kind[:3])(a, b)
        case "negate":
            return -a
        case "constant":
            return extra - a * extra
        case "select":
            return on.select(extra[0](a, b), c, a)
        case "join":
            return extra[1](extra[0](a, b), b < c) + a
        case "power":
            return on.power(a, extra)
    return a * on.power(b, -1)


def check_random_program(ecc, choose, draw, curve):
    """Return whether the program ran. One that is refused must be refused for its size."""
    variables = ARGUMENTS + choose(6)
    drawn = statements(choose, draw, curve, variables)

    def results(on, *arguments):
        values = [on.reduce(arguments[i % ARGUMENTS] + i // ARGUMENTS) for i in range(variables)]
        execute(drawn, values, on)
        return tuple(values)

    program = pynq_ecc.program(lambda x, y, z: results(OnCore(), x, y, z))
    try:
        cycles = program.cycles(curve.name)
    except InvalidInput as error:
        assert "split the program" in str(error) or "split it" in str(error), drawn
        return False
    arguments = [draw(curve.p) for _ in range(ARGUMENTS)]
    try:
        expected = results(Integers(curve.p), *arguments)
    except ValueError:  # a division by zero, which the compiler drops if no result needs it
        try:
            ecc.run(program, *arguments, curve=curve.name)
        except InvalidInput as error:
            assert "divided by zero" in str(error)
        return False
    assert ecc.run(program, *arguments, curve=curve.name) == expected, (drawn, arguments)
    assert ecc.last_cycles == cycles
    return True
