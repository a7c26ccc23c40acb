"""Elliptic curves, RSA and ciphers on a Zynq's FPGA, or on a simulation of it."""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING

from ._errors import DeviceError, InvalidInput, InvalidTag
from ._point import Point

if TYPE_CHECKING:
    from . import reference as reference
    from ._connect import connect
    from ._loaded.program import program
    from ._overlay import EccOverlay as EccOverlay
    from ._server.client import remote

# `import *` leaves out what needs pynq or gmpy2.
__all__ = ["DeviceError", "InvalidInput", "InvalidTag", "Point", "connect", "program", "remote"]

# Loaded on first use: the build reads the layout on a Python without numpy, and importing pynq
# takes seconds on a board.
_LAZY = {
    "connect": "._connect",
    "EccOverlay": "._overlay",
    "program": "._loaded.program",
    "remote": "._server.client",
}


def __getattr__(name: str) -> object:
    if name == "reference":
        return _import_module(".reference", __name__)
    if name in _LAZY:
        return getattr(_import_module(_LAZY[name], __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*__all__, *_LAZY, "reference"})
