from contextlib import ExitStack, closing
from functools import partial

import pytest

from tests.conformance.drivers import CDriver, PythonDriver, load_copy
from tests.conformance.relay import Relay
from tests.pynq_driver.conftest import emulator, no_named_device, zynq

__all__ = ["emulator", "no_named_device", "zynq"]


@pytest.fixture(scope="session")
def kinds(tmp_path_factory):
    folder = tmp_path_factory.mktemp("copies")
    copies = {name: partial(CDriver, load_copy(folder / f"{name}.so")) for name in ("c", "other_c")}
    return {"python": PythonDriver, **copies}


@pytest.fixture
def open_kind(kinds, tmp_path):
    with ExitStack() as cleanup:

        def open_kind(kind, device=None, hardened=False):
            return cleanup.enter_context(closing(kinds[kind](device, tmp_path, hardened)))

        yield open_kind


@pytest.fixture(params=["python", "c"])
def open_driver(request, open_kind):
    return partial(open_kind, request.param)


@pytest.fixture
def relay(emulator, tmp_path):
    with Relay(emulator, tmp_path / "a window's $file") as relay:
        yield relay


@pytest.fixture
def driver(relay, open_driver):
    """Each driver in turn, on the relay."""
    return open_driver(relay.device)
