"""A client that is stopped keeps nobody waiting for long, and costs nobody a wrong answer."""

import itertools
import mmap
import os
import random
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial

import pytest

from host_patches.lib import build as library
from pynq_ecc import DeviceError
from pynq_ecc._device import queue
from pynq_ecc._device.waiting import wait_until
from pynq_ecc._spec import layout, locks
from tests.conformance.drivers import CDriver, load_copy
from tests.conformance.relay import CONTROL, get, is_wiped, map_words, put, put_results
from tests.conformance.samples import works
from tests.conformance.sleepers import (
    IN_MID_CALL,
    LOADING,
    RELEASED_AND_WAITING,
    RELEASED_IN_MID_CALL,
    WAITING,
    asleep_with,
    child,
    stop,
)
from tests.pynq_driver.processes import PATIENCE, fork, state_of, succeeds
from tests.release import client as released

KINDS = ("python", "c")
LEASE = locks.LEASE_MILLISECONDS / 1000
SHORT_LEASE = 0.08


def changed_copy(folder, *changes):
    """Return the C driver, with some text of its queue replaced."""
    text = (library.LIBRARY / "queue.c").read_text()
    for old, new in changes:
        assert old in text
        text = text.replace(old, new)
    (folder / "queue.c").write_text(text)
    return partial(CDriver, load_copy(folder / "changed.so", folder / "queue.c"))


@pytest.mark.parametrize(
    ("held", "runs"), [(IN_MID_CALL, 2), (WAITING, 1), (RELEASED_AND_WAITING, 1)]
)
def test_a_stopped_client_is_waited_for_once(relay, driver, held, runs):
    with asleep_with(relay.device, *held):
        assert works(driver)
        driver.timeouts = (PATIENCE, 0.01)
        relay.requests.clear()
        assert works(driver)
        assert len({get(request, "tag") for request in relay.requests}) == runs
    relay.requests.clear()
    assert works(driver)
    assert len(relay.requests) == 1
    assert is_wiped(relay.words)


@pytest.mark.parametrize("held", [RELEASED_IN_MID_CALL, LOADING])
def test_a_client_that_could_not_notice_is_never_passed(relay, driver, held):
    driver.timeouts = (PATIENCE, 1.3 * LEASE)
    with asleep_with(relay.device, *held) as pid, pytest.raises(DeviceError, match="lock") as error:
        works(driver)
    assert (f"process {pid}" in str(error.value)) == (held == RELEASED_IN_MID_CALL)


def test_a_released_client_stays_out_of_a_takeover_when_the_stopped_one_dies(relay, driver):
    def find_it_locked():
        assert not released.Client(relay.device).try_lock(released.CORE_BYTE)

    relay.hung = True
    with ThreadPoolExecutor(1) as pool:
        with asleep_with(relay.device, *IN_MID_CALL):
            call = pool.submit(works, driver)
            assert wait_until(lambda: relay.words[CONTROL] == layout.Control.START, PATIENCE)
        kept_out = succeeds(fork(find_it_locked))
        relay.hung = False
        assert call.result() and kept_out


def write_own_operands(words):
    """As a client does that was stopped just after it wrote its tag."""
    for name, value in (("x", 1000), ("y", 1001), ("request_sum", 2001)):
        put(words, name, value)


STRAYS = {
    "its operands": ("spoil_request", write_own_operands),
    "half a request": ("spoil_request", lambda words: put(words, "y", 5)),
    "the end of its wipe": ("spoil", lambda words: put_results(words, 0, 0)),
    "the start of its wipe": ("spoil", lambda words: put(words, "status", 0)),
}


def test_what_a_client_writes_as_it_wakes_changes_no_answer(relay, driver):
    with asleep_with(relay.device, *IN_MID_CALL):
        for moment, stray in STRAYS.values():
            setattr(relay, moment, stray)
            assert works(driver)
            # Again, in the second of the two runs.
            relay.spoil = lambda _, moment=moment, stray=stray: setattr(relay, moment, stray)
            assert works(driver)


@pytest.mark.parametrize("stray", ["its operands", "the end of its wipe"])
def test_a_single_run_would_be_fooled(relay, driver, stray):
    setattr(relay, *STRAYS[stray])
    assert not works(driver)


