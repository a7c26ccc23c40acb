"""The hardware of each LLVM instruction that only computes."""

import re
from collections import Counter

from flow.lowering import ir
from flow.lowering.netlist import Builder, Signal, Term, constant, multiple, resize, value_of


def width_of(type_: str, instruction: ir.Instruction) -> int:
    """Return the bits of an integer type."""
    if not re.fullmatch(r"i\d+", type_):
        raise instruction.refuse(f"`{type_}` is not an integer type")
    return int(type_[1:])


class Values:
    """The signal of each LLVM value so far."""

    def __init__(self, module: ir.Module, builder: Builder) -> None:
        self.builder = builder
        self.signals: dict[str, Signal] = {}
        # A sum that is used once, or only adds a constant, joins the sums that use it.
        self._terms: dict[str, list[Term]] = {}
        operands = (text for block in module.blocks.values() for i in block for text in i.operands)
        self._uses = Counter(re.findall(r"%[\w.]+", " ".join(operands)))

    def get(self, type_: str, text: str, instruction: ir.Instruction) -> Signal:
        """Return a value or a literal."""
        width = width_of(type_, instruction)
        if not text.startswith("%"):
            return constant(ir.integer(text), width)
        if text not in self.signals:
            raise instruction.refuse(f"{text} does not come from within the loop")
        return self.signals[text]

    def operand(self, text: str, instruction: ir.Instruction) -> Signal:
        """Return an operand that carries its own type."""
        return self.get(*ir.typed(text), instruction)

    def compute(self, instruction: ir.Instruction) -> None:
        """Add an instruction's hardware."""
        self.signals[instruction.result] = self._signal(instruction)

    def _signal(self, instruction: ir.Instruction) -> Signal:
        opcode, operands = instruction.opcode, instruction.operands
        if opcode in ("zext", "sext", "trunc"):
            source, target = operands[0].split(" to ")
            width = width_of(target, instruction)
            return resize(self.operand(source, instruction), width, signed=opcode == "sext")
        if opcode == "freeze":
            return self.operand(operands[0], instruction)
        if opcode == "select":
            return self._select(instruction)
        if opcode == "call":
            return self._intrinsic(instruction)
        if opcode == "icmp":
            predicate, type_, first = operands[0].split()
            a, b = (self.get(type_, text, instruction) for text in (first, operands[1]))
            return self._compare(predicate, a, b)
        if opcode not in ("add", "sub", "mul", "and", "or", "xor", "shl", "lshr", "ashr"):
            raise instruction.refuse(f"there is no hardware for `{opcode}`")
        type_, first = ir.typed(operands[0])
        a, b = (self.get(type_, text, instruction) for text in (first, operands[1]))
        if opcode in ("and", "or", "xor"):
            return self.builder.bitwise(opcode, a, b)
        if opcode in ("shl", "lshr", "ashr"):
            return self.builder.shift(opcode, a, b)
        if opcode == "mul":
            if (factor := value_of(b)) is None:
                return self.builder.multiply(a, b)
            terms = multiple(a, factor)
        else:
            second = self._terms.get(operands[1], [(b, False)])
            terms = self._terms.get(first, [(a, False)])
            terms = [*terms, *((signal, sign != (opcode == "sub")) for signal, sign in second)]
        variable = [signal for signal, _ in terms if value_of(signal) is None]
        if self._uses[instruction.result] == 1 or len(variable) == 1:
            self._terms[instruction.result] = terms
        return self.builder.total(terms, len(a))

    def _select(self, instruction: ir.Instruction) -> Signal:
        condition, a, b = (self.operand(text, instruction) for text in instruction.operands)
        first, second = (self._terms.get(ir.typed(text)[1]) for text in instruction.operands[1:])
        # LLVM moves a mask from terms to their sum, which would put two adders in a row.
        if self._uses[instruction.result] == 1:
            if first and value_of(b) == 0:
                masked = [(self.builder.select(condition, term, b), sign) for term, sign in first]
                self._terms[instruction.result] = masked
            elif second and value_of(a) == 0:
                masked = [(self.builder.select(condition, a, term), sign) for term, sign in second]
                self._terms[instruction.result] = masked
        return self.builder.select(condition, a, b)

    def _compare(self, predicate: str, a: Signal, b: Signal) -> Signal:
        if predicate.startswith("s"):
            a, b = (value[:-1] + self.builder.invert(value[-1:]) for value in (a, b))
        if predicate[1:] in ("gt", "le"):
            a, b = b, a
        result = (self.builder.equal if predicate in ("eq", "ne") else self.builder.less)(a, b)
        inverse = predicate == "ne" or predicate[1:] in ("ge", "le")
        return self.builder.invert(result) if inverse else result

    def _intrinsic(self, instruction: ir.Instruction) -> Signal:
        call = re.fullmatch(r"i\d+ @llvm\.(\w+)\.i\d+\((.*)\)", instruction.operands[0])
        if call:
            name = call[1]
            a, *others = (self.operand(text, instruction) for text in ir.split(call[2]))
            if name == "ctpop":
                return self.builder.total([(resize((bit,), len(a)), False) for bit in a], len(a))
            if name in ("bswap", "bitreverse"):
                size = 8 if name == "bswap" else 1
                return tuple(bit for at in range(len(a), 0, -size) for bit in a[at - size : at])
            if name in ("umin", "umax", "smin", "smax"):
                predicate = name[0] + ("lt" if name.endswith("min") else "gt")
                return self.builder.select(self._compare(predicate, a, others[0]), a, others[0])
            if name == "abs":
                return self.builder.select(a[-1:], self.builder.total([(a, True)], len(a)), a)
            if name in ("fshl", "fshr") and (count := value_of(others[1])) is not None:
                lowest = len(a) - count % len(a) if name == "fshl" else count % len(a)
                return (others[0] + a)[lowest : lowest + len(a)]
        raise instruction.refuse("there is no hardware for this call")
