"""The text of a register map in SystemRDL 2.0."""

from collections.abc import Iterable, Mapping
from typing import Literal

Access = Literal["r", "w", "rw"]


def _indented(head: str, lines: Iterable[str], tail: str) -> str:
    body = [f"    {line}" for text in lines for line in text.splitlines()]
    return "\n".join([f"{head} {{", *body, f"}}{tail};"])


def _described(meaning: str) -> list[str]:
    return ['desc = "{}";'.format(meaning.replace('"', '\\"'))] * bool(meaning)


def field(name: str, access: Access, low: int = 0, bits: int = 32, more: str = "") -> str:
    """Return a field. `more` holds further properties."""
    hardware = {"r": "w", "w": "r", "rw": "rw"}[access]
    properties = f"sw = {access}; hw = {hardware}; {more}".strip()
    return f"field {{ {properties} }} {name}[{low + bits - 1}:{low}];"


def register(name: str, address: int, meaning: str, fields: Iterable[str], words: int = 1) -> str:
    """Return a register, or an array of them."""
    array = f"[{words}]" * (words > 1)
    return _indented("reg", [*_described(meaning), *fields], f" {name}{array} @ {address:#x}")


def blocks(name: str, address: int, count: int, stride: int, registers: Iterable[str]) -> str:
    """Return an array of like blocks of registers."""
    return _indented("regfile", registers, f" {name}[{count}] @ {address:#x} += {stride:#x}")


def enumeration(name: str, values: Mapping[str, int]) -> str:
    """Return names for a word's values."""
    return _indented(
        f"enum {name}", (f"{key} = 32'h{value:x};" for key, value in values.items()), ""
    )


def address_map(name: str, meaning: str, parts: Iterable[str]) -> str:
    """Return the whole file."""
    text = _indented(f"addrmap {name}", [*_described(meaning), *parts], "")
    return f"// Generated from the layout's definition.\n{text}\n"
