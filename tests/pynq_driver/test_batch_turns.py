"""A batch keeps the core busy, and still keeps every rule of a single call."""

import fcntl
import math
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from types import SimpleNamespace

import pytest
from pynq_ecc._spec.locks import FIRST_TICKET

from flow.engines.ecc.config import COMPACT, FULL
from flow.engines.ecc.formulas import commands
from flow.engines.ecc.program import compile_program
from pynq_ecc import DeviceError
from pynq_ecc._connect import open_device
from pynq_ecc._device import batch, byte_locks, queue
from pynq_ecc._device.waiting import Patience, wait_until
from pynq_ecc._spec import layout
from pynq_ecc._spec.curves import P256
from pynq_ecc._spec.isa import INSTRUCTION, STEP, Port
from tests.conformance.relay import CONTROL, Relay, get, is_wiped, map_words, put, put_results
from tests.conformance.sleepers import IN_MID_CALL, asleep_with, stop
from tests.conformance.test_stopped_clients import SHORT_LEASE, stop_at_random
from tests.pynq_driver.probes import leftovers, window_of, word_of
from tests.pynq_driver.processes import PATIENCE, fork, succeeds
from tests.pynq_driver.test_sharing import interrupted_at, under_lock
from tests.release import client as released


@pytest.fixture(autouse=True)
def long_turns(monkeypatch):
    monkeypatch.setattr(batch, "TURN_SECONDS", math.inf)


@pytest.fixture
def relayed(emulator, tmp_path):
    with Relay(emulator, tmp_path / "window") as relay, open_device(relay.device) as ecc:
        relay.requests.clear()
        yield relay, ecc


def times(ecc, factors, secret=7, on_packing=lambda index: None, between_turns=lambda: None):
    """Return some products, from a batch of the shortest command."""
    pack, products = ecc._core.packer(layout.MOD_MUL, P256, ("x", "y"), brief=True), []

    def jobs():
        for index, factor in enumerate(factors):
            on_packing(index)
            yield pack(factor, secret), None

    def accept(request, response, _):
        ecc._core.check(request, response, (), ())
        products.append(response.x)

    batch.Batch(window_of(ecc), jobs(), accept).run(between_turns)
    return products


def test_an_item_is_packed_once_the_one_before_has_started(relayed):
    def see_the_last_one_start(index):
        assert wait_until(lambda: len(relay.requests) >= index, 5)

    (relay, ecc), turns = relayed, []
    products = times(ecc, [1, 2, 3], 7, see_the_last_one_start, lambda: turns.append("ended"))
    assert products == [7, 14, 21] and len(turns) < 3
    assert is_wiped(relay.words)


def test_what_a_killed_client_left_does_no_harm(victim):
    window_of(victim).bus.words[word_of("x", 11)] = 1
    assert times(victim, [1, 2]) == [7, 14]


def test_a_turn_ends_by_itself_and_the_next_checks_the_overlay(victim, monkeypatch):
    def replace_the_overlay():
        window_of(victim).bus.words[word_of("identity")] ^= 1

    monkeypatch.setattr(batch, "TURN_SECONDS", 0)
    with pytest.raises(DeviceError, match="another overlay"):
        times(victim, [1, 2], between_turns=replace_the_overlay)


class SlowReader:
    """A mapping whose reader is always held up until the core has finished."""

    def __init__(self, words):
        self.words, self.item = words, words.item

    def __getitem__(self, index):
        assert wait_until(lambda: self.words[CONTROL] & layout.Control.IDLE, PATIENCE)
        return self.words[index]

    def __setitem__(self, index, value):
        self.words[index] = value


def test_a_response_that_was_overwritten_is_asked_for_again(relayed, monkeypatch):
    relay, ecc = relayed
    with monkeypatch.context() as patch:
        patch.setattr(window_of(ecc).bus, "words", slow := SlowReader(window_of(ecc).bus.words))
        assert times(ecc, [1, 2, 3]) == [7, 14, 21]
    vars(slow).clear()
    assert [get(request, "x") for request in relay.requests] == [1, 2, 1, 2, 3]
    assert len({get(request, "tag") for request in relay.requests}) == 5
    assert is_wiped(relay.words)


