"""A `pynq.Device` whose fabric is the emulator, so that the real `pynq.Overlay` runs on it."""

from pathlib import Path
from typing import Any

import numpy as np
from pynq.metadata.runtime_metadata_parser import RuntimeMetadataParser
from pynq.pl_server.device import Device
from pynqmetadata.frontends import Metadata

from .._spec.layout import WINDOW_BYTES
from .bus import Bus, Indices

# Stands where a bitstream would: pynq needs only a file that exists and a .hwh of the same stem.
DESIGN = Path(__file__).resolve().with_name("emulated_design.hwh")


def _indices(address: int, length: int) -> Indices:
    return np.arange(address // 4, (address + length) // 4) % (WINDOW_BYTES // 4)


class EmulatedDevice(Device):  # type: ignore[misc]
    """Every address leads to the emulator's window. Downloading changes nothing in it."""

    def __init__(self, window_path: str) -> None:
        super().__init__("pynq-ecc emulator")
        self.capabilities = {"REGISTER_RW": True}
        self._window_path = window_path

    def read_registers(self, address: int, length: int) -> bytes:
        return Bus(self._window_path).read(_indices(address, length))

    def write_registers(self, address: int, data: bytes) -> None:
        Bus(self._window_path).write(
            _indices(address, len(data)), np.frombuffer(data, dtype=np.uint32)
        )

    def get_bitfile_metadata(self, bitfile_name: str, partial: bool = False) -> Any:
        return RuntimeMetadataParser(Metadata(input=str(Path(bitfile_name).with_suffix(".hwh"))))

    def download(self, bitstream: Any, parser: Any = None) -> None:
        self.post_download(bitstream, parser)
