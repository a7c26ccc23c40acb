"""The model that turns simulated counts into time on a Zynq-7000."""

from .measuring import MODELLED_CLOCK_MHZ as MODELLED_CLOCK_MHZ

ARM_MHZ = 650
WORD_MICROSECONDS = 0.3
ASSUMPTIONS = (
    f"ARM instructions at {ARM_MHZ} MHz and one a clock, core cycles at {MODELLED_CLOCK_MHZ} MHz, "
    f"{WORD_MICROSECONDS} µs a bus word"
)


def seconds(instructions: float = 0, cycles: float = 0, words: float = 0) -> float:
    """Add the three up: the ARM waits while the core works."""
    return (instructions / ARM_MHZ + cycles / MODELLED_CLOCK_MHZ + words * WORD_MICROSECONDS) / 1e6
