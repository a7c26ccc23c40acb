import pytest

from tests.pynq_driver.service.services import make_credentials, service


@pytest.fixture(scope="module")
def shared(shared_emulator):
    """A service on loopback, with neither TLS nor a token."""
    with service(shared_emulator.device, tests_ed25519=True) as running:
        yield running


@pytest.fixture(scope="module")
def credentials(tmp_path_factory):
    return make_credentials(tmp_path_factory.mktemp("credentials"))
