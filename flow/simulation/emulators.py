"""Build the emulator with either engine: `python -m flow.simulation.emulators csim|rtl CONFIG`."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from flow.engines.ecc.config import Config, named
from flow.engines.ecc.program import write_program
from flow.support import clang
from flow.support.errors import exit_on_error
from flow.support.paths import HLS, ROOT, SHELL
from flow.support.running import run

_SOURCES = ROOT / "emulator"


def _install(built: Path, program: Path) -> Path:
    """Move the program into place in one step, since the old one may be running."""
    program.parent.mkdir(parents=True, exist_ok=True)
    built.replace(program)
    return program


def compile_csim(config: Config, directory: Path) -> Path:
    """Build the C simulation from the headers that are in the build's folder."""
    directory.mkdir(parents=True, exist_ok=True)
    sources = (HLS / "pynq_ecc.cpp", _SOURCES / "csim_engine.cpp", _SOURCES / "serve.cpp")
    built = directory / f"csim.{os.getpid()}"
    # For any processor of this kind, so that a wheel can be moved to another machine.
    flags = (*clang.kernel_flags(config), "-mcpu=baseline", "-s")
    run([*clang.ZIG, "cc", *flags, *sources, "-o", built])
    return _install(built, directory / "pynq-ecc-csim")


def build_csim(config_name: str, directory: Path) -> Path:
    """Build the C simulation from nothing, as a wheel's build does."""
    config = named(config_name)
    write_program(config)
    return compile_csim(config, directory)


def verilate(
    config: Config, top: str, sources: Sequence[Path], work: Path, options: Sequence[str] = ()
) -> Path:
    """Compile Verilog and C++ sources into a program in `work`, and return it."""
    work.mkdir(parents=True, exist_ok=True)
    # Verilator's makefiles cannot quote, so they only ever see paths within the checkout.
    files = [os.path.relpath(source, work) for source in sources]
    flags = f"-I{os.path.relpath(config.include, work)} -Wall -Wextra -Wno-unused-parameter"
    verilator = ["verilator", "--cc", "--exe", "-O3", "--x-assign", "0", "--x-initial", "0"]
    verilator += ["--Mdir", ".", "--top-module", top, "-CFLAGS", flags, *options]
    run([*verilator, *files], cwd=work)
    run(["make", "-j2", "-f", f"V{top}.mk", "OPT_FAST=-O1", "OPT_GLOBAL=-O1", "CURDIR=."], cwd=work)
    return work / f"V{top}"


def compile_rtl(config: Config, directory: Path) -> Path:
    """Build the emulator on the Verilog that is in the build's folder."""
    sources = (SHELL, config.kernel_verilog, _SOURCES / "rtl_engine.cpp", _SOURCES / "serve.cpp")
    built = verilate(config, SHELL.stem, sources, config.directory / "verilator")
    return _install(built, directory / "pynq-ecc-rtl")


if __name__ == "__main__":
    with exit_on_error():
        engine, chosen = sys.argv[1], named(sys.argv[2])
        {"csim": compile_csim, "rtl": compile_rtl}[engine](chosen, chosen.directory / "emulator")