def port_writes(microcode, command):
    """Return the clock in which a command writes each word of its results, and its tag's echo."""
    clock, clocks = 0, {}
    for step in map(STEP.unpack, microcode.steps[microcode.routines[command].first_step :]):
        for word in microcode.instructions[step["first"] : step["last"] + 1]:
            fields, clock = INSTRUCTION.unpack(word), clock + 1
            if fields["port_op"] in (Port.WRITE_RESULT, Port.ECHO):
                clocks[fields["address"]] = clock
            if fields["port_op"] == Port.WRITE_STATUS:
                return clocks
        clock += step["repeats"] * (step["last"] + 1 - step["first"])
    raise AssertionError("the command never ends")


@pytest.mark.parametrize(
    "config", [pytest.param(FULL, marks=pytest.mark.slow), COMPACT], ids=["full", "compact"]
)
def test_the_tag_is_echoed_before_a_reader_of_a_new_result_can_look(config):
    """A read takes three clocks at least, and the rest of the response is read in between."""
    microcode, end = compile_program(config), layout.RESPONSE[-1].end
    for operation, curve, hardened in commands.supported(config.features):
        if operation in (layout.MULTIPLY, layout.MULTIPLY_BASE, layout.SIGN, layout.VERIFY):
            clocks = port_writes(microcode, operation.command(curve, hardened))
            echo = clocks[layout.FIELDS["tag_echo"].offset]
            results = range(layout.FIELDS["result_x"].offset, layout.FIELDS["result_y"].end)
            slack = min(3 * (end - at) - (echo - clocks[at]) for at in results)
            assert 0 < slack < 3 * (end - results[-1])  # and the echo does come last


@pytest.mark.parametrize("field", ["tag_echo", "command_echo", "result_x", "result_sum", "status"])
def test_a_spoilt_response_is_a_fault(relayed, field):
    relay, ecc = relayed
    relay.spoil = lambda words: put(words, field, 5)
    with pytest.raises(DeviceError, match="device fault"):
        times(ecc, [1, 2, 3])
    assert is_wiped(relay.words)


def test_a_core_that_hangs_in_mid_batch(relayed):
    relay, ecc = relayed
    window_of(ecc).timeout, relay.hung = 0.05, True
    with pytest.raises(DeviceError, match="timed out"):
        times(ecc, [1, 2, 3])
    assert is_wiped(relay.words)


@pytest.mark.parametrize("rival", ["thread", "driver", "process", "released", "closer"])
def test_a_waiting_client_gets_in_before_the_next_item(emulator, victim, rival):
    """The rival arrives during the second item, or the third if a turn has ended by then."""
    lock, (log, note), rivals = window_of(victim).bus.lock, os.pipe(), {}
    announce = partial(os.write, note, b"R")
    other = byte_locks.DriverLock(os.open(emulator.device, os.O_RDWR))

    def as_a_driver():
        assert other.take(Patience(PATIENCE)) and announce()
        other.release()

    def as_released():
        descriptor = os.open(emulator.device, os.O_RDWR)
        for byte in (released.WAITING_BYTE, released.CORE_BYTE):
            fcntl.lockf(descriptor, fcntl.LOCK_EX, 1, byte)
        announce()

    def has_queued():
        if rival != "process":
            return lock.is_wanted()
        # Until its ticket says that it waits, it may still draw one behind the batch's next.
        ticket = lock.queue.file.find(fcntl.F_WRLCK, FIRST_TICKET, 0)
        return ticket and ticket.kind == fcntl.F_RDLCK

    def on_packing(index):
        os.write(note, b"b")
        if index >= 2 and not rivals and lock.is_mine():
            work = {
                "driver": as_a_driver,
                "released": as_released,
                "closer": partial(lock.between_calls, announce, PATIENCE),
            }.get(rival, partial(under_lock, victim, announce))
            forks = rival in ("process", "released")
            rivals[index] = partial(succeeds, fork(work)) if forks else pool.submit(work).result
            assert wait_until(has_queued, PATIENCE)

    with ThreadPoolExecutor(1) as pool:
        assert times(victim, range(5), on_packing=on_packing) == [0, 7, 14, 21, 28]
    ((arrival, wait_for_rival),) = rivals.items()
    wait_for_rival()
    assert os.read(log, 100) == {2: b"bbbRbb", 3: b"bbbbRb"}[arrival]
    for descriptor in (log, note, other.file.descriptor):
        os.close(descriptor)


