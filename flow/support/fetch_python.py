"""Install conda-forge's Python, or another package, into a folder. It needs no `.venv`."""

import asyncio
import sys
from pathlib import Path

from rattler import Gateway, VirtualPackage, install, solve


async def fetch(prefix: Path, cache: Path, spec: str = "python=3.12") -> None:
    """Install the package and its libraries, and leave the user's own caches alone."""
    packages = await solve(
        ["conda-forge"],
        [spec],
        gateway=Gateway(cache_dir=cache),
        virtual_packages=VirtualPackage.detect(),
    )
    await install(packages, prefix, cache_dir=cache, show_progress=False)


if __name__ == "__main__":
    asyncio.run(fetch(Path(sys.argv[1]), Path(sys.argv[2]), *sys.argv[3:]))
