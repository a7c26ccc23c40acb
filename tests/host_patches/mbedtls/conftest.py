import pytest

from pynq_ecc._device.emulator import CoreEmulator, Emulator
from tests.conformance.relay import Relay


@pytest.fixture
def core():
    with Emulator() as emulator:
        yield emulator


@pytest.fixture
def relay(tmp_path):
    with CoreEmulator() as core, Relay(core, tmp_path / "a window's $file") as relay:
        yield relay
