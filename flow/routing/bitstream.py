"""From a routed design's FASM to a .bit, with the hard blocks checked and the file read back."""

import re
from pathlib import Path

from flow.routing import fasm, hard_blocks
from flow.routing.nextpnr import Job
from flow.routing.toolchain import PART, Toolchain
from flow.support.errors import BuildError
from flow.support.running import run


def _part_file(tools: Toolchain) -> str:
    return f"--part_file={tools.xray / PART / 'part.yaml'}"


def write_bits(bits: set[fasm.Address], path: Path, tools: Toolchain) -> None:
    """Write a bitstream in which these bits are set."""
    frames = path.with_suffix(".frames")
    frames.write_text(fasm.as_frames(bits))
    # The names are relative, because the first goes into the file's header.
    files = [f"--frm_file={frames.name}", f"--output_file={path.name}"]
    command = [*tools.command("xc7frames2bit"), _part_file(tools), f"--part_name={PART}", *files]
    run(command, path.parent)
    frames.unlink()


def check_bits(bits: set[fasm.Address], path: Path, tools: Toolchain) -> None:
    """Read a bitstream back, and fail unless it sets just these bits, apart from its checksums."""
    listing = path.with_suffix(".bits")
    run([*tools.command("bitread"), _part_file(tools), "-z", "-y", "-o", listing, path])
    lines = re.findall(r"bit_(\w+)_(\d+)_(\d+)", listing.read_text())
    listing.unlink()
    found = {(int(frame, 16), int(word), int(bit)) for frame, word, bit in lines}
    if found != bits:
        raise BuildError(
            f"{path} reads back with {len(bits - found)} of its bits missing, and "
            f"{len(found - bits)} that it should not have."
        )


def assemble(job: Job) -> Path:
    """Return the checked bitstream of a job that has been routed."""
    tools, path = job.tools, job.work / "overlay.bit"
    path.unlink(missing_ok=True)
    if garbled := job.routed()["garbled"]:
        raise BuildError(
            f"nextpnr writes a wrong table for a LUT with one net on two inputs: {garbled[0]}.",
            "use ROUTE=open.",
        )
    database = fasm.Database(tools.xray, tools.tile_grid)
    sites = {}
    for name, cell in job.cells.items():
        if cell.type.startswith(("DSP", "RAMB")):
            x, y, half = map(int, re.findall(r"X(\d+)Y(\d+)/\w+_X\d+Y(\d+)", job.places[name])[0])
            sites[name] = hard_blocks.Site(database.tile_at(x, y), half % 2)
    wanted = hard_blocks.needed(job.cells, sites)
    features = hard_blocks.mended(fasm.parse(job.fasm.read_text()), wanted)
    hard_blocks.check(features, wanted, database)
    always = fasm.parse((tools.xray / PART / "required_features.fasm").read_text())
    bits = database.bits(features | always)
    write_bits(bits, path, tools)
    check_bits(bits, path, tools)
    return path
