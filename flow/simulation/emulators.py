"""Build an engine's emulator on either simulation: its C++ (csim), or its Verilog (rtl)."""

import os
from collections.abc import Sequence
from pathlib import Path

from flow.support import clang
from flow.support.engine import Engine
from flow.support.running import run


def _install(built: Path, engine: Engine, simulation: str, directory: Path) -> Path:
    """Move the program into place in one step, since the old one may be running."""
    directory.mkdir(parents=True, exist_ok=True)
    return built.replace(directory / f"{engine.top.replace('_', '-')}-{simulation}")


def compile_csim(engine: Engine, directory: Path) -> Path:
    """Build the C simulation from the headers that are in the build's folder."""
    directory.mkdir(parents=True, exist_ok=True)
    assert engine.harness.csim
    sources = (engine.top_source, engine.harness.csim, engine.harness.server)
    built = directory / f"csim.{os.getpid()}"
    # For any processor of this kind, so that a wheel can be moved to another machine.
    flags = (*clang.kernel_flags(engine), "-mcpu=baseline", "-s")
    run([*clang.ZIG, "cc", *flags, *sources, "-o", built])
    return _install(built, engine, "csim", directory)


def verilate(
    engine: Engine, top: str, sources: Sequence[Path], work: Path, options: Sequence[str] = ()
) -> Path:
    """Compile Verilog and C++ sources into a program in `work`, and return it."""
    work.mkdir(parents=True, exist_ok=True)
    # Verilator's makefiles cannot quote, so they only ever see paths within the checkout.
    files = [os.path.relpath(source, work) for source in sources]
    flags = f"-I{os.path.relpath(engine.include, work)} -Wall -Wextra -Wno-unused-parameter"
    verilator = ["verilator", "--cc", "--exe", "-O3", "--x-assign", "0", "--x-initial", "0"]
    verilator += ["--Mdir", ".", "--top-module", top, "-CFLAGS", flags, *options]
    run([*verilator, *files], cwd=work)
    run(["make", "-j2", "-f", f"V{top}.mk", "OPT_FAST=-O1", "OPT_GLOBAL=-O1", "CURDIR=."], cwd=work)
    return work / f"V{top}"


def compile_rtl(engine: Engine, directory: Path) -> Path:
    """Build the emulator on the Verilog that is in the build's folder."""
    assert engine.harness.rtl
    sources = (*engine.verilog, engine.harness.rtl, engine.harness.server)
    built = verilate(engine, engine.shell_module, sources, engine.directory / "verilator")
    return _install(built, engine, "rtl", directory)
