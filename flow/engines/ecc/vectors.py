"""The calls that the test bench makes: answers from the reference, cycles from the program."""

import hashlib
import json
import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from pynq_ecc import reference
from pynq_ecc._spec import layout
from pynq_ecc._spec.curves import CURVE25519, CURVES, P256, P384, Curve
from pynq_ecc._spec.layout import Operation, Status

HEADER = "test_vectors.hpp"
SHORT_CYCLES = 1000
UNKNOWN_COMMAND = 0xFFFF_FFFF


@dataclass(frozen=True)
class Vector:
    """One call: the fields that the host writes, and those that the core must answer with."""

    name: str
    request: Mapping[str, int]
    response: Mapping[str, int]

    @property
    def cycles(self) -> int:
        return self.response["cycles"]

    @property
    def is_short(self) -> bool:
        return self.cycles <= SHORT_CYCLES


def section_bytes(section: Sequence[layout.Field], values: Mapping[str, int]) -> bytes:
    """Return a section of the buffer, with zero in the fields that `values` does not name."""
    return b"".join(values.get(each.name, 0).to_bytes(4 * each.words, "little") for each in section)


@dataclass(frozen=True)
class _Case:
    name: str
    command: int
    inputs: dict[str, int]
    result: tuple[int, int] = (0, 0)
    status: Status = Status.OK
    checksum_error: int = 0


def _pair(point: tuple[int, int] | None) -> tuple[int, int]:
    return point or (0, 0)


