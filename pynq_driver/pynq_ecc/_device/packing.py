"""Requests on a curve, packed by a function that has worked out all that they share."""

import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import repeat
from struct import Struct
from typing import Final, Literal

from .._spec.curves import Curve
from .._spec.layout import FIELDS, NUMBER_BITS, NUMBER_WORDS, SIGN, VERIFY, operation_of
from .messages import Request, from_bytes, new_tuple, place

Packer = Callable[..., Request]

RANDOM_FIELDS = ("randomiser", "blinding")
# Python's time for an integer depends on its length. With this added, all have the same length. A
# signature's operands may carry it, and it drops out of their words and their sum.
LENGTH_GUARD = 1 << NUMBER_BITS

_SUM_MASK = (1 << NUMBER_BITS) - 1
_ORDER: Final = "little"


def _guarded_bytes(number: int, size: int, order: Literal["little"]) -> bytes:
    return (number | LENGTH_GUARD).to_bytes(NUMBER_BITS // 8 + 1, order)[:size]


def packer(command: int, curve: Curve, names: tuple[str, ...], brief: bool) -> Packer:
    """Return what makes a request of the fields `names`. It draws the random ones, which are last.

    A `brief` request leaves out the words beyond the curve's size, which are zero between calls. A
    verification has no secret to hide, so a brief one also has a randomiser of one word.
    """
    randomised, blinded = (name in names for name in RANDOM_FIELDS)
    words = curve.bits // 32 if brief and not blinded else NUMBER_WORDS
    sum_words = min(words + 1, NUMBER_WORDS)
    is_thin = brief and command == VERIFY.command(curve)
    widths = dict.fromkeys(names, words) | ({"randomiser": 1} if is_thin else {})
    fields = (
        FIELDS["command"],
        FIELDS["tag"],
        replace(FIELDS["request_sum"], words=sum_words),
        *(replace(FIELDS[name], words=width) for name, width in widths.items()),
    )
    placing = place(fields)
    size, sum_size = 4 * words, 4 * sum_words
    p, random_size = curve.p, 4 if is_thin else curve.bits // 8
    padding = bytes(0 if is_thin else size - random_size)
    draw, header = Struct(f"<I{random_size}s"), Struct(f"<II{sum_size}s")
    draw_size = draw.size
    to_bytes = _guarded_bytes if operation_of(command) is SIGN else int.to_bytes
    sizes = repeat(size)
    orders: Iterator[Literal["little"]] = repeat(_ORDER)

    def pack(*operands: int) -> Request:
        tag = randomiser = 0
        while not (tag and 0 < randomiser < p):
            tag, drawn = draw.unpack(os.urandom(draw_size))
            randomiser = from_bytes(drawn, _ORDER)
        total = sum(operands, randomiser if randomised else 0)
        random = drawn + padding if randomised else b""
        if blinded:
            blinding = os.urandom(size)
            total, random = total + from_bytes(blinding, _ORDER), random + blinding
        checksum = (total & _SUM_MASK).to_bytes(sum_size, _ORDER)
        numbers = map(to_bytes, operands, sizes, orders)
        data = b"".join([header.pack(command, tag, checksum), *numbers, random])
        return new_tuple(Request, (command, tag, placing, data))

    return pack
