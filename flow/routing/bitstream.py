"""From a routed design's FASM to a .bit, which is then decoded and proved equal to the netlist."""

import re
from pathlib import Path

from flow.routing import crc, fasm, hard_blocks
from flow.routing.decoder.decoded import Decoded
from flow.routing.decoder.equivalence import prove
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
    path.write_bytes(crc.with_crcs(path.read_bytes()))


def check(job: Job, path: Path) -> None:
    """Decode a bitstream, and fail unless it is the job's netlist."""
    decoded = Decoded(path, job.tools)
    elements = prove(decoded, job.cells, job.places)
    print(
        f"    All {decoded.features.set_bits:,} set bits are explained, and {elements:,} registers "
        "and blocks are proved to have the netlist's settings and inputs"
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
    try:
        check(job, path)
    except BuildError:
        path.replace(path.with_name("rejected.bit"))
        raise
    return path
