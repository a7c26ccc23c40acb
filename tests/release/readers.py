"""The product's own readers of the saved files, each returning plain data.

They have no public names, so this is the one module here that looks inside, and the one to change
when they move. Each function must go on calling the code that the product reads that file with.
"""

import json
import shutil
from contextlib import contextmanager
from dataclasses import asdict
from unittest import mock

from flow.checks import campaign
from flow.synthesis import yosys
from pynq_ecc._bench import results
from pynq_ecc._device.brokered import Brokered
from pynq_ecc._device.bus import Bus
from pynq_ecc._vpn import storm_results


def bench(path):
    """Return `about` and `figures`."""
    return asdict(results.load(path))


def storm(path):
    """Return `server`, `simulated` and `rounds`."""
    loaded = storm_results.read_storm(path)
    rounds = [asdict(r) | {"last_client_seconds": r.last_client_seconds} for r in loaded.rounds]
    return asdict(loaded) | {"rounds": rounds}


def synthesis(path, scratch):
    """Return the estimate. A report is read only while its inputs stand, so pretend they do."""
    saved = json.loads(path.read_text())
    shutil.copy(path, scratch)
    (scratch / "synth").mkdir()
    (scratch / "synth/netlist.json").touch()
    digest = mock.Mock(return_value=saved["inputs_sha256"])
    no_yosys = mock.Mock(side_effect=AssertionError("the saved report was not used"))
    with mock.patch.multiple(yosys, inputs_digest=digest, synthesise=no_yosys):
        return asdict(yosys.size(mock.Mock(directory=scratch), scratch / path.name))


def fault_table(path, section):
    """Return a section as `make faults` prints it, which is all that reads a fault report."""
    return "\n".join(campaign._table(section, json.loads(path.read_text())[section]))


@contextmanager
def another_overlay(device):
    """Have an emulator's window show another identity than the core's, until the block ends."""
    with Brokered(device) as link:
        words = Bus(link.window_path).words
    words[0x1000 // 4] ^= 1
    yield
    words[0x1000 // 4] ^= 1
