"""Install conda-forge's Python into a folder. It runs before `.venv` exists, on any Python."""

import asyncio
import sys
from pathlib import Path

from rattler import Gateway, VirtualPackage, install, solve


async def fetch(prefix: Path, cache: Path, release: str = "3.12") -> None:
    """Install the interpreter and its libraries, and leave the user's own caches alone."""
    packages = await solve(
        ["conda-forge"],
        [f"python={release}"],
        gateway=Gateway(cache_dir=cache),
        virtual_packages=VirtualPackage.detect(),
    )
    await install(packages, prefix, cache_dir=cache, show_progress=False)


if __name__ == "__main__":
    asyncio.run(fetch(Path(sys.argv[1]), Path(sys.argv[2]), *sys.argv[3:]))
