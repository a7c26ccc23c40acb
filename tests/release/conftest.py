import pytest

import pynq_ecc
from tests.release import programs
from tests.release.mathematics import P256, P384

SHIM_SETTINGS = ("PYNQ_ECC_DEVICE", "PYNQ_ECC_POLICY", "PYNQ_ECC_HARDENED")


@pytest.fixture(scope="module", autouse=True)
def default_settings():
    with pytest.MonkeyPatch.context() as patch:
        for name in SHIM_SETTINGS:
            patch.delenv(name, raising=False)
        yield


@pytest.fixture(scope="module")
def ecc():
    with pynq_ecc.connect(backend="csim", hardened=False) as connection:
        yield connection


@pytest.fixture(params=[P384, P256], ids=lambda curve: curve.name)
def curve(request):
    return request.param


@pytest.fixture
def device():
    """The window of an emulator that the test may damage."""
    with programs.emulator() as window:
        yield window


@pytest.fixture(scope="session")
def example(tmp_path_factory):
    return programs.link("example.c", tmp_path_factory.mktemp("example"))


@pytest.fixture(scope="session")
def keys(tmp_path_factory):
    return programs.link("keys.c", tmp_path_factory.mktemp("keys"))
