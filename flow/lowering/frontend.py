"""Run clang on a kernel, and the lowering on what it gives."""

import tempfile
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

from flow.engines.ecc.config import Config
from flow.lowering import ir, verilog
from flow.lowering.translate import Design, translate
from flow.support import clang
from flow.support.paths import HLS
from flow.support.running import run

_FLAGS = (
    # One target everywhere, so that every machine writes the same Verilog.
    "--target=x86_64-linux-gnu",
    "-ffreestanding",
    "-nostdinc",
    f"-isystem{files('ziglang') / 'lib' / 'include'}",
    # Static variables stay whole, and the debug information names their members.
    "-fkeep-persistent-storage-variables",
    "-g",
    "-fstandalone-debug",
    "-fno-discard-value-names",
    "-fno-vectorize",
    "-fno-slp-vectorize",
    "-fno-jump-tables",
    *clang.llvm_options(
        # Loads and stores stay in the iteration, and at the place, where they were written.
        "-enable-pre=false",
        "-enable-load-pre=false",
        "-gvn-max-num-deps=0",
        "-disable-licm-promotion",
        "-simplifycfg-sink-common=false",
        # Duplicated code would be duplicated hardware.
        "-jump-threading-threshold=0",
        "-unroll-allow-peeling=false",
    ),
)


def lower(source: Path, flags: Sequence[str]) -> Design:
    """Return the hardware of the one function that a source file defines."""
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch) / "kernel.ll"
        run([*clang.ZIG, "clang", *flags, *_FLAGS, "-S", "-emit-llvm", source, "-o", output])
        return translate(ir.parse(output.read_text()))


def lower_top(config: Config, source: Path = HLS) -> None:
    """Write a build's Verilog, from the headers that are in its folder."""
    design = lower(source / "pynq_ecc.cpp", clang.kernel_flags(config, source))
    config.kernel_verilog.parent.mkdir(parents=True, exist_ok=True)
    config.kernel_verilog.write_text(verilog.render(design, config.kernel_verilog.stem))
