"""Read the text of LLVM IR, as far as the lowering needs it."""

import re
from dataclasses import dataclass, field

from flow.support.errors import BuildError

# Attributes that only promise something about a value, and so change no hardware.
_PROMISES = re.compile(
    r"\b(?:tail|volatile|nuw|nsw|nusw|nneg|exact|disjoint|samesign|inbounds|noundef|nonnull)\b "
    r"|\b(?:range|dereferenceable|captures)\([^)]*\) |(?:, )?\balign \d+ ?|, ![\w.]+ !\d+| #\d+$"
)
_OPENING, _CLOSING = "([{<", ")]}>"


class LoweringError(BuildError):
    """The kernel uses something that the lowering does not know."""


@dataclass(frozen=True)
class Instruction:
    """`result = opcode operands`, with the operands split at their outermost commas."""

    result: str
    opcode: str
    operands: list[str]
    text: str

    def refuse(self, reason: str) -> LoweringError:
        return LoweringError(f"Cannot lower `{self.text[:200]}`: {reason}.")


@dataclass(frozen=True)
class Global:
    """A static variable or a constant."""

    type: str
    initializer: str
    constant: bool
    description: str  # its node in the debug information


@dataclass
class Module:
    """One function, whose first block is its entry, and what it refers to."""

    types: dict[str, str] = field(default_factory=dict)
    globals: dict[str, Global] = field(default_factory=dict)
    metadata: dict[str, str] = field(default_factory=dict)
    parameters: list[str] = field(default_factory=list)
    blocks: dict[str, list[Instruction]] = field(default_factory=dict)

    def size(self, type_: str) -> int:
        """Return the bytes from one such value to the next in an array, on x86-64."""
        return self._layout(type_)[0]

    def member(self, type_: str, index: int) -> tuple[int, str]:
        """Return the offset and the type of a struct's member."""
        return self._layout(type_)[2][index]

    def element(self, type_: str) -> str | None:
        """Return the type of an array's elements, or None for any other type."""
        array = re.fullmatch(r"\[\d+ x (.*)\]", self.types.get(type_, type_))
        return array[1] if array else None

    def _layout(self, type_: str) -> tuple[int, int, list[tuple[int, str]]]:
        type_ = self.types.get(type_, type_)
        if re.fullmatch(r"i\d+", type_):
            size = -(-int(type_[1:]) // 8)
            alignment = min(16, 1 << (size - 1).bit_length())
            return size + -size % alignment, alignment, []
        if element := self.element(type_):
            size, alignment, _ = self._layout(element)
            return int(type_[1:].split()[0]) * size, alignment, []
        if not type_.startswith(("{", "<{")):
            raise LoweringError(f"Cannot lower the type `{type_}`: only integers are supported.")
        end, alignment, members = 0, 1, []
        for member in split(type_.strip("<>")[1:-1]):
            size, own, _ = self._layout(member)
            own = 1 if type_.startswith("<") else own
            end, alignment = end + -end % own, max(alignment, own)
            members.append((end, member))
            end += size
        return end + -end % alignment, alignment, members

    def contents(self, type_: str, value: str) -> bytes:
        """Return the bytes of a constant."""
        size = self.size(type_)
        if value in ("zeroinitializer", "undef", "poison"):
            return bytes(size)
        if value.startswith('c"'):
            escaped = re.findall(r"\\([0-9A-F]{2})|\\?(.)", value[2:-1])
            return bytes(int(code, 16) if code else ord(plain) for code, plain in escaped)
        if not value.startswith(tuple(_OPENING)):
            return (integer(value) % (1 << int(type_[1:]))).to_bytes(size, "little")
        data = bytearray()
        for index, item in enumerate(split(value.strip("<>")[1:-1])):
            if not self.element(type_):
                data += bytes(self.member(type_, index)[0] - len(data))
            data += self.contents(*typed(item))
        return bytes(data.ljust(size, b"\0"))


def integer(text: str) -> int:
    """Return an integer literal's value. Any value will do for an undefined one."""
    return {"true": 1, "false": 0, "undef": 0, "poison": 0}[text] if text.isalpha() else int(text)


def split(text: str, separator: str = ",") -> list[str]:
    """Split at the separators that stand outside all brackets and quotes."""
    parts, depth, start = [], 0, 0
    for match in re.finditer(rf'"[^"]*"|[][(){{}}<>]|{separator}', text):
        depth += (match[0] in _OPENING) - (match[0] in _CLOSING)
        if match[0] == separator and depth == 0:
            parts.append(text[start : match.start()].strip())
            start = match.end()
    return [part for part in (*parts, text[start:].strip()) if part]


def typed(operand: str) -> tuple[str, str]:
    """Split an operand into its type and its value."""
    type_ = split(operand, " ")[0]
    return type_, operand[len(type_) :].strip()


def parse(text: str) -> Module:
    """Return the module, which must define exactly one function."""
    module = Module()
    # A switch is the one instruction that spans lines.
    text = re.sub(r"\[\n(.*?)\n  \]", lambda m: "," + m[1].replace("\n", ","), text, flags=re.S)
    block: list[Instruction] | None = None
    for raw in text.splitlines():
        if match := re.match(r"(!\d+) = (.*)", raw):
            module.metadata[match[1]] = match[2]
        if raw.startswith(("!", "    #dbg")):
            continue
        line = _PROMISES.sub("", raw.strip())
        if match := re.match(r"(%.*) = type (.*)", line):
            module.types[match[1]] = match[2]
        elif match := re.match(r"(@\S+) = [a-z_ ]*?\b(global|constant) (.*)", line):
            type_, initializer = typed(split(match[3])[0])
            description = raw.rpartition("!dbg ")[2] if "!dbg " in raw else ""
            module.globals[match[1]] = Global(
                type_, initializer, match[2] == "constant", description
            )
        elif line.startswith("define "):
            if module.blocks:
                raise LoweringError(f"Cannot lower `{line}`: everything must inline into the top.")
            module.parameters = re.findall(r"%[\w.]+", line)
            block = []
        elif line == "}":
            block = None
        elif block is not None and (match := re.match(r"([\w.$-]+):", line)):
            block = module.blocks[f"%{match[1]}"] = []
        elif block is not None and (match := re.fullmatch(r"(?:(%\S+) = )?(\w+) ?(.*)", line)):
            block.append(Instruction(match[1] or "", match[2], split(match[3]), line))
    return module
