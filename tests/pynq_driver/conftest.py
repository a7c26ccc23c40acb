import pytest

from pynq_ecc._connect import open_device
from pynq_ecc._device import board as board_module
from pynq_ecc._device.emulator import DEVICE_VARIABLE, CoreEmulator, Emulator
from tests.pynq_driver.fake_zynq import FakeZynq


@pytest.fixture(autouse=True)
def no_named_device(monkeypatch):
    monkeypatch.delenv(DEVICE_VARIABLE, raising=False)


@pytest.fixture(scope="module")
def shared_emulator():
    with Emulator() as emulator:
        yield emulator


@pytest.fixture(scope="module")
def ecc(shared_emulator):
    with open_device(shared_emulator.device) as connection:
        yield connection


@pytest.fixture(scope="module")
def hardened(shared_emulator):
    with open_device(shared_emulator.device, hardened=True) as connection:
        yield connection


@pytest.fixture(params=["P-384", "P-256"])
def curve(request):
    return request.param


@pytest.fixture
def emulator():
    """An emulator that the test may stop or damage."""
    with Emulator() as own:
        yield own


@pytest.fixture
def victim(emulator):
    """A connection to that emulator."""
    with open_device(emulator.device) as connection:
        yield connection


@pytest.fixture
def core():
    """An emulated core with no broker."""
    with CoreEmulator() as own:
        yield own


@pytest.fixture
def zynq(tmp_path, monkeypatch, core):
    board = FakeZynq(tmp_path, core.device)
    monkeypatch.setattr(board_module, "SYSFS", board.sysfs)
    monkeypatch.setattr(board_module, "DEVICES", board.devices)
    monkeypatch.setattr(board_module, "RUN", tmp_path / "run")
    return board
