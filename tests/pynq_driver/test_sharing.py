"""Many clients on one core, some of which die or are interrupted."""

import fcntl
import itertools
import os
import signal
import sys
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import pytest

import pynq_ecc
from pynq_ecc import DeviceError, reference
from pynq_ecc._connect import open_device
from pynq_ecc._device import byte_locks
from tests.conformance.relay import is_wiped, map_words
from tests.conformance.sleepers import IN_MID_CALL, asleep_with
from tests.pynq_driver.mixed_calls import make_mixed_calls
from tests.pynq_driver.probes import leftovers, window_of
from tests.pynq_driver.processes import (
    PATIENCE,
    fork,
    is_locked,
    python,
    running,
    succeeds,
)

G = reference.generator()


def test_ten_thousand_calls_from_threads_children_and_processes(emulator, victim):
    each = 1250
    client = [sys.executable, Path(__file__).with_name("mixed_calls.py")]
    with ExitStack() as stack:
        processes = [
            stack.enter_context(running([*client, str(seed), str(each)], emulator.device))
            for seed in (0, 1)
        ]
        for process in processes:
            assert process.stdout.readline() == "connected\n"
        children = [fork(partial(make_mixed_calls, victim, seed, each)) for seed in (2, 3)]
        second = stack.enter_context(open_device(emulator.device, hardened=True))
        with ThreadPoolExecutor(4) as pool:
            done = pool.map(make_mixed_calls, [victim, second] * 2, range(4, 8), [each] * 4)
            assert list(done) == [each] * 4
        assert [succeeds(child) for child in children] == [True, True]
        assert [process.stdout.read() for process in processes] == [f"{each}\n"] * 2


def test_that_check_fails_without_the_lock(emulator, victim, monkeypatch):
    monkeypatch.setattr(byte_locks.ByteLocks, "try_lock", lambda *arguments: True)
    children = [fork(partial(make_mixed_calls, victim, seed, 2000)) for seed in range(3)]
    outcomes = [succeeds(child) for child in children]
    assert not all(outcomes)


def under_lock(ecc, work):
    return window_of(ecc).bus.lock.run(work, PATIENCE, pytest.fail)


def test_opening_and_closing_a_second_connection_keeps_the_lock(emulator, victim):
    second = open_device(emulator.device)
    assert under_lock(victim, lambda: second.close() or is_locked(emulator.device))
    assert not is_locked(emulator.device)


def test_waiting_for_another_thread_times_out(victim):
    window_of(victim).lock_timeout = 0.05
    with ThreadPoolExecutor(1) as pool:
        error = under_lock(victim, lambda: pool.submit(victim.mod_add, 1, 2).exception())
        assert "waiting for the lock" in str(error)
        assert pool.submit(victim.mod_add, 1, 2).result() == 3


def test_a_call_from_inside_a_call_is_refused(victim):
    with pytest.raises(DeviceError, match="inside another"):
        under_lock(victim, lambda: victim.mod_add(1, 2))
    assert victim.mod_add(1, 2) == 3


def interrupted_at(step, call, handler=signal.default_int_handler):
    """Run a signal handler at the driver's `step`th line. Say whether it got that far."""
    package, steps = str(Path(pynq_ecc.__file__).parent), itertools.count()

    def trace(frame, event, argument):
        name = frame.f_code.co_filename
        if not name.startswith(package):
            return None
        if any(each.f_code.co_name == "wait_until" for each, _ in traceback.walk_stack(frame)):
            return None  # polls vary in number, and would shift the later steps
        if next(steps) == step:
            handler(signal.SIGINT, frame)
        return trace

    sys.settrace(trace)
    try:
        call()
    except (KeyboardInterrupt, SystemExit):
        return True
    finally:
        sys.settrace(None)
    return next(steps) > step


def test_ctrl_c_at_every_line_of_a_call(emulator, victim):
    other_driver = byte_locks.DriverLock(os.open(emulator.device, os.O_RDWR))

    def lock_is_free():
        assert not window_of(victim).bus.lock.queue.file.find(fcntl.F_WRLCK, 0, 0)

    window_of(victim).lock_timeout = 1
    with ThreadPoolExecutor(1) as pool:
        step = 0
        while interrupted_at(step, lambda: victim.mod_mul(11, 13)):
            assert leftovers(victim) == []
            assert succeeds(fork(lock_is_free))
            assert other_driver.try_bytes(0, 2)
            other_driver.release()
            assert pool.submit(victim.mod_add, step, 1).result() == step + 1
            step += 1
    os.close(other_driver.file.descriptor)
    assert step > 100


@pytest.mark.parametrize("exits", [True, False])
def test_closing_in_a_signal_handler_at_every_line_of_a_call(emulator, exits):
    def handler(number, frame):
        ecc.close()
        assert is_wiped(words)  # already, since the handler may end the process at once
        if exits:
            sys.exit()

    def call():
        try:
            assert ecc.mod_mul(11, 13) == 143
        except DeviceError as error:
            assert not exits and "closed" in str(error)

    words, step = map_words(emulator.device), 0
    while ecc := open_device(emulator.device):
        if not interrupted_at(step, call, handler):
            break
        assert is_wiped(words)
        assert not hasattr(window_of(ecc).bus, "words")
        step += 1
    ecc.close()
    assert step > 100


def test_the_log_names_a_stopped_client_once(emulator, victim, caplog):
    with asleep_with(emulator.device, *IN_MID_CALL) as pid:
        assert victim.multiply_many([1, 1], [G, G]) == [G, G]
    assert caplog.messages == [f"pynq-ecc: process {pid} is stopped or stuck: going ahead of it"]


def test_ctrl_c_to_the_process_group_spares_the_private_emulator():
    source = """
        import signal, pynq_ecc
        signal.signal(signal.SIGINT, signal.default_int_handler)
        with pynq_ecc.connect() as ecc:
            try:
                print("busy")
                ecc.multiply_many(range(100_000))
            except KeyboardInterrupt:
                print(ecc.mod_mul(6, 7))
    """
    with running(python(source), start_new_session=True) as notebook:
        assert notebook.stdout.readline() == "busy\n"
        time.sleep(0.1)
        os.killpg(notebook.pid, signal.SIGINT)
        assert notebook.stdout.read() == "42\n"
