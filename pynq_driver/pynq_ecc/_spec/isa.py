"""The instruction set. The assembler, the hazard check and the kernel's header follow it."""

from collections.abc import Mapping
from enum import IntEnum

REGISTERS = 32  # in each bank
ADD_LATENCY = 2
# Clocks from a store in a bank to the first load that may see it, as declared to Vitis.
STORE_DISTANCE = 2
DIGIT_BITS = 3  # of the scalar, for each addition from the generator's table
NAMED_CONSTANTS = 64  # rows before each curve's table
SIGNATURE_TAPS = 0x1021
# An instruction executes two clocks after its fetch, and one more clock ends the loop.
CYCLES_AFTER_FETCH = 3


def multiply_latency(passes: int) -> int:
    """Return the clocks from a product's issue to that of an instruction that uses it."""
    return passes + 5


class Mul(IntEnum):
    """The multiplier's slot."""

    IDLE = 0
    MODULAR = 1
    LOW = 2
    HIGH = 3


class Add(IntEnum):
    """The adder's slot. From `ADD` on, each writes a register."""

    IDLE = 0
    LESS = 1
    EQUAL = 2
    REQUIRE = 3  # `add_target` is the reason to refuse, if the flag is clear
    FORBID = 4  # ... if it is set
    ADD = 5
    SUBTRACT = 6
    HALVE = 7
    SELECT = 8
    SCALAR = 9  # the ladder unit's ring; the immediate is how many steps it must have made
    CONSTANT = 10
    TABLE = 11  # the immediate is 0 for x and 1 for y
    INPUT = 12  # the number that the buffer port has read


class Modulus(IntEnum):
    """What a sum or difference is reduced by."""

    NONE = 0
    FIELD = 1
    ORDER = 2


class Flag(IntEnum):
    """Conditions that the ladder unit drives. Comparisons write the flags after these."""

    def __bool__(self) -> bool:
        raise TypeError(f"`if` cannot look at Flag.{self.name}: use `select(flag, a, b)`")

    BIT = 0
    SWAP = 1


class Ladder(IntEnum):
    """The ladder unit's slot."""

    IDLE = 0
    LOAD = 1  # from `add_a`
    NEXT_BIT = 2
    NEXT_DIGIT = 3


class Port(IntEnum):
    """The buffer port's slot. From `ZERO` on, each writes a word."""

    IDLE = 0
    READ = 1
    TAKE = 2  # the number to write, from `add_a`
    ZERO = 3
    WRITE_NUMBER = 4
    WRITE_RESULT = 5  # zero instead, if the command is refused
    ECHO = 6  # the last word read
    WRITE_COMMAND = 7
    WRITE_CYCLES = 8
    WRITE_STATUS = 9  # and finish


class Format:
    """Named bit fields of a ROM word, the lowest first."""

    def __init__(self, **widths: int) -> None:
        self.widths = widths
        self.shifts = {name: sum(list(widths.values())[:i]) for i, name in enumerate(widths)}

    def pack(self, fields: Mapping[str, int]) -> int:
        """Return the word with these fields, and zero in the others."""
        for name, value in fields.items():
            if not 0 <= value < 1 << self.widths[name]:
                raise ValueError(f"{value} does not fit the {self.widths[name]} bits of `{name}`")
        return sum(value << self.shifts[name] for name, value in fields.items())

    def unpack(self, word: int) -> dict[str, int]:
        """Return every field of the word."""
        return {n: word >> self.shifts[n] & (1 << width) - 1 for n, width in self.widths.items()}


# An operand is a register of the adder's bank, or REGISTERS more for the multiplier's.
INSTRUCTION = Format(
    mul_op=2,
    mul_a=6,
    mul_b=6,
    mul_target=5,
    add_op=4,
    modulus=2,
    add_a=6,
    add_b=6,
    add_target=5,
    flag=4,
    ladder_op=2,
    port_op=4,
    address=8,
    parity=1,
)
STEP = Format(first=14, last=14, repeats=9, signature=16)
FLAGS = 1 << INSTRUCTION.widths["flag"]


def immediate(value: int) -> dict[str, int]:
    """Return the operand fields that hold an immediate."""
    high, low = divmod(value, 1 << INSTRUCTION.widths["add_a"])
    return {"add_a": low, "add_b": high}


def encode(fields: Mapping[str, int]) -> int:
    """Return an instruction, with even parity."""
    return INSTRUCTION.pack({**fields, "parity": INSTRUCTION.pack(fields).bit_count() & 1})


def sign(signature: int, address: int) -> int:
    """Return the sequencer's signature after it has fetched one more address."""
    carry, shifted = divmod(signature << 1, 1 << STEP.widths["signature"])
    return shifted ^ carry * SIGNATURE_TAPS ^ address
