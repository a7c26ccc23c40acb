"""The compiler that reads the kernels, and its flags."""

import sys

from flow.support.engine import Engine
from flow.support.paths import HLS, HLS_COMMON

# The clang inside the ziglang package is the same on every distribution, and pip can pin it.
ZIG = (sys.executable, "-m", "ziglang")
WARNINGS = ("-Wall", "-Wextra", "-Werror")
# HLS pragmas and loop labels mean nothing to an ordinary compiler.
KERNEL_WARNINGS = (*WARNINGS, "-Wno-unknown-pragmas", "-Wno-unused-label")
# Flatten the kernel into one loop, as Vitis's INLINE and PIPELINE do.
_FLATTEN = (
    "-inline-threshold=1000000",
    "-unroll-threshold=1000000",
    "-unroll-max-percent-threshold-boost=100",
)


def llvm_options(*options: str) -> list[str]:
    """Return options for LLVM itself, as clang takes them."""
    return [word for option in options for word in ("-mllvm", option)]


def kernel_flags(engine: Engine) -> list[str]:
    """Return clang's flags for an engine's C++, with our own versions of AMD's headers."""
    return [
        "-std=c++14",
        "-O2",
        "-fno-exceptions",
        "-fno-rtti",
        "-Xclang",
        "-fexperimental-max-bitint-width=1024",
        *KERNEL_WARNINGS,
        *(f"-I{folder}" for folder in (engine.sources, HLS_COMMON, HLS / "open", engine.include)),
        *llvm_options(*_FLATTEN),
    ]
