"""Whoever is in mid-call keeps everyone else out: in its process, in a fork, or released."""

import fcntl
import itertools
import os
import random
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import partial

import pytest
from pynq_ecc._device.lock import DeviceLock

from host_patches.lib import build as library
from pynq_ecc import DeviceError, reference
from pynq_ecc._device import byte_locks
from pynq_ecc._device.waiting import wait_until
from pynq_ecc._spec import layout
from tests.conformance.drivers import CDriver, load_copy
from tests.conformance.relay import CONTROL, get, is_wiped, map_words
from tests.conformance.samples import works
from tests.pynq_driver.probes import hung
from tests.pynq_driver.processes import PATIENCE, fork, is_locked, python, succeeds
from tests.release import client as released

PAIRS = [*itertools.product(["python", "c"], repeat=2), ("c", "other_c")]
NOBODY = 65534


@pytest.fixture
def words(emulator):
    """Mapped throughout, since closing the device in this process would drop its record lock."""
    return map_words(emulator.device)


def has_started(words):
    return wait_until(lambda: words[CONTROL] == layout.Control.START, PATIENCE)


@contextmanager
def in_mid_call(driver, emulator, words):
    driver.timeouts = (PATIENCE, PATIENCE)
    with ThreadPoolExecutor(1) as pool:
        with hung(emulator):
            call = pool.submit(works, driver)
            assert has_started(words)
            yield
        assert call.result()


def assert_kept_out(driver, core_seconds=PATIENCE):
    usual, driver.timeouts = driver.timeouts, (core_seconds, 0.05)
    with pytest.raises(DeviceError) as error:
        works(driver)
    driver.timeouts = usual
    assert "waiting for the" in str(error.value), "it got the lock"


def keeps_out_released_clients(device):
    def find_it_locked():
        assert not released.Client(device).try_lock(released.CORE_BYTE)

    return succeeds(fork(find_it_locked))


def multiply_often(driver, seed, count=300):
    for x in range(seed, seed + count):
        assert driver.call(layout.MOD_MUL, x=x, y=seed) == (x * seed, 0)


@pytest.mark.parametrize(("first", "second"), [*PAIRS, ("python", "itself"), ("c", "itself")])
def test_each_pair_in_one_process_and_across_a_fork(emulator, words, open_kind, first, second):
    holder = open_kind(first, emulator.device)
    rival = holder if second == "itself" else open_kind(second, emulator.device)
    with in_mid_call(holder, emulator, words):
        assert_kept_out(rival)
        assert succeeds(fork(partial(assert_kept_out, rival)))
        assert keeps_out_released_clients(emulator.device)  # neither took the holder's lock away
        patient = fork(partial(multiply_often, rival, 1, 5))
    assert succeeds(patient)
    assert works(rival)


@pytest.mark.parametrize(("first", "second"), [("python", "c"), ("c", "python"), ("c", "other_c")])
def test_record_locks_alone_let_the_pair_in(
    emulator, words, open_kind, kinds, monkeypatch, tmp_path, first, second
):
    planted = tmp_path / "lock.c"
    planted.write_text((library.LIBRARY / "lock.c").read_text().replace("F_OFD_SETLK", "F_SETLK"))
    for name in ("c", "other_c"):
        monkeypatch.setitem(kinds, name, partial(CDriver, load_copy(tmp_path / name, planted)))
    monkeypatch.setattr(byte_locks, "_F_OFD_SETLK", fcntl.F_SETLK)
    holder, rival = open_kind(first, emulator.device), open_kind(second, emulator.device)
    with in_mid_call(holder, emulator, words), pytest.raises(AssertionError, match="got the lock"):
        assert_kept_out(rival, core_seconds=0.05)


@pytest.mark.parametrize("byte", [released.CORE_BYTE, released.WAITING_BYTE])
def test_a_released_client_keeps_each_driver_out(emulator, open_driver, byte):
    driver = open_driver(emulator.device)
    with released.Client(emulator.device) as client:
        assert client.try_lock(byte)
        assert succeeds(fork(partial(assert_kept_out, driver)))
    assert works(driver)


