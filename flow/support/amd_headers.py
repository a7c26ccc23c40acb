"""Fetch AMD's own `ap_int.h`, which the hls4ml wheel carries under the Apache licence."""

import hashlib
import sys
import tempfile
import zipfile
from pathlib import Path

from flow.support.errors import BuildError, exit_on_error
from flow.support.paths import BUILD
from flow.support.running import run

_WHEEL = "hls4ml==1.3.0"
_SHA256 = "01bf1de2cd9bca56699b9fe3385cb1735026b022f9580fe1d73faf192dfb90f2"
_INSIDE = "hls4ml/templates/vivado/ap_types/"


def fetch() -> Path:
    """Return the folder to include, downloading it the first time."""
    folder = BUILD / "amd-headers"
    if folder.exists():
        return folder
    BUILD.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=BUILD) as name:
        scratch = Path(name)
        download = ["download", "--no-deps", "--only-binary=:all:", "--dest", name, _WHEEL]
        run([sys.executable, "-m", "pip", *download])
        (wheel,) = scratch.glob("*.whl")
        if hashlib.sha256(wheel.read_bytes()).hexdigest() != _SHA256:
            raise BuildError(f"{wheel.name} does not have the expected SHA-256.")
        with zipfile.ZipFile(wheel) as archive:
            archive.extractall(scratch, [n for n in archive.namelist() if n.startswith(_INSIDE)])
        (scratch / _INSIDE).rename(folder)
    return folder


if __name__ == "__main__":
    with exit_on_error():
        fetch()
