"""Where the checkout keeps its sources and what the flow makes of them."""

from pathlib import Path

from flow.support.files import write_whole

ROOT = Path(__file__).resolve().parents[2]
HLS = ROOT / "hls"
HLS_COMMON = HLS / "common"
BUILD = ROOT / "build"
REPORTS = BUILD / "reports"
RTL = ROOT / "overlays" / "rtl"
EMULATOR = ROOT / "emulator"


def write_if_changed(path: Path, text: str) -> None:
    """Write a generated file, but keep its date when nothing changed, so nothing rebuilds."""
    if not path.exists() or path.read_text() != text:
        write_whole(path, text.encode())
