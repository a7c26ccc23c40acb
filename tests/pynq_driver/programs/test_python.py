"""Whatever Python allows in a program means what it does on integers, or is refused at its line.

None of this needs a core, so it also runs on each version of Python, whose bytecode differs.
"""

import enum
import re
import subprocess
import sys
import traceback
from dataclasses import dataclass, field
from pathlib import Path

import gmpy2
import numpy as np
import pytest

import pynq_ecc
from pynq_ecc import InvalidInput, Point, program
from pynq_ecc._spec.curves import P384


class Mode(enum.Enum):
    FAST = 1


@dataclass
class Options:
    fast: bool = True
    extras: list = field(default_factory=list)


def stranger():
    values = []
    program(lambda x: values.append(x) or x).cycles()
    return values[0]


low_bit = program(lambda k: next(k.bits(1)))


def defined(*lines):
    """Return a program whose second line is the first of these."""
    names = {**globals(), "gmpy2": gmpy2, "np": np, "Point": Point}
    body = "".join(f"    {line}\n" for line in (*lines, "return x"))
    exec(compile(f"def mine(x, y):\n{body}", "cell.py", "exec"), names)
    return program(names["mine"])


REFUSALS = {
    "would branch": ["x if x == y else y", "x and y", "max(x, y)", "x in [y]", "0 < x < y"],
    "integer exponent": ["x**y", "x**0.5"],
    "an exponent must be": ["2**x"],
    "no modulus": ["pow(x, 2, 7)", "pow(x, -1, P384.p)"],
    "divides by zero": ["x / 0", "x / P384.p"],
    "no `//`": ["x // 2"],
    "no `%`": ["x % 7"],
    "no shifts": ["x >> 1", "1 << x"],
    "are for conditions": ["x ^ 2", "x == 1 & y", "~x"],
    "combine two conditions": ["(x < y) & 1"],
    "Python number": [
        "int(x)",
        "range(x)",
        "[1, 2][x < y]",
        "x.bit_length()",
        "hasattr(x, 'real')",
    ],
    "no digits": ["len(str(x))", "f'{x:b}'", "repr([x < y])", "print(1); '%s' % x"],
    "key or a member": ["{x}"],
    "or an integer, not": ["x * 1.5", "x + None", "(x < y).select((x, y), x)", "x < 1.5"],
    "or an integer, not ndarray": ["np.array([1, 2]) * x"],
    "as many values": ["(x < y).select((x, y), (x,))"],
    r"numbers in 0\.\.p-1": ["x < -1", "x >= P384.p", "(x < y).select(-1, 1) < x"],
    "1 to 384 bits": ["x.bits(385)", "x.bits(0)"],
    r"scanned must be in 0\.\.2\^384-1": [
        f"program(lambda k: k.bits())({k})" for k in (-1, 2**384)
    ],
    "whose bits it has lost": [
        "(x < y).select(P384.p, 1).bits()",
        "program(lambda k, j: (k * j + 1).bits())(P384.p, 1)",
    ],
    "another program": ["x * stranger()"],
    "cannot look at a value": [
        "z = (x < y) is True",
        "bit = x < y; z = 1 if bit is not False else 0",
        "z = [1 for bit in [True, *x.bits(2)] if bit is True]",
        "bit, yes = x < y, True; z = yes is bit",
        "z = x is y",
        "z = Point(x < y, 1); z = z.x is True",
        "bit, no = x < y, False; z = (bit if not no else no) is True",
        "z = type(x) is int",
        "z = type(x + 1) == int",
        "z = (lambda bit: bit is True)(x < y)",
    ],
    "used up these bits": [
        "bits = x.bits(); list(bits); list(bits)",
        "bits = x.bits(2); a, b = enumerate(bits), enumerate(bits); list(a); list(b)",
    ],
}
CASES = [(line, cause) for cause, lines in REFUSALS.items() for line in lines]


@pytest.mark.parametrize(("line", "cause"), CASES)
def test_it_is_refused_at_its_line(line, cause):
    with pytest.raises(InvalidInput, match=f"mine cannot be compiled: cell.py, line 2.*{cause}"):
        defined(line).cycles()
    with pytest.raises(InvalidInput, match=f"mine cannot be evaluated: cell.py, line 2.*{cause}"):
        defined(line).evaluate(2, 3)


@pytest.mark.parametrize("handler", ["except ValueError", "except Exception", "except", "finally"])
def test_a_refusal_cannot_be_caught(handler):
    for line, cause in CASES:
        with pytest.raises(InvalidInput, match=f"cell.py, line 2.*{cause}"):
            defined(f"try: {line}", f"{handler}: return 0").cycles()


@pytest.mark.parametrize("pattern", ["True", "False", "1", "(True | None)"])
def test_match_is_refused(pattern):
    with pytest.raises(InvalidInput, match=r"cell.py, line 3"):
        defined("match x == 5:", f"    case {pattern}: return y").cycles()


@pytest.mark.parametrize("line", ["gmpy2.invert(x, 7)", "gmpy2.legendre(x, 7)"])
def test_a_librarys_type_error_cannot_be_caught(line):
    with pytest.raises(InvalidInput, match=r"line 2, in mine: a TypeError here was caught"):
        defined(f"try: return {line}", "except Exception: return 0").cycles()


def test_an_endless_loop_is_refused():
    with pytest.raises(InvalidInput, match=r"line 3.*100,000 operations"):
        defined("while True:", "    try: x = x * x", "    except Exception: pass").cycles()


