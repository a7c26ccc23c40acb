"""Give each variable a register, and make each block put its results there."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from .._spec.isa import REGISTERS
from .language import Bank, Block, Operation, Run, State, Value, add, low
from .plans import check_plans, loops
from .slips import ProgramError as ProgramError


@dataclass(frozen=True)
class Register:
    """A place for a value."""

    bank: Bank
    index: int


@dataclass(frozen=True)
class Variables:
    """The variables' registers, and those that each block's own values must leave alone."""

    registers: Mapping[str, Register]
    reserved: Mapping[Block, frozenset[Register]]


def allocate_variables(plans: Sequence[Sequence[Run]]) -> Variables:
    """Share registers between variables that no command needs at the same time."""
    check_plans(plans)
    clashes: dict[str, set[str]] = defaultdict(set)
    alive_in: dict[Block, set[str]] = defaultdict(set)
    writes: dict[str, Counter[Bank]] = defaultdict(Counter)
    for plan in plans:
        needed: set[str] = set()
        # Twice round a loop of several blocks, so that what its first one reads outlasts its last.
        for run in reversed([run for loop in loops(plan) for run in loop * min(2, len(loop))]):
            block = run.block
            alive = needed | block.reads | set(block.assigned)
            alive_in[block] |= alive
            for name in alive:
                clashes[name] |= alive - {name}
            for name, value in block.assigned.items():
                writes[name][_bank_of(value) or Bank.SUMS] += run.times
            needed = needed - set(block.assigned) | block.reads
        if needed:
            raise ProgramError(f"{', '.join(sorted(needed))}: read before any formula sets it")

    registers: dict[str, Register] = {}
    for name in sorted(clashes, key=lambda name: (-len(clashes[name]), name)):
        bank = max((Bank.SUMS, Bank.PRODUCTS), key=writes[name].__getitem__)
        taken = {registers[other] for other in clashes[name] if other in registers}
        free = [i for i in range(REGISTERS) if Register(bank, i) not in taken]
        if not free:
            raise ProgramError(f"no register is left for the variable {name}")
        registers[name] = Register(bank, free[0])
    reserved = {b: frozenset(registers[name] for name in names) for b, names in alive_in.items()}
    return Variables(registers, reserved)


def _bank_of(value: Value) -> Bank | None:
    return value.source.bank if isinstance(value.source, Operation) else None


def with_copies(block: Block, registers: Mapping[str, Register]) -> Block:
    """Return the block with a copy wherever a result cannot go straight to its variable."""
    s = State()
    s.operations.extend(block.operations)

    def copy(value: Value, bank: Bank) -> Value:
        value = Value(s, value.source)
        return add(value, s.constant(0)) if bank is Bank.SUMS else low(value, s.constant(1))

    def comes_too_early(name: str, source: Operation) -> bool:
        later = s.operations[s.operations.index(source) + 1 :]
        return any(value.source == name for op in later for value in op.operands.values())

    # A variable that is both passed on and overwritten is saved first.
    values = {
        name: copy(value, Bank.SUMS) if value.source in block.assigned else value
        for name, value in block.assigned.items()
    }
    assigned: dict[str, Value] = {}
    for name, value in values.items():
        source, bank = value.source, registers[name].bank
        direct = (
            isinstance(source, Operation)
            and source.bank is bank
            and all(source is not other.source for other in assigned.values())
            and not comes_too_early(name, source)
        )
        assigned[name] = value if direct else copy(value, bank)
    return replace(block, operations=tuple(s.operations), assigned=assigned)
