"""What only the C library does on a board: it probes without waiting, and outlasts a chroot."""

import fcntl
import os
from pathlib import Path

import pytest

from pynq_ecc._device.emulator import Emulator
from tests.conformance.relay import Relay
from tests.host_patches.mbedtls import programs
from tests.host_patches.mbedtls.programs import Dialogue
from tests.host_patches.mbedtls.samples import times_generator
from tests.pynq_driver.fake_zynq import FakeZynq

CLIENT = "../lib/driver_client"
FIVE_G = f"{times_generator(5)[0]:096x}"


@pytest.fixture
def relay(tmp_path):
    with Emulator() as core, Relay(core, tmp_path / "window") as relay:
        yield relay


@pytest.fixture
def zynq(relay, tmp_path):
    return FakeZynq(tmp_path, relay.device)


@pytest.fixture
def opened(zynq, tmp_path):
    with Dialogue([programs.build(CLIENT), tmp_path]) as driver:
        assert driver.ask("multiply 5") == "the core is not open"
        assert driver.ask("open") == f"{zynq.devices}/uio1 (board; P-384, P-256, Curve25519, RSA)"
        yield driver


def test_a_probe_does_not_wait_for_a_busy_core(relay, opened):
    relay.hung = True
    assert opened.ask("multiply 7") == "timed out after 1000 ms: the core did not finish the call"
    assert opened.ask("probe") == "timed out after 0 ms: the core did not finish an earlier call"
    relay.hung = False
    assert opened.ask("multiply 5") == FIVE_G


def test_a_probe_gives_up_on_the_lock(relay, opened):
    with Path(relay.device).open("r+b") as device:
        fcntl.lockf(device, fcntl.LOCK_EX, 1)
        assert "waiting for the core's lock: another process" in opened.ask("probe")
    assert len(relay.requests) == 1
    assert opened.ask("multiply 5") == FIVE_G


@pytest.mark.skipif(os.geteuid() != 0, reason="chroot needs root")
def test_a_core_loaded_after_a_chroot_and_a_change_of_user_is_used(zynq, tmp_path):
    zynq.set_state("unknown")
    (tmp_path / "jail").mkdir()
    with Dialogue([programs.build_plain(CLIENT), tmp_path]) as driver:
        assert "not 'operating'" in driver.ask("open")
        assert driver.ask(f"jail {tmp_path / 'jail'}") == "jailed"
        zynq.set_state("operating")
        assert driver.ask("open").startswith(f"{zynq.devices}/uio1")
        assert driver.ask("multiply 5") == FIVE_G
