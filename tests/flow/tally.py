"""A second engine, tiny and free-running, which shows that the tools know nothing of the core."""

from pathlib import Path

from flow.support.engine import Budget, Engine, Harness, Shell, StreamIn, StreamOut

SOURCES = Path(__file__).parent / "kernels" / "tally"


def tally(directory, sources=SOURCES):
    """Return its description, to be built in `directory`."""
    return Engine(
        top="tally",
        sources=sources,
        ports=(StreamIn("lengths", 8), StreamIn("blocks", 128), StreamOut("sums", 128)),
        shell=Shell(SOURCES / "tally_axi.v", window_bytes=0x1000),
        harness=Harness(SOURCES / "serve.cpp"),
        budget=Budget(dsp=0, lut=600, bram36=0),
        directory=directory,
    )


def sum_of(blocks):
    """Return what it sends for these blocks."""
    total = 0
    for block in blocks:
        total = (total << 1 | total >> 127) % (1 << 128) ^ block
    return total
