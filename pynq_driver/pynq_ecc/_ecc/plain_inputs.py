"""Integers, bytes and sequences as users bring them. Errors name the argument, never its value."""

import operator
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any

import numpy as np

from .._errors import InvalidInput
from .._spec.curves import Curve


def wrong_type(name: str, expected: str, value: object) -> InvalidInput:
    """Return the error for an argument of the wrong type."""
    found = "None" if value is None else type(value).__name__
    return InvalidInput(f"{name} must be {expected}, not {found}")


def integer(value: Any, name: str, expected: str = "an integer") -> int:
    """Return a Python, gmpy2 or numpy integer as an int."""
    if not isinstance(value, bool | np.bool_):
        try:
            return operator.index(value)
        except TypeError:
            pass
    raise wrong_type(name, expected, value)


def field_element(value: object, name: str, curve: Curve) -> int:
    """Return an integer in 0..p-1."""
    number = integer(value, name)
    if not 0 <= number < curve.p:
        raise InvalidInput(f"{name} is out of range: it must be in 0..p-1 of {curve.name}")
    return number


def scalar(value: object, name: str, curve: Curve) -> int:
    """Return an integer that is no wider than the curve."""
    number = integer(value, name)
    if not 0 <= number < 1 << curve.bits:
        raise InvalidInput(
            f"the scalar {name} is out of range: it must be in 0..2^{curve.bits}-1 on {curve.name}"
        )
    return number


def as_bytes(value: object) -> bytes | None:
    """Return the bytes of a bytes-like value, or None if it is something else."""
    if isinstance(value, bytes | bytearray | memoryview):
        return bytes(value)
    if isinstance(value, np.ndarray) and value.dtype == np.uint8 and value.ndim == 1:
        return value.tobytes()
    return None


def digest_bytes(value: object) -> bytes:
    """Return a hash's output."""
    data = as_bytes(value)
    if data is None:
        raise wrong_type("digest", "bytes, such as hashlib.sha384(message).digest()", value)
    if not data:
        raise InvalidInput("digest is empty")
    return data


def as_pair(value: object) -> tuple[object, object] | None:
    """Return the two items of a tuple, list or array, or None if it is not such a pair."""
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, str | bytes | bytearray | memoryview) or not isinstance(value, Sequence):
        return None
    return (value[0], value[1]) if len(value) == 2 else None


def items(value: object, name: str) -> list[Any]:
    """Return the items of a list, array or other ordered collection."""
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value.item()
    if isinstance(value, str | bytes | bytearray | Set | Mapping) or not isinstance(
        value, Iterable
    ):
        raise wrong_type(name, "a list or array", value)
    return list(value)
