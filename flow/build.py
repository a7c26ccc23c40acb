"""Take a build of the core, or `cipher`, through one tool: `python -m flow.build STEP CONFIG`."""

import sys
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

from flow.engines.cipher.config import CIPHER, write_headers
from flow.engines.ecc.config import FULL, Config, named
from flow.engines.ecc.program import write_program
from flow.lowering.frontend import write_verilog
from flow.simulation.emulators import compile_csim, compile_rtl
from flow.support.engine import Engine
from flow.support.errors import BuildError, exit_on_error
from flow.support.paths import REPORTS
from flow.support.steps import say
from flow.synthesis import yosys


def build_csim(config_name: str, directory: Path) -> Path:
    """Build the C simulation from nothing, as a wheel's build does."""
    config = named(config_name)
    write_program(config)
    return compile_csim(config.engine, directory)


def build_cipher_csim(directory: Path) -> Path:
    """Build the packet engine's C simulation from nothing."""
    write_headers()
    return compile_csim(CIPHER, directory)


def size(build: Config | Engine) -> yosys.Estimate:
    """Return a build's estimate, which is saved in build/reports."""
    engine = build.engine if isinstance(build, Config) else build
    report = "synth.json" if engine.name == FULL.name else f"synth-{engine.name}.json"
    return yosys.size(engine, REPORTS / report)


def _synthesise(engine: Engine) -> None:
    say(f"Mapping {engine.name} to the XC7Z020 with Yosys; this takes a few minutes")
    estimate = size(engine)
    for name, limit in asdict(engine.budget).items():
        print(f"{name:>9} {getattr(estimate, name):>8} of {limit} (estimated)")
    if problems := estimate.over(engine.budget):
        raise BuildError("\n".join(problems))


def engine_named(name: str) -> Engine:
    """Return the engine that `CONFIG=name` asks for."""
    if name != CIPHER.name:
        return named(name).engine
    write_headers()
    return CIPHER


_STEPS: dict[str, Callable[[Engine], object]] = {
    "verilog": write_verilog,
    "emulator-csim": lambda engine: compile_csim(engine, engine.directory / "emulator"),
    "emulator-rtl": lambda engine: compile_rtl(engine, engine.directory / "emulator"),
    "synth": _synthesise,
}

if __name__ == "__main__":
    with exit_on_error():
        _STEPS[sys.argv[1]](engine_named(sys.argv[2]))
