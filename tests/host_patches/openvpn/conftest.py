import pytest

from pynq_ecc._device.emulator import Emulator


@pytest.fixture(autouse=True)
def no_inherited_settings(monkeypatch):
    for name in ("PYNQ_ECC_DEVICE", "PYNQ_ECC_POLICY", "PYNQ_ECC_HARDENED"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def core(no_inherited_settings, monkeypatch, request):
    """The C simulation, which every process that the test starts will find.

    An indirect parameter is its broker's time-out.
    """
    with Emulator("csim", timeout=getattr(request, "param", None)) as emulator:
        monkeypatch.setenv("PYNQ_ECC_DEVICE", emulator.device)
        yield emulator
