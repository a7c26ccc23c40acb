"""Generate docs/instruction-set.md from the instruction set's definition: `make docs`."""

from enum import IntEnum

from flow.engines.ecc.config import COMPACT, FULL
from flow.support.errors import exit_on_error
from flow.support.markdown import table
from flow.support.paths import ROOT, write_if_changed
from pynq_ecc._spec import isa

PAGE = ROOT / "docs" / "instruction-set.md"

_GLOSSARY = {
    "Formula": "A Python function of the state, in `flow/engines/ecc/formulas/`",
    "Operation": "One thing that a formula asks of a unit, such as a product",
    "Block": "A formula, traced into operations. It is scheduled once, whoever uses it",
    "Run": "A block, so many times over: `ladder_step() * 384`",
    "Plan": "A command's runs, in order",
    "Instruction": "What every unit starts in one clock: a word of the microcode ROM",
    "Segment": "Instructions that are repeated as a whole. A run is one segment or, if its "
    "repetitions overlap, three: the way in, the loop and the way out",
    "Step": "A word of the plan ROM, which makes the sequencer run one segment",
    "Interval": "The clocks from one repetition of a block to the next",
}

_INSTRUCTION_FIELDS = {
    "mul_op": "What the multiplier starts",
    "mul_a": "Its first operand",
    "mul_b": "Its second operand",
    "mul_target": "The register of its bank that takes the result",
    "add_op": "What the adder starts",
    "modulus": "What a sum or difference is reduced by",
    "add_a": "Its first operand, or the low bits of an immediate",
    "add_b": "Its second operand, or the high bits of an immediate",
    "add_target": "The register of its bank that takes the result",
    "flag": "The flag that it reads or writes",
    "ladder_op": "What the ladder unit does",
    "port_op": "What the buffer port does",
    "address": "The word of the buffer",
    "parity": "Makes the number of set bits even",
}

_STEP_FIELDS = {
    "first": "The segment's first instruction",
    "last": "Its last",
    "repeats": "How many more times it runs",
    "signature": "A checksum of every address that the command has fetched before this step",
}

_MEANINGS: dict[type[IntEnum], dict[str, str]] = {
    isa.Mul: {
        "IDLE": "Nothing",
        "MODULAR": "a·b mod p, for factors of the curve's size",
        "LOW": "a·b mod 2^384",
        "HIGH": "a·b / 2^384, rounded down",
    },
    isa.Add: {
        "IDLE": "Nothing",
        "LESS": "Sets the flag to a < b",
        "EQUAL": "Sets the flag to a = b",
        "REQUIRE": "Refuses the command if the flag is clear. `add_target` is the reason's bit",
        "FORBID": "The same, if it is set",
        "ADD": "a + b, less the modulus if it is that much",
        "SUBTRACT": "a - b, plus the modulus if it is negative",
        "HALVE": "a / 2 mod p",
        "SELECT": "a if the flag is set, else b",
        "SCALAR": "The ladder unit's ring. Refuses unless it has moved the immediate's times",
        "CONSTANT": "The curve's constant in the immediate's row",
        "TABLE": "The generator's table at the ladder unit's digit: x, or y for an immediate of 1",
        "INPUT": "The last 12 words that the buffer port has read",
    },
    isa.Modulus: {"NONE": "2^384", "FIELD": "The curve's p", "ORDER": "The curve's n"},
    isa.Flag: {
        "BIT": "The scalar's bit that came round last",
        "SWAP": "Whether it differs from the one before",
    },
    isa.Ladder: {
        "IDLE": "Nothing",
        "LOAD": "Takes the adder's a into its ring",
        "NEXT_BIT": "Brings the top bit round to the bottom",
        "NEXT_DIGIT": f"The same for {isa.DIGIT_BITS} bits",
    },
    isa.Port: {
        "IDLE": "Nothing",
        "READ": "Reads a word",
        "TAKE": "Takes the adder's a, to write it",
        "ZERO": "Writes 0",
        "WRITE_NUMBER": "Writes the next word of what it took",
        "WRITE_RESULT": "The same, but 0 if the command is refused",
        "ECHO": "Writes the last word read",
        "WRITE_COMMAND": "Writes the command",
        "WRITE_CYCLES": "Writes the cycle count",
        "WRITE_STATUS": "Writes the status, and ends the command",
    },
}


def _fields(form: isa.Format, meanings: dict[str, str]) -> str:
    rows = ((form.shifts[n], width, f"`{n}`", meanings[n]) for n, width in form.widths.items())
    return table(("Lowest bit", "Bits", "Field", "Meaning"), rows)


def _codes(group: type[IntEnum]) -> str:
    rows = ((each.value, f"`{each.name}`", _MEANINGS[group][each.name]) for each in group)
    return table(("Code", "Name", "Meaning"), rows)


def render() -> str:
    """Return the page's text."""
    full, compact = (config.passes for config in (FULL, COMPACT))
    return f"""\
# The instruction set

`make docs` generates this page from [`isa.py`](../pynq_driver/pynq_ecc/_spec/isa.py). The instructions are private to a
build, and may change with any release. A driver needs only [the register window](layout.md).

## Glossary

{table(("Word", "Meaning"), _GLOSSARY.items())}

## An instruction

{_fields(isa.INSTRUCTION, _INSTRUCTION_FIELDS)}

An operand below {isa.REGISTERS} is a register of the adder's bank, and any other one of the multiplier's.

### `mul_op`

{_codes(isa.Mul)}

### `add_op`

{_codes(isa.Add)}

### `modulus`

{_codes(isa.Modulus)}

### `flag`

{_codes(isa.Flag)}

Comparisons write the others, up to {isa.FLAGS - 1}.

### `ladder_op`

{_codes(isa.Ladder)}

### `port_op`

{_codes(isa.Port)}

## Timing rules

Nothing stalls, so a program must keep these. [`hazards.py`](../pynq_driver/pynq_ecc/_compiler/hazards.py) checks that it does.

- The multiplier takes a product every {full} clocks (compact: {compact}), whose result can be used {isa.multiply_latency(full)} clocks later (compact: {isa.multiply_latency(compact)}).
- The adder takes an operation in every clock, whose result can be used {isa.ADD_LATENCY} clocks later.
- Each unit forwards its latest result. Any other must have been in its bank for {isa.STORE_DISTANCE} clocks.

## A step

There is no branch. A command looks up its first step, and the others follow it.

{_fields(isa.STEP, _STEP_FIELDS)}
"""  # noqa: E501


if __name__ == "__main__":
    with exit_on_error():
        write_if_changed(PAGE, render())
