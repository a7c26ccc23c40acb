"""The types of a curve point, and of the `curve` argument."""

from enum import Enum
from typing import NamedTuple, Protocol


class NamedCurve(Protocol):
    """A curve of `cryptography`, such as `ec.SECP256R1()`."""

    @property
    def name(self) -> str: ...


CurveName = str | NamedCurve


class Point(NamedTuple):
    """A point in affine coordinates. The point at infinity is None instead."""

    x: int
    y: int


class Omitted(Enum):
    """The default for a point. It cannot be None, or infinity would turn into the generator."""

    GENERATOR = "the generator"