def is_right_after_a_stop(relay, driver):
    """Stop the client while it waits, and leave it another's result under its own tag."""
    relay.hung = True
    driver.timeouts = (1.2 * LEASE, LEASE / 2)  # neither runs on while it is stopped
    client = fork(lambda: os._exit(not works(driver)))
    assert wait_until(lambda: relay.words[CONTROL] == layout.Control.START, PATIENCE)
    stop(client)
    relay.spoil, relay.hung = lambda words: put_results(words, 1001000, 0), False
    time.sleep(1.3 * LEASE)
    os.kill(client, signal.SIGCONT)
    return succeeds(client)


def test_a_resumed_client_trusts_nothing_and_calls_again(relay, driver):
    assert is_right_after_a_stop(relay, driver)
    assert is_wiped(relay.words)


@pytest.mark.parametrize("kind", KINDS)
def test_that_check_fails_if_it_ignores_its_lease(
    relay, kinds, open_kind, monkeypatch, tmp_path, kind
):
    monkeypatch.setattr(queue, "_LEASE", 10 * PATIENCE)
    monkeypatch.setitem(kinds, "c", changed_copy(tmp_path, ("PYNQ_ECC_LEASE", "INT64_MAX")))
    assert not is_right_after_a_stop(relay, open_kind(kind, relay.device))


def test_a_waiter_comes_before_the_next_item_of_every_batch(relay, open_kind):
    def batch(driver, number):
        for _ in range(5):
            assert driver.call(layout.MOD_MUL, x=number, y=1) == (number, 0)

    def has_ticket(pid):
        return any(lock.pid == pid for lock in watcher._tickets(locks.FIRST_TICKET, 2**63 - 1))

    drivers = [open_kind(kind, relay.device) for kind in KINDS]
    relay.requests.clear()
    relay.hung, batches = True, []
    with released.Client(relay.device) as file:
        watcher = queue.Queue(file.descriptor)
        for number, driver in enumerate(3 * drivers):
            batches.append(fork(partial(batch, driver, number)))
            assert wait_until(lambda: has_ticket(batches[-1]), PATIENCE)
    relay.hung = False
    assert all([succeeds(pid) for pid in batches])  # noqa: C419 (each must be waited for)
    assert [get(request, "x") for request in relay.requests[:6]] == [*range(6)]


def stop_at_random(drivers, count, lease):
    """Stop one of two busy clients until the other gets on. Each ends at its first wrong answer."""
    calls, source = memoryview(mmap.mmap(-1, 16)).cast("Q"), random.Random(1)

    def multiply_for_ever(index):
        secret = 2**200 + index
        for x in itertools.count(1):
            assert drivers[index].call(layout.MOD_MUL, x=x, y=secret) == (x * secret, 0)
            calls[index] += 1

    def gets_on(index):
        goal = calls[index] + 3
        wait_until(lambda: calls[index] >= goal or not state_of(pids[index]), PATIENCE)
        return calls[index] >= goal

    with ExitStack() as stack:
        pids = [stack.enter_context(child(partial(multiply_for_ever, i))) for i in range(2)]
        for _ in range(count):
            index = source.randrange(2)
            time.sleep(source.uniform(0, lease / 20))
            stop(pids[index])
            assert gets_on(1 - index)
            os.kill(pids[index], signal.SIGCONT)  # into the midst of the other's calls
            assert gets_on(index)


@pytest.mark.parametrize(
    "lease", [SHORT_LEASE, pytest.param(LEASE, marks=pytest.mark.slow)], ids=["short", "real"]
)
@pytest.mark.parametrize(
    ("pair", "count"), [(KINDS, 120), (2 * KINDS[:1], 40), (2 * KINDS[1:], 40)]
)
def test_two_hundred_random_stops(
    emulator, kinds, open_kind, monkeypatch, tmp_path, pair, count, lease
):
    monkeypatch.setattr(queue, "_LEASE", lease)
    monkeypatch.setattr(queue, "_BEAT", lease / 4)
    times = (
        ("PYNQ_ECC_LEASE", f"{int(lease * 1e9)}"),
        ("PYNQ_ECC_BEAT_MILLISECONDS", f"{int(lease * 250)}"),
    )
    monkeypatch.setitem(kinds, "c", changed_copy(tmp_path, *times))
    drivers = [open_kind(kind, emulator.device) for kind in pair]
    stop_at_random(drivers, count, lease)
    assert works(drivers[0])
    assert is_wiped(map_words(emulator.device))
