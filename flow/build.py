"""Take a build of the core through one tool: `python -m flow.build STEP CONFIG`."""

import sys
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

from flow.engines.ecc.config import FULL, Config, named
from flow.engines.ecc.program import write_program
from flow.lowering.frontend import write_verilog
from flow.simulation.emulators import compile_csim, compile_rtl
from flow.support.errors import BuildError, exit_on_error
from flow.support.paths import REPORTS
from flow.support.steps import say
from flow.synthesis import yosys


def build_csim(config_name: str, directory: Path) -> Path:
    """Build the C simulation from nothing, as a wheel's build does."""
    config = named(config_name)
    write_program(config)
    return compile_csim(config.engine, directory)


def size(config: Config) -> yosys.Estimate:
    """Return a build's estimate, which is saved in build/reports."""
    report = "synth.json" if config == FULL else f"synth-{config.name}.json"
    return yosys.size(config.engine, REPORTS / report)


def _synthesise(config: Config) -> None:
    say(f"Mapping {config.name} to the XC7Z020 with Yosys; this takes a few minutes")
    estimate = size(config)
    for name, limit in asdict(config.budget).items():
        print(f"{name:>9} {getattr(estimate, name):>8} of {limit} (estimated)")
    if problems := estimate.over(config.budget):
        raise BuildError("\n".join(problems))


_STEPS: dict[str, Callable[[Config], object]] = {
    "verilog": lambda config: write_verilog(config.engine),
    "emulator-csim": lambda config: compile_csim(config.engine, config.directory / "emulator"),
    "emulator-rtl": lambda config: compile_rtl(config.engine, config.directory / "emulator"),
    "synth": _synthesise,
}

if __name__ == "__main__":
    with exit_on_error():
        _STEPS[sys.argv[1]](named(sys.argv[2]))
