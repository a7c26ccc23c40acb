"""No emulator, descriptor or mapping outlives its owner."""

import gc
import os
import random
import signal
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import pytest

import pynq_ecc
from pynq_ecc import DeviceError
from pynq_ecc._device import descriptors
from pynq_ecc._device import emulator as emulator_module
from pynq_ecc._device.emulator import Emulator
from tests.pynq_driver.probes import link_of
from tests.pynq_driver.processes import ends, fork, python, running, state_of, succeeds


def holdings():
    gc.collect()
    mappings = Path("/proc/self/maps").read_text().count("pynq-ecc-csim")
    return len(list(Path("/proc/self/fd").iterdir())), mappings, [*Path(tempfile.tempdir).iterdir()]


@pytest.fixture(autouse=True)
def own_temporary_folder(monkeypatch, tmp_path):
    """Its name is too long for a socket's."""
    (folder := tmp_path / ("a long name " * 10)).mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))


def core_of(ecc):
    """Return the pid of a connection's emulator."""
    return int(Path(link_of(ecc).window_path).parts[2])


def test_closing_gives_everything_back():
    before = holdings()
    with pynq_ecc.connect() as ecc:
        pid = core_of(ecc)
        assert holdings() > before
    assert state_of(pid) is None
    assert holdings() == before
    ecc.close()
    with pytest.raises(DeviceError, match="closed"):
        ecc.mod_add(1, 2)


def test_a_forgotten_connection_gives_everything_back():
    before = holdings()
    pid = core_of(pynq_ecc.connect())
    assert holdings() == before
    assert state_of(pid) is None


def test_a_closed_connection_stays_closed_beside_an_open_one(monkeypatch, emulator, victim):
    monkeypatch.setenv("PYNQ_ECC_DEVICE", emulator.device)
    with pynq_ecc.connect() as second:
        pass
    with pytest.raises(DeviceError, match="closed"):
        second.mod_add(1, 2)
    assert victim.mod_add(1, 2) == 3


def test_a_stopped_emulator_is_ended_too():
    with Emulator() as emulator:
        os.kill(emulator.core.pid, signal.SIGSTOP)
    assert state_of(emulator.core.pid) is None


def test_a_forked_child_that_closes_leaves_the_emulator_to_its_owner():
    with pynq_ecc.connect() as ecc:
        assert succeeds(fork(lambda: (ecc.mod_add(1, 2), ecc.close())))
        assert ecc.mod_add(2, 3) == 5


def test_the_emulator_ends_with_a_killed_owner_even_if_a_forked_child_lives_on():
    source = """
        import os, sys, pynq_ecc
        ecc = pynq_ecc.connect()
        if os.fork() == 0:
            print(ecc._core.link.window_path.split("/")[2], os.getpid())
        sys.stdin.read()
    """
    with running(python(source)) as owner:
        emulator, child = map(int, owner.stdout.readline().split())
        owner.kill()
        assert ends(emulator)
        assert state_of(child)
    assert ends(child)


@pytest.mark.parametrize(
    ("program", "cause"), [("/bin/false", "did not start"), (__file__, "cannot run")]
)
def test_a_broken_program(program, cause):
    before = holdings()
    with pytest.raises(DeviceError, match=cause):
        Emulator(program=Path(program))
    assert holdings() == before


def test_a_missing_program_names_its_make_target(monkeypatch, tmp_path):
    monkeypatch.setattr(emulator_module, "CHECKOUT", tmp_path)
    with pytest.raises(DeviceError, match="`make emulator-rtl`"):
        pynq_ecc.connect("rtl")
    with pytest.raises(DeviceError, match="`make emulator-csim CONFIG=compact`"):
        Emulator("csim", "compact")


def leaks_when_interrupted(times):
    """Say whether connecting leaks, with a handler that raises at random moments."""

    def connect_often():
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        sys.unraisablehook = lambda _: None  # the alarm may ring inside some `__del__`
        gc.freeze()  # or collecting would take most of the time
        before, source, start = holdings(), random.Random(8), time.monotonic()
        with pynq_ecc.connect():
            length = time.monotonic() - start
        for _ in range(times):
            connections = []
            with suppress(KeyboardInterrupt):
                signal.setitimer(signal.ITIMER_REAL, length * source.random() ** 3 + 1e-6)
                connections.append(pynq_ecc.connect())
                signal.setitimer(signal.ITIMER_REAL, 0)
            for connection in connections:
                connection.close()
        assert holdings() == before
        with pytest.raises(ChildProcessError):
            os.waitpid(-1, os.WNOHANG)

    return not succeeds(fork(connect_often))


def test_ctrl_c_at_random_moments_of_connecting_leaks_nothing():
    assert not leaks_when_interrupted(300)


def test_that_check_fails_if_handlers_are_not_put_off(monkeypatch):
    monkeypatch.setattr(descriptors, "uninterrupted", lambda work: work())
    assert leaks_when_interrupted(100)


def test_a_signal_that_was_put_off_is_handled_afterwards():
    events = []

    def work():
        signal.raise_signal(signal.SIGUSR1)
        events.append("work")

    def handler(number, frame):
        events.append("handler")

    usual = signal.signal(signal.SIGUSR1, handler)
    descriptors.uninterrupted(work)
    assert signal.signal(signal.SIGUSR1, usual) is handler
    assert events == ["work", "handler"]