def _valid_case(operation: Operation, curve: Curve, hardened: bool = False) -> _Case:
    """Return a call with seeded random operands, and the reference's answer."""
    name = f"{operation.name} on {curve.name}{', hardened' if hardened else ''}"
    draw = random.Random(name).randrange
    on = curve.name
    bound = curve.n if operation is layout.ORDER_MUL else curve.p
    x, y, x2, y2 = draw(1, bound), draw(1, bound), 0, 0
    k, k2 = draw(1, curve.n), draw(1, curve.n)
    digest = hashlib.sha384(name.encode()).digest()[: curve.bits // 8]
    if "scalar" in operation.inputs and curve is not CURVE25519:
        x, y = _pair(reference.multiply(k2, curve=on))
        x2, y2 = _pair(reference.multiply(draw(1, curve.n), curve=on))
    if operation is layout.VERIFY:
        k, k2 = reference.sign(k2, digest, k, on)

    def x25519() -> int:
        secret = reference.x25519(k.to_bytes(32, "little"), x.to_bytes(32, "little"))
        return int.from_bytes(secret, "little")

    answers: dict[Operation, Callable[[], tuple[int, int]]] = {
        layout.IDENTIFY: lambda: (0, 0),
        layout.MOD_MUL: lambda: (reference.mod_mul(x, y, on), 0),
        layout.MOD_ADD: lambda: (reference.mod_add(x, y, on), 0),
        layout.MOD_SUB: lambda: (reference.mod_sub(x, y, on), 0),
        layout.MOD_HALVE: lambda: (reference.mod_halve(x, on), 0),
        layout.MOD_INV: lambda: (reference.mod_inv(x, on), 0),
        layout.ORDER_MUL: lambda: (x * y % curve.n, 0),
        layout.MULTIPLY: lambda: _pair(reference.multiply(k, (x, y), on)),
        layout.MULTIPLY_BASE: lambda: _pair(reference.multiply(k, curve=on)),
        layout.ECDH: lambda: (int.from_bytes(reference.ecdh(k, (x, y), on), "big"), 0),
        layout.MULADD: lambda: _pair(reference.muladd(k, (x, y), k2, (x2, y2), on)),
        layout.SIGN: lambda: reference.sign(k, digest, k2, on),
        layout.VERIFY: lambda: (k, 1),
        layout.X25519: lambda: (x25519(), 0),
    }
    values = {"x": x, "y": y, "x2": x2, "y2": y2, "scalar": k, "scalar2": k2}
    values["digest"] = int.from_bytes(digest, "big")
    values["randomiser"] = draw(1, curve.p)
    values["blinding"] = draw(1 << layout.NUMBER_BITS)
    inputs = {field: values[field] for field in operation.fields(hardened)}
    return _Case(name, operation.command(curve, hardened), inputs, answers[operation]())


def _refused(case: _Case, status: Status, checksum_error: int = 0, **changes: int) -> _Case:
    name = f"{case.name}, refused with {status.name}"
    return _Case(name, case.command, case.inputs | changes, (0, 0), status, checksum_error)


def _cases() -> Iterator[_Case]:
    # Co-simulation is slow, so the long commands run on one curve each.
    for operation in layout.OPERATIONS:
        is_long = "scalar" in operation.inputs or operation is layout.MOD_INV
        for curve in operation.curves[:1] if is_long else operation.curves:
            yield _valid_case(operation, P256 if operation is layout.MULADD else curve)
    yield _valid_case(layout.MULTIPLY_BASE, P256, hardened=True)

    for curve in CURVES:
        largest = {"x": curve.p - 1, "y": curve.p - 1}
        square = (reference.mod_mul(curve.p - 1, curve.p - 1, curve.name), 0)
        yield _Case(f"(p - 1)^2 on {curve.name}", layout.MOD_MUL.command(curve), largest, square)

    product = _valid_case(layout.MOD_MUL, P384)
    yield _refused(product, Status.OPERAND_RANGE, x=P384.p)
    yield _refused(product, Status.BAD_CHECKSUM, checksum_error=1)
    yield _refused(_valid_case(layout.ECDH, P384), Status.NOT_ON_CURVE, y=1)
    yield _Case("an unknown command", UNKNOWN_COMMAND, {}, status=Status.UNKNOWN_COMMAND)


def _vector(case: _Case, cycles: int, tag: int) -> Vector:
    modulus = 1 << layout.NUMBER_BITS
    checksum = (sum(case.inputs.values()) + case.checksum_error) % modulus
    request = {"command": case.command, "tag": tag, "request_sum": checksum, **case.inputs}
    response = {
        "status": case.status.value,
        "tag_echo": tag,
        "command_echo": case.command,
        "cycles": cycles,
        "result_x": case.result[0],
        "result_y": case.result[1],
        "result_sum": sum(case.result) % modulus,
    }
    return Vector(case.name, request, response)


def _cycles_by_command(program: Path) -> dict[int, int]:
    summary = json.loads(program.read_text())
    cycles = {entry["command"]: entry["cycles"] for entry in summary["commands"]}
    return cycles | {UNKNOWN_COMMAND: summary["unknown_command_cycles"]}


def bench_vectors(program: Path) -> list[Vector]:
    """Return the calls for the commands that this program.json has.

    The short ones come first and `identify` follows each long one, as the latency check needs.
    """
    cycles = _cycles_by_command(program)
    cases = [case for case in _cases() if case.command in cycles]
    ordered = [case for case in cases if cycles[case.command] <= SHORT_CYCLES]
    for case in cases:
        if cycles[case.command] > SHORT_CYCLES:
            ordered += [case, _valid_case(layout.IDENTIFY, P384)]
    return [
        _vector(case, cycles[case.command], tag) for tag, case in enumerate(ordered, 0x7A600001)
    ]


def _initialiser(data: bytes) -> str:
    words = (int.from_bytes(data[at : at + 4], "little") for at in range(0, len(data), 4))
    return "{" + ", ".join(f"{word:#x}" for word in words) + "}"


def render(vectors: Sequence[Vector]) -> str:
    """Return the header that the bench includes, after it has declared `Vector`."""
    rows = "".join(
        f'  {{"{vector.name}",\n'
        f"   {_initialiser(section_bytes(layout.REQUEST, vector.request))},\n"
        f"   {_initialiser(section_bytes(layout.RESPONSE, vector.response))}}},\n"
        for vector in vectors
    )
    return (
        f"// Generated by flow/engines/ecc/vectors.py.\nconst Vector kVectors[] = {{\n{rows}}};\n"
    )
