"""What Linux has to be told before and after the fabric is replaced."""

import subprocess
import sys
from pathlib import Path

from .._errors import DeviceError
from .._spec.broker import ENGINE_MARKER
from .._spec.cipher_layout import DEVICE_PATH
from . import board
from .waiting import wait_until

KRIA_SCRIPT = Path("/usr/local/share/pynq-venv/pynq-dts/insert_dtbo.py")
MODPROBE = "/sbin/modprobe"

_MODULE = Path(DEVICE_PATH).name
_NODE_SECONDS = 10


def _run(*command: str | Path) -> None:
    try:
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    except OSError as error:
        raise DeviceError(f"cannot run {command[0]}: {error.strerror}") from None
    if done.returncode != 0:
        raise DeviceError(done.stderr.strip().rpartition("\n")[2] or f"{command[0]} failed")


def _has_node() -> bool:
    try:
        return Path(board.find_device()).exists()
    except DeviceError:
        return False


def provide_node() -> None:
    """Have Kria-PYNQ add its UIO node, which it otherwise does only in root's login shell."""
    if not KRIA_SCRIPT.exists() or _has_node():
        return
    try:
        _run(sys.executable, KRIA_SCRIPT)
    except DeviceError as error:
        raise DeviceError(f"{KRIA_SCRIPT}, which needs root, added no UIO node: {error}") from None
    wait_until(_has_node, _NODE_SECONDS)


def _set(path: Path, on: bool) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{on:d}\n")  # in place, as the broker holds the marker open
    except OSError as error:
        raise DeviceError(f"cannot write {on:d} to {path}: {error.strerror}") from None


def _switch() -> Path:
    return board.SYSFS / "module" / _MODULE / "parameters/enabled"


def mark_loaded(loaded: bool) -> None:
    """Tell the drivers whether the core's address is safe to read, where Linux cannot."""
    if marker := board.marker():
        _set(marker, loaded)


def mark_engine(is_there: bool) -> None:
    """Tell the broker whether the design has the packet engine, even if no module drives it."""
    _set(board.RUN / ENGINE_MARKER, is_there)


def quiesce() -> None:
    """Stop the packet engine's DMA and keep everybody off the fabric. Software takes over."""
    if _switch().exists():
        _set(_switch(), False)
    mark_loaded(False)


def start_packet_engine() -> None:
    """Have the kernel module test the engine, its interrupt and its coherence, and then use it."""
    if not _switch().exists():
        _run(MODPROBE, _MODULE)
    try:
        _set(_switch(), True)
    except DeviceError as error:
        raise DeviceError(f"{error}; `dmesg | grep {_MODULE}` says which test failed") from None
