"""Find the overlay's files, and read the clock that it was built for."""

import os
from pathlib import Path
from xml.etree import ElementTree

from .._errors import DeviceError, InvalidInput
from .._paths import CHECKOUT

INSTALLED = Path("/usr/local/share/pynq-ecc")
_FILE_NAME = "pynq_ecc.bit"

# The frequency that Vivado closed timing at: on a Zynq-7000, and on a Zynq UltraScale+.
_CLOCK_PARAMETERS = ("PCW_ACT_FPGA0_PERIPHERAL_FREQMHZ", "PSU__CRL_APB__PL0_REF_CTRL__ACT_FREQMHZ")


def find_bitstream() -> Path:
    """Return the installed bitstream, or else the one that the checkout has built."""
    if (INSTALLED / _FILE_NAME).is_file():
        return INSTALLED / _FILE_NAME
    built = sorted(CHECKOUT.glob(f"build/overlay/*/{_FILE_NAME}")) if CHECKOUT else []
    this_board = os.environ.get("BOARD", "").lower()  # the PYNQ image sets it
    built = [path for path in built if path.parent.name == this_board] or built
    if len(built) > 1:
        raise DeviceError(f"name the bitstream to load, one of: {', '.join(map(str, built))}")
    if not built:
        raise DeviceError(
            f"there is no {INSTALLED / _FILE_NAME}: build it with `make overlay BOARD=...`, "
            "then install the bundle or give the bitstream's path"
        )
    return built[0]


def designed_clock_mhz(bitstream: Path) -> float | None:
    """Return the fabric clock that the .hwh beside a bitstream states, if it states one."""
    if not bitstream.is_file():
        raise InvalidInput(f"the bitstream {bitstream} does not exist")
    handoff = bitstream.with_suffix(".hwh")
    try:
        for parameter in ElementTree.parse(handoff).iter("PARAMETER"):
            if parameter.get("NAME") in _CLOCK_PARAMETERS:
                return float(parameter.get("VALUE", ""))
    except FileNotFoundError:
        raise InvalidInput(f"{handoff} is missing: copy it along with the bitstream") from None
    except (OSError, ElementTree.ParseError, ValueError) as error:
        raise InvalidInput(f"cannot read {handoff}: {error}") from None
    return None
