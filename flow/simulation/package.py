"""An engine as a package for other designs: its Verilog, a test bench and a FuseSoC core file."""

import gzip
import io
import tarfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from flow.simulation import calls
from flow.support.engine import Engine
from flow.support.files import write_whole


def core_file(engine: Engine, name: str, version: str, summary: str) -> str:
    """Return the description that FuseSoC reads."""
    sources = ", ".join(f"rtl/{path.name}" for path in reversed(engine.verilog))
    return f"""\
CAPI=2:
name: "pynq-ecc:ip:{name}:{version}"
description: "{summary}"

filesets:
  rtl:
    file_type: verilogSource
    files: [{sources}]
  bench:
    file_type: verilogSource
    files:
      - bench/{calls.INCLUDE}: {{is_include_file: true}}
      - bench/{calls.BENCH.name}

targets:
  default:
    filesets: [rtl]
    toplevel: {engine.shell_module}
  lint:
    description: Verilator's lint, with every warning
    filesets: [rtl]
    toplevel: {engine.shell_module}
    flow: lint
    flow_options: {{tool: verilator, verilator_options: [-Wall]}}
  sim:
    description: Known answers over the bus, in Icarus Verilog
    filesets: [rtl, bench]
    toplevel: {calls.BENCH.stem}
    flow: sim
    flow_options: {{tool: icarus}}
"""


def bench_files(engine: Engine, checks: Sequence[calls.Call]) -> dict[str, str]:
    """Return the test bench that makes these calls, by its files' paths in the package."""
    return {
        f"bench/{calls.BENCH.name}": calls.BENCH.read_text(),
        f"bench/{calls.INCLUDE}": calls.render(engine, checks),
    }


def save_archive(files: Mapping[str, str], stem: str, folder: Path) -> Path:
    """Save the files under one folder in a .tar.gz, whose bytes depend on nothing else."""
    plain = io.BytesIO()
    with tarfile.open(fileobj=plain, mode="w") as archive:
        for name, text in sorted(files.items()):
            entry, data = tarfile.TarInfo(f"{stem}/{name}"), text.encode()
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    path = folder / f"{stem}.tar.gz"
    write_whole(path, gzip.compress(plain.getvalue(), mtime=0))
    return path