def test_every_kind_of_client_at_once(emulator, words, open_kind):
    def as_released():
        client = released.Client(emulator.device)
        assert all(client.call("mod_mul", x=x, y=3).x == 3 * x for x in range(300))

    def in_threads(first_seed):
        with ThreadPoolExecutor(6) as pool:
            list(pool.map(multiply_often, 2 * drivers, itertools.count(first_seed, 1000)))

    drivers = [open_kind(kind, emulator.device) for kind in ("python", "c", "other_c")]
    children = [fork(as_released), fork(partial(in_threads, 10**6))]
    in_threads(1)
    assert [succeeds(child) for child in children] == [True, True]
    assert is_wiped(words)


@pytest.mark.parametrize("planted", [False, True], ids=["as it is", "closing at once"])
def test_closing_python_leaves_the_librarys_lock(emulator, words, open_kind, monkeypatch, planted):
    if planted:
        monkeypatch.setattr(DeviceLock, "close", lambda self, close_file, seconds: close_file())
    holder, leaver = open_kind("c", emulator.device), open_kind("python", emulator.device)
    with ThreadPoolExecutor(1) as pool, in_mid_call(holder, emulator, words):
        closed = pool.submit(leaver.close)
        assert bool(wait([closed], timeout=PATIENCE if planted else 0.3).done) == planted
        assert is_locked(emulator.device) != planted
    closed.result()
    assert works(holder)


@contextmanager
def idle_child():
    child = fork(signal.pause)
    try:
        yield
    finally:
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)


def test_a_child_keeps_no_lock_of_a_connection_that_its_parent_closed(emulator, open_kind):
    stayer, leaver = open_kind("c", emulator.device), open_kind("python", emulator.device)
    with idle_child():
        leaver.close()
        assert works(stayer)


def test_a_client_killed_in_mid_call_leaves_no_lock_with_its_relatives(
    emulator, words, open_driver
):
    driver = open_driver(emulator.device)
    with hung(emulator):
        child = fork(lambda: driver.call(layout.MULTIPLY_BASE, scalar=7))
        assert has_started(words)
        assert get(words, "scalar") == 7
        os.kill(child, signal.SIGKILL)
        assert not succeeds(child)
    assert driver.call(layout.MULTIPLY_BASE, scalar=8) == reference.multiply(8)
    assert is_wiped(words)
    assert not keeps_out_released_clients(emulator.device)


def test_clients_killed_at_random_moments(emulator, open_driver):
    driver, source = open_driver(emulator.device), random.Random(5)
    for seed in range(1, 26):
        child = fork(partial(multiply_often, driver, seed, 10**9))
        time.sleep(source.uniform(0, 0.03))
        os.kill(child, signal.SIGKILL)
        assert os.waitpid(child, 0)[1] == signal.SIGKILL
        assert works(driver)


@pytest.mark.skipif(os.geteuid() != 0, reason="chroot needs root")
@pytest.mark.parametrize(("first", "second"), PAIRS)
def test_each_pair_after_a_chroot_a_change_of_user_and_a_fork(
    emulator, words, open_kind, tmp_path, first, second
):
    drivers = [open_kind(kind, emulator.device) for kind in (first, second)]

    def work():
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(multiply_often, drivers, (os.getpid(), 10**8 + os.getpid())))

    def in_jail():
        os.chroot(tmp_path)
        os.setuid(NOBODY)
        child = fork(work)
        work()
        assert succeeds(child)
        for driver in drivers:
            driver.close()

    assert succeeds(fork(in_jail))


def test_programs_with_one_pid_get_different_bytes():
    """Or the second would find its byte locked, if a killed first one had left a child behind."""
    source = """
        import os
        from pynq_ecc._device.byte_locks import DriverLock
        os.getpid = lambda: 1
        print(DriverLock(0)._first)
    """
    assert len({subprocess.check_output(python(source)) for _ in range(3)}) > 1
