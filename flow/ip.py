"""`make ip`: `python -m flow.ip CONFIG`."""

import re
import sys
from pathlib import Path

from flow.build import engine_named
from flow.engines.cipher import layout_header as cipher_header
from flow.engines.cipher import layout_page as cipher_page
from flow.engines.cipher import register_map as cipher_map
from flow.engines.cipher.config import CIPHER
from flow.engines.ecc import layout_header as core_header
from flow.engines.ecc import layout_page as core_page
from flow.engines.ecc import register_map as core_map
from flow.lowering.verilog import with_initial_blocks
from flow.simulation.package import bench_files, core_file, save_archive
from flow.support.errors import exit_on_error
from flow.support.paths import BUILD, ROOT
from flow.wave import calls_of, chosen
from pynq_ecc._version import VERSION

# Short ones, as Icarus is slow. `identify` is what a host must send first.
_CORE_CHECKS = ("identify", "mod_mul", "mod_sub")
_CIPHER_CHECKS = ("seal AES-256-GCM", "open CHACHA20-POLY1305")


def pack(config: str, folder: Path) -> Path:
    """Save a build's package in the folder, and return its file."""
    engine, makers = engine_named(config), calls_of(config)
    checks: tuple[str, ...]
    if engine is CIPHER:
        summary, checks = "AES-GCM and ChaCha20-Poly1305 by DMA", _CIPHER_CHECKS
        rdl, header, page = cipher_map.render(), cipher_header.render(), cipher_page.render()
    else:
        summary, checks = f"The {config} build of the elliptic-curve core", _CORE_CHECKS
        rdl, header, page = core_map.render(), core_header.render(), core_page.render()
    files = {
        f"{config}.core": core_file(engine, config, VERSION, summary),
        **{f"rtl/{path.name}": with_initial_blocks(path.read_text()) for path in engine.verilog},
        **bench_files(engine, [makers[chosen(check, makers)]() for check in checks]),
        f"registers/{engine.top}.rdl": rdl,
        f"registers/{engine.top}_layout.h": header,
        # Links to other files would lead nowhere.
        "registers/layout.md": re.sub(r"\[([^]]*)\]\([^#)][^)]*\)", r"\1", page),
        "LICENSE": (ROOT / "LICENSE").read_text(),
    }
    return save_archive(files, f"pynq-ecc-{config}-{VERSION}", folder)


if __name__ == "__main__":
    with exit_on_error():
        print(f"Saved {pack(sys.argv[1], BUILD / 'ip').relative_to(ROOT)}")
