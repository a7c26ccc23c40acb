"""The core's own figures: cycles from running the Verilog, area and delay from Yosys."""

from collections.abc import Iterator
from dataclasses import replace

from flow.build import size
from flow.engines.ecc import area_profile, cycle_profile
from flow.engines.ecc.config import FULL, SWEEP, Config
from flow.engines.ecc.program import compile_program
from pynq_ecc._bench import measuring as bench
from pynq_ecc._bench.results import ESTIMATED, SIMULATED, Figure
from pynq_ecc._connect import open_device
from pynq_ecc._device.emulator import Emulator
from pynq_ecc._spec import layout
from pynq_ecc._spec.curves import P384

BUILDS = (FULL, *SWEEP)
PROFILED = (layout.MULTIPLY, layout.MULTIPLY_BASE, layout.SIGN, layout.VERIFY)


def cycles(config: Config) -> Iterator[Figure]:
    """Run each operation of a build in Verilator, and check its answer."""
    with Emulator("rtl", config.name) as emulator, open_device(emulator.device) as ecc:
        bits = ecc._core.description.multiplier_bits
        yield Figure("multiplier_bits", bits, "bits", SIMULATED, {"build": config.name})
        for curve, operation in bench.operations(ecc):
            for figure in bench.measure(ecc, curve, operation):
                yield replace(figure, of={**figure.of, "build": config.name})


def phases() -> Iterator[Figure]:
    """Split the full build's P-384 commands by the schedule that its Verilog runs."""
    routines = compile_program(FULL).routines
    for operation in PROFILED:
        for phase in cycle_profile.phases(routines[operation.command(P384)]):
            of = {"build": FULL.name, "curve": P384.name, "operation": operation.name}
            of["phase"] = phase.name
            yield Figure("phase_cycles", phase.cycles, "cycles", SIMULATED, of)
            yield Figure("phase_floor", phase.floor, "cycles", SIMULATED, of)
            yield Figure("phase_chain", phase.chain, "cycles", SIMULATED, of)


def area(config: Config) -> Iterator[Figure]:
    """Size a build, and split the full one by unit."""
    estimate, of = size(config), {"build": config.name}
    yield Figure("lut", estimate.lut, "LUTs", ESTIMATED, of)
    yield Figure("ff", estimate.ff, "flip-flops", ESTIMATED, of)
    yield Figure("dsp", estimate.dsp, "DSP48E1", ESTIMATED, of)
    yield Figure("bram36", estimate.bram36, "BRAM36", ESTIMATED, of)
    yield Figure("logic_delay", estimate.logic_ns, "ns", ESTIMATED, of)
    if config == FULL:
        for unit in area_profile.profile(config.directory / "synth"):
            part = {**of, "part": unit.name}
            yield Figure("part_lut", unit.lut, "LUTs", ESTIMATED, part)
            yield Figure("part_delay", unit.arrival_ns, "ns", ESTIMATED, part)