AS_ON_INTEGERS = [
    ["return x if x is not None else y"],
    ["yes = True", "return y if yes is True else x"],
    ["mode = Mode.FAST", "return y if mode is Mode.FAST and [mode][0] is Mode.FAST else x"],
    ["return y if Options().fast and Options() == Options() else x"],
    ["options = Options()", "return y if options.fast is True and type(options) else x"],
    ["return y if isinstance(x, int) and isinstance(x < y, bool) else x"],
    ["return y if isinstance(x, type) or hasattr(x, '__iter__') else x"],
    ["match x:", "    case [a]: return 0", "    case int(n): return n + y"],
    ["try: raise ValueError", "except ValueError: return y"],
    ["return np.dot(np.array([x, y], dtype=object), np.array([y, x], dtype=object))"],
    ["import copy", "return copy.deepcopy([x + y, copy.copy(x < y)])"],
    ["return [x, (y, [x * y]), Point(y, x), []]"],
]


@pytest.mark.parametrize("lines", AS_ON_INTEGERS, ids="; ".join)
def test_it_means_what_it_means_on_integers(lines):
    mine = defined(*lines)
    assert mine.evaluate(2, 3) == mine.__wrapped__(2, 3)
    assert mine.cycles() > 0


def test_bits_are_an_iterator():
    mine = defined("bits = x.bits(5)", "return next(bits), [a + 2 * b for a, b in zip(bits, bits)]")
    assert mine.evaluate(0b1_01_11, 0) == (1, [2, 3])


def test_evaluate_prints_the_values_and_the_prints_may_stay(capsys):
    mine = defined("print(x * y, f'{x - y:x}',", "      [x < y])")
    mine.evaluate(2, 3, modulus=257), mine.cycles()
    shown, symbolic = capsys.readouterr().out.splitlines()
    assert shown == "6 100 [True]" and "<a condition>" in symbolic


def test_a_debugger_keeps_its_hold():
    seen, before = [], sys.gettrace()

    def debugger(frame, event, argument):
        seen.append(frame.f_code.co_name)

    sys.settrace(debugger)
    try:
        defined("pass").evaluate(2, 3)
        assert sys.gettrace() is debugger and "mine" in seen
    finally:
        sys.settrace(before)


@pytest.mark.parametrize(
    ("line", "error", "files"),
    [
        ("x % 7", InvalidInput, ["cell.py"]),
        ("low_bit(x)[0]", TypeError, ["cell.py"]),
        ("program(lambda k: kk)(x)", NameError, ["cell.py", "cell.py"]),
        ("return 'x'", InvalidInput, []),
        ("for i in range(150): x = x * x * x + i", InvalidInput, []),
    ],
)
def test_a_traceback_has_the_users_lines_and_one_of_ours(line, error, files):
    with pytest.raises(error) as caught:
        defined(line).cycles()
    frames = traceback.extract_tb(caught.value.__traceback__)
    assert [Path(frame.filename).name for frame in frames[2:]] == files
    assert "During handling" not in "".join(traceback.format_exception(caught.value))


def test_a_script_that_errs_prints_a_few_lines(tmp_path):
    (tmp_path / "mine.py").write_text(
        "import pynq_ecc\n@pynq_ecc.program\ndef f(x):\n    return x % 7\nf.cycles()\n"
    )
    package = Path(pynq_ecc.__file__).parent.parent
    command = [sys.executable, tmp_path / "mine.py"]
    done = subprocess.run(command, env={"PYTHONPATH": package}, capture_output=True, text=True)
    assert len(done.stderr.splitlines()) <= 11 and "    return x % 7" in done.stderr
    assert "f cannot be compiled: mine.py, line 4, in f: there is no `%`" in done.stderr


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda f: f.evaluate(1, 2, modulus=10), "modulus must be odd"),
        (lambda f: f.evaluate(1, 2, modulus=1), "in 3..2^384-1"),
        (lambda f: f.evaluate(1, 2, modulus=2**384 + 1), "in 3..2^384-1"),
        (lambda f: f.evaluate(1, 2, modulus=7.0), "modulus must be an integer, not float"),
        (lambda f: f.evaluate(1, 2, modulus=7, curve="P-256"), "not both"),
        (lambda f: f.evaluate(1, modulus=7), "takes 2 arguments, not 1"),
        (lambda f: f.evaluate(1, [True]), "y[0] must be an integer, not bool"),
        (lambda f: f.evaluate(-1, 2), "x is out of range"),
        (lambda f: f.evaluate(P384.p, 2), "line 2, in mine: an argument is out of range"),
        (lambda f: f.evaluate(1, 0), "line 2, in mine: it divided by zero"),
        (lambda f: f.evaluate(1, 6, modulus=15), "line 2, in mine: it divided by a value that"),
        (lambda f: f.evaluate(1, 2, modulus=15), "line 3, in mine: this divides by an integer"),
    ],
)
def test_evaluate_names_a_bad_call(call, cause):
    with pytest.raises(InvalidInput, match=re.escape(cause)):
        call(defined("x = x / y", "x = x / 5"))


def test_evaluate_takes_a_composite_modulus():
    mine = program(lambda x, y: (x / y, x**-3, x**224, x / 7))
    assert mine.evaluate(2, 4, modulus=225) == (113, pow(2, -3, 225), pow(2, 224, 225), 161)
