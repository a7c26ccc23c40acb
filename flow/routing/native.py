"""Compile and load the C++ parts of the placer and the router."""

import ctypes
from pathlib import Path

from flow.support.clang import WARNINGS
from flow.support.running import run


def load(source: Path, work: Path) -> ctypes.CDLL:
    library = (work / source.name).with_suffix(".so")
    # Without fused multiply-adds, every kind of processor takes the same decisions.
    flags = ("-std=c++17", "-O2", "-ffp-contract=off", *WARNINGS, "-shared", "-fPIC")
    run(["g++", *flags, source, "-o", library])
    return ctypes.CDLL(str(library))
