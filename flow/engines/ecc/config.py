"""The builds of the core. They differ in these parameters and share all of their source."""

from dataclasses import dataclass
from pathlib import Path

from flow.support.errors import BuildError
from flow.support.paths import BUILD
from pynq_ecc._spec.layout import NUMBER_BITS


@dataclass(frozen=True)
class Budget:
    """The most that a build may take of an XC7Z020, as Yosys maps it."""

    dsp: int = 200
    lut: int = 37_000
    bram36: int = 100
    logic_ns: float = 5.5


@dataclass(frozen=True)
class Config:
    """One build. Without `complete` it has P-384's field, multiplication and ECDH only."""

    name: str
    passes: int  # clocks that the multiplier takes for a product
    complete: bool
    budget: Budget = Budget()

    @property
    def multiplier_bits(self) -> int:
        return NUMBER_BITS // self.passes

    @property
    def directory(self) -> Path:
        return BUILD / self.name

    @property
    def include(self) -> Path:
        return self.directory / "include"

    @property
    def kernel_verilog(self) -> Path:
        return self.directory / "rtl" / "pynq_ecc_kernel.v"


FULL = Config("full", passes=2, complete=True)
COMPACT = Config("compact", passes=16, complete=False, budget=Budget(dsp=24, lut=14_000))

# The compact build with each width of multiplier, for the curve of area against cycles.
SWEEP = (*(Config(f"compact-{NUMBER_BITS // n}", n, complete=False) for n in (2, 4, 8)), COMPACT)

CONFIGS = {config.name: config for config in (FULL, *SWEEP)}


def named(name: str) -> Config:
    """Return the build that `CONFIG=name` asks for."""
    if name not in CONFIGS:
        raise BuildError(f"There is no CONFIG={name}. Choose one of: {', '.join(CONFIGS)}.")
    return CONFIGS[name]