def test_ctrl_c_at_every_line(victim, monkeypatch):
    monkeypatch.setattr(batch, "_QUICK_POLLS", 1)
    step = 0
    while interrupted_at(step, lambda: times(victim, [1, 2])):
        assert leftovers(victim) == []
        assert not window_of(victim).bus.lock.is_mine()
        step += 1
    assert step > 250


@pytest.mark.slow
def test_closing_in_a_signal_handler_at_every_line(emulator, monkeypatch):
    def handler(number, frame):
        ecc.close()
        assert is_wiped(words)

    def call():
        try:
            assert times(ecc, [1, 2]) == [7, 14]
        except DeviceError as error:
            assert "closed" in str(error)

    monkeypatch.setattr(batch, "_QUICK_POLLS", 1)
    words, step = map_words(emulator.device), 0
    while (ecc := open_device(emulator.device)) and interrupted_at(step, call, handler):
        assert is_wiped(words)
        step += 1
    ecc.close()
    assert step > 250


def test_beside_a_stopped_client_each_item_runs_twice(relayed):
    relay, ecc = relayed
    with asleep_with(relay.device, *IN_MID_CALL):
        assert times(ecc, [1, 2]) == [7, 14]
        assert [get(request, "x") for request in relay.requests] == [1, 1, 2, 2]
        relay.spoil = lambda words: put_results(words, 0, 0)
        assert times(ecc, [1, 2]) == [7, 14]


@pytest.mark.parametrize("heeds_its_lease", [True, False])
def test_a_resumed_batch_trusts_nothing(relayed, monkeypatch, heeds_its_lease):
    """It is stopped while it waits, and finds another's result under its own tag."""
    relay, ecc = relayed
    monkeypatch.setattr(queue, "_LEASE", 0.3 if heeds_its_lease else PATIENCE)
    monkeypatch.setattr(queue, "_BEAT", 0.1)
    relay.hung = True
    client = fork(lambda: os._exit(times(ecc, [1, 2, 3]) != [7, 14, 21]))
    assert wait_until(lambda: relay.words[CONTROL] == layout.Control.START, PATIENCE)
    stop(client)
    relay.spoil, relay.hung = lambda words: put_results(words, 1001000, 0), False
    time.sleep(0.4)
    os.kill(client, signal.SIGCONT)
    assert succeeds(client) == heeds_its_lease
    assert is_wiped(relay.words)


def test_a_batch_that_lost_its_turn_while_packing_writes_no_request(relayed, monkeypatch):
    def oversleep(index):
        if index == 1:
            assert wait_until(window._is_idle, PATIENCE)
            time.sleep(0.35)
            monkeypatch.setattr(window, "_abandon", look_and_abandon)

    def look_and_abandon():
        found.append(get(relay.words, "x"))
        abandon()

    (relay, ecc), found = relayed, []
    window = window_of(ecc)
    abandon = window._abandon
    monkeypatch.setattr(queue, "_LEASE", 0.3)
    monkeypatch.setattr(queue, "_BEAT", 0.1)
    assert times(ecc, [1, 2], on_packing=oversleep) == [7, 14]
    assert found[0] == 0


def test_random_stops_of_two_batches(emulator, victim, monkeypatch):
    def call(operation, x, y):
        products = times(victim, range(x, x + 8), y)
        assert products == [factor * y for factor in range(x, x + 8)]
        return products[0], 0

    monkeypatch.setattr(queue, "_LEASE", SHORT_LEASE)
    monkeypatch.setattr(queue, "_BEAT", SHORT_LEASE / 4)
    stop_at_random([SimpleNamespace(call=call)] * 2, 20, SHORT_LEASE)
