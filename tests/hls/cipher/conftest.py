import pytest

from pynq_ecc._device.channel import Channel
from pynq_ecc._device.emulator import CipherEmulator
from pynq_ecc._spec.backends import SIMULATIONS, TIMEOUTS


@pytest.fixture(scope="module", params=SIMULATIONS)
def simulation(request):
    return request.param


@pytest.fixture(scope="module")
def engine(simulation):
    with CipherEmulator(simulation) as emulator:
        yield emulator


@pytest.fixture(scope="module")
def channel(engine, simulation):
    with Channel(engine.device, TIMEOUTS[simulation]) as opened:
        yield opened
