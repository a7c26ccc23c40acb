"""Threads, children and processes share a core, whatever befalls them or the broker."""

import itertools
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

import pytest

from pynq_ecc import DeviceError, reference
from pynq_ecc._device.waiting import wait_until
from pynq_ecc._spec import layout
from tests.brokers import NOBODY, Activated
from tests.conformance.relay import CONTROL, get, is_wiped, map_words
from tests.conformance.samples import works
from tests.pynq_driver.probes import hung
from tests.pynq_driver.processes import PATIENCE, fork, succeeds

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="chroot needs root")


@pytest.fixture(params=["python", "c"])
def kind(request):
    return request.param


@pytest.fixture
def system(cleanup):
    return cleanup.enter_context(Activated(cipher=False))


@pytest.fixture
def driver(system, open_kind, kind):
    return open_kind(kind, system.device)


@pytest.fixture
def words(system):
    return map_words(system.core.device)


def has_started(words):
    return wait_until(lambda: words[CONTROL] == layout.Control.START, PATIENCE)


def multiply_often(driver, seed, count=300):
    for x in range(seed, seed + count):
        assert driver.call(layout.MOD_MUL, x=x, y=seed) == (x * seed, 0)


def sockets():
    found = set()
    for descriptor in Path("/proc/self/fd").iterdir():
        with suppress(FileNotFoundError):
            found.add(str(descriptor.readlink()))
    return {name for name in found if name.startswith("socket:")}


def test_every_kind_of_client_at_once(system, words, open_kind):
    def in_threads(first_seed):
        with ThreadPoolExecutor(6) as pool:
            list(pool.map(multiply_often, 2 * drivers, itertools.count(first_seed, 1000)))

    drivers = [open_kind(kind, system.device) for kind in ("python", "c", "other_c")]
    child = fork(partial(in_threads, 10**6))
    in_threads(1)
    assert succeeds(child) and is_wiped(words)


def test_a_child_keeps_the_brokers_socket_but_no_session(system, words, open_kind, kind):
    def in_child():
        assert len(sockets() & own) == 1
        print(file=os.fdopen(told, "w"), flush=True)
        assert works(driver)

    before, (heard, told) = sockets(), os.pipe()
    driver = open_kind(kind, system.device)
    with ThreadPoolExecutor(1) as pool, os.fdopen(heard) as news:
        with hung(system.core):
            call = pool.submit(works, driver)
            assert has_started(words)
            own = sockets() - before
            assert len(own) == 2
            child = fork(in_child)
            os.close(told)
            news.readline()
        assert call.result() and succeeds(child)


def test_a_client_that_is_killed_in_mid_call_leaves_nothing(system, words, driver):
    with hung(system.core):
        child = fork(lambda: driver.call(layout.MULTIPLY_BASE, scalar=7))
        assert has_started(words) and get(words, "scalar") == 7
        os.kill(child, signal.SIGKILL)
        assert not succeeds(child)
    assert wait_until(lambda: is_wiped(words), PATIENCE)
    assert driver.call(layout.MULTIPLY_BASE, scalar=8) == reference.multiply(8)


def test_a_client_that_is_stopped_in_mid_call_holds_nobody_up(system, words, driver):
    with hung(system.core):
        child = fork(partial(multiply_often, driver, 5, 3))
        assert has_started(words)
        os.kill(child, signal.SIGSTOP)
    multiply_often(driver, 1000, 3)
    os.kill(child, signal.SIGCONT)
    assert succeeds(child)


def test_a_call_outlives_the_broker_that_took_it(system, words, driver):
    with ThreadPoolExecutor(1) as pool:
        with hung(system.core):
            call = pool.submit(driver.call, layout.MULTIPLY_BASE, scalar=7)
            assert has_started(words)
            system.restart()
        assert call.result() == reference.multiply(7)
    assert is_wiped(words)


def test_a_broker_that_has_gone_for_good_is_a_prompt_error(emulator, open_kind, kind):
    driver = open_kind(kind, emulator.device)
    emulator.broker.close()
    with pytest.raises(DeviceError, match=r"cannot reach the broker at .*No such file"):
        works(driver)


@needs_root
def test_after_a_chroot_a_change_of_user_a_fork_and_the_brokers_restart(system, driver, tmp_path):
    def in_jail():
        os.chroot(tmp_path)
        os.setuid(NOBODY)
        assert works(driver)
        signal.raise_signal(signal.SIGSTOP)
        worker = fork(partial(multiply_often, driver, 1, 20))
        multiply_often(driver, 1000, 20)
        assert succeeds(worker)

    Path(system.device).chmod(0o600)
    child = fork(in_jail)
    assert os.WIFSTOPPED(os.waitpid(child, os.WUNTRACED)[1])
    system.restart()
    os.kill(child, signal.SIGCONT)
    assert succeeds(child)


@needs_root
def test_a_user_outside_the_group_is_told_so(system, open_kind, kind):
    def as_nobody():
        os.setuid(NOBODY)
        with pytest.raises(DeviceError, match=r"Permission denied.*group pynq-ecc"):
            open_kind(kind, system.device)

    Path(system.device).chmod(0o600)
    assert succeeds(fork(as_nobody))


def test_the_library_sends_no_key_to_whatever_has_taken_its_descriptors_number(
    system, open_kind, tmp_path
):
    def as_a_daemon():
        driver = open_kind("c", system.device)
        with (tmp_path / "log").open("wb") as log:
            for each in list(Path("/proc/self/fd").iterdir()):
                if each.is_socket():
                    os.dup2(log.fileno(), int(each.name))
        assert works(driver)

    assert succeeds(fork(as_a_daemon)) and (tmp_path / "log").read_bytes() == b""


def test_a_socket_with_a_long_path(system, open_kind, kind, tmp_path):
    link = tmp_path / ("a long name " * 12)
    link.symlink_to(system.device)
    assert works(open_kind(kind, str(link)))
