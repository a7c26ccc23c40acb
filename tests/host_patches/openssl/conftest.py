import pytest

from pynq_ecc._device.emulator import CoreEmulator, Emulator
from tests.conformance.relay import Relay


@pytest.fixture(scope="module")
def core():
    with Emulator() as emulator:
        yield emulator


@pytest.fixture
def relay(tmp_path):
    with CoreEmulator() as emulator, Relay(emulator, tmp_path / "window") as relay:
        yield relay
