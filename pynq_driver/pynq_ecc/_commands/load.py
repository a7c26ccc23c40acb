"""Load the overlay onto the board, then check its clock and its answers."""

import argparse
import os

from .._device import board
from .._device.emulator import DEVICE_VARIABLE
from .._errors import DeviceError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "bitstream",
        nargs="?",
        metavar="BITSTREAM",
        help="a .bit file with its .hwh beside it (default: the installed one)",
    )


def run(arguments: argparse.Namespace) -> int:
    if not (os.environ.get(DEVICE_VARIABLE) or board.is_zynq()):
        raise DeviceError("there is no board to load: this machine is not a Zynq")
    try:
        from .._overlay import EccOverlay
    except ImportError as error:
        raise DeviceError(
            f"loading needs the pynq package ({error}): "
            "on a board, use the Python in /usr/local/share/pynq-venv"
        ) from None

    overlay = EccOverlay(arguments.bitstream)
    if overlay.clock_mhz is None:
        print(f"no bitstream was loaded, as the backend is {overlay.ecc.backend}")
    else:
        print(f"loaded {overlay.bitfile_name} at {overlay.clock_mhz:g} MHz")
    print("the core passed its known-answer test")
    return 0
