"""What our loader asks of PYNQ, in a guest with no FPGA. A download sets the manager's state."""

import sys
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

CORE = {"type": "xilinx.com:module_ref:pynq_ecc_axi:1.0", "phys_addr": 0xA000_0000}
ENGINE = {"type": "xilinx.com:module_ref:pynq_ecc_cipher_axi:1.0"}

Clocks, Device, PL = SimpleNamespace(fclk0_mhz=100.0), Mock(), Mock()
DefaultIP = DefaultHierarchy = object

# Only the emulated device needs these, and a board makes none.
for name in (
    "pynq.metadata.runtime_metadata_parser",
    "pynq.pl_server.device",
    "pynqmetadata.frontends",
):
    sys.modules[name] = Mock(Device=object)


class Overlay:
    def __init__(self, bitfile_name, download):
        self.bitfile_name, self.ip_dict = bitfile_name, {"core": CORE, "cipher": ENGINE}

    def download(self, dtbo):
        Path("/sys/module/stand_in_manager/parameters/operating").write_text("1")
