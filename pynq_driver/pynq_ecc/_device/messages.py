"""Requests, responses and the core's description, to and from buffer words."""

import os
import struct
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from .._spec import rsa
from .._spec.curves import Curve
from .._spec.layout import DESCRIPTION, FIELDS, NUMBER_WORDS, RESPONSE, RSA_RESULT, Field, Operation
from .bus import Indices, Words, indices_of

RSA_COMMANDS = {command.word: command for command in rsa.COMMANDS}

from_bytes = int.from_bytes  # looking it up costs a quarter as much as calling it
new_tuple = tuple.__new__  # a named tuple's own constructor costs twice as much

_HEADER = ("command", "tag", "request_sum")


class Request(NamedTuple):
    """A command and its operands, ready for the bus. To send it again, use `retagged`."""

    command: int
    tag: int
    indices: Indices
    words: Words
    answer: Indices  # the response, then RSA's result


class Response(NamedTuple):
    """What the core left. `corruption` says why it is not the request's answer, or is None.

    RSA's result is `x`.
    """

    status: int
    x: int
    y: int
    cycles: int
    corruption: str | None


class Description(NamedTuple):
    """What the core says of itself."""

    identity: int
    version: int
    capabilities: int
    multiplier_bits: int
    instruction_set: int

    def has(self, operation: Operation, curve: Curve, hardened: bool = False) -> bool:
        """Say whether the core has this command."""
        return bool(self.capabilities >> 32 * curve.code & operation.capability(hardened))

    def offers(self, command: rsa.Command) -> bool:
        """Say whether the core has this command of RSA's."""
        return bool(self.capabilities & command.capability)


@cache
def _placing(
    names: tuple[str, ...], command: rsa.Command | None
) -> tuple[Indices, tuple[int, ...], Indices]:
    """Return where the fields go, their sizes in bytes, and where the answer will stand."""
    used = {
        name: replace(FIELDS[name], words=NUMBER_WORDS * limbs)
        for name, limbs in (command.limbs if command else {}).items()
    }
    fields = [used.get(name, FIELDS[name]) for name in names]
    answer = (*RESPONSE, used[RSA_RESULT.name]) if command else RESPONSE
    return indices_of(*fields), tuple(4 * field.words for field in fields), indices_of(*answer)


def _fresh_tag() -> int:
    return from_bytes(os.urandom(4), "little") or 1


def retagged(request: Request) -> Request:
    """Return the request with another tag, so that no earlier response can pass for its own."""
    tag, words = _fresh_tag(), request.words.copy()
    words[request.indices == indices_of(FIELDS["tag"])] = tag
    return request._replace(tag=tag, words=words)


def pack_request(command: int, operands: Mapping[str, int]) -> Request:
    """Add a fresh tag and the operands' sum, unless `operands` names them itself."""
    values = {
        "command": command,
        "tag": _fresh_tag(),
        "request_sum": rsa.limb_sum(operands[name] for name in operands if name not in _HEADER),
        **operands,
    }
    long_command = RSA_COMMANDS.get(command) if RSA_RESULT.name in operands else None
    indices, sizes, answer = _placing(tuple(values), long_command)
    pairs = zip(values.values(), sizes, strict=True)
    data = b"".join([int(value).to_bytes(size, "little") for value, size in pairs])
    return Request(command, values["tag"], indices, np.frombuffer(data, dtype=np.uint32), answer)


def _slices(section: tuple[Field, ...]) -> list[slice]:
    first = section[0].offset
    return [slice(4 * (field.offset - first), 4 * (field.end - first)) for field in section]


_DESCRIPTION_SLICES = _slices(DESCRIPTION)
_RESPONSE = struct.Struct(
    "<" + "".join("I" if f.words == 1 else f"{4 * f.words}s" for f in RESPONSE)
)
_SUM_MASK = (1 << 32 * NUMBER_WORDS) - 1


def unpack_description(data: bytes) -> Description:
    """Read the description section."""
    return Description(*[from_bytes(data[part], "little") for part in _DESCRIPTION_SLICES])


def unpack_response(data: bytes, request: Request, status: int | None = None) -> Response:
    """Read the words of `request.answer`, and compare them with the request.

    Give the `status` if it was read earlier than the rest.
    """
    status_word, tag, command, cycles, first, second, total = _RESPONSE.unpack_from(data)
    x, y = from_bytes(first, "little"), from_bytes(second, "little")
    expected = x + y
    if len(data) > _RESPONSE.size:
        long_result = from_bytes(data[_RESPONSE.size :], "little")
        x, expected = x | long_result, rsa.limb_sum((x, y, long_result))
    corruption = None
    if tag != request.tag:
        corruption = "the response does not carry this call's tag"
    elif command != request.command:
        corruption = "the core ran another command than the one sent"
    elif from_bytes(total, "little") != expected & _SUM_MASK:
        corruption = "the result does not match its checksum"
    fields = (status_word if status is None else status, x, y, cycles, corruption)
    return new_tuple(Response, fields)
