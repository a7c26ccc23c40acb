from contextlib import ExitStack, closing
from functools import partial

import pytest

from pynq_ecc._device.window import Window
from tests.brokers import broker_of
from tests.conformance.drivers import CDriver, PythonDriver, load_copy
from tests.conformance.relay import Relay
from tests.pynq_driver.conftest import core, emulator, no_named_device, zynq

__all__ = ["core", "emulator", "no_named_device", "zynq"]


@pytest.fixture(scope="session")
def kinds(tmp_path_factory):
    folder = tmp_path_factory.mktemp("copies")
    copies = {name: partial(CDriver, load_copy(folder / f"{name}.so")) for name in ("c", "other_c")}
    return {"python": PythonDriver.through_broker, **copies}


@pytest.fixture
def cleanup():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def open_kind(kinds, cleanup):
    """Open a kind of driver on a broker's socket."""

    def open_kind(kind, device, hardened=False):
        return cleanup.enter_context(closing(kinds[kind](device, hardened)))

    return open_kind


@pytest.fixture(params=["python", "c", "direct"])
def kind(request):
    """Each driver through a broker, and Python without one."""
    return request.param


@pytest.fixture
def open_driver(kind, open_kind, cleanup):
    """Open the driver on a window. `timeout` is the seconds to wait for the core."""

    def open_driver(window, hardened=False, timeout=None):
        if kind != "direct":
            return open_kind(
                kind, cleanup.enter_context(broker_of(window, timeout)).device, hardened
            )
        link = cleanup.enter_context(Window(window))
        link.timeout = timeout or link.timeout
        return PythonDriver(link, hardened)

    return open_driver


@pytest.fixture
def relay(core, tmp_path):
    with Relay(core, tmp_path / "a window's $file") as relay:
        yield relay


@pytest.fixture
def driver(relay, open_driver):
    """Each driver in turn, on the relay."""
    return open_driver(relay.window)
