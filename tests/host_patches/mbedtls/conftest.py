import pytest

from pynq_ecc._device.emulator import Emulator
from tests.conformance.relay import Relay


@pytest.fixture
def core():
    with Emulator() as emulator:
        yield emulator


@pytest.fixture
def relay(core, tmp_path):
    with Relay(core, tmp_path / "a window's $file") as relay:
        yield relay
