"""A hung, foreign or lying core gives either driver an error, and no result."""

import os
import signal
import threading

import pytest

from pynq_ecc import DeviceError, InvalidInput, reference
from pynq_ecc._device.waiting import wait_until
from pynq_ecc._spec import layout
from pynq_ecc._spec.curves import P384
from pynq_ecc._spec.layout import Status
from tests.conformance.relay import (
    BUFFER,
    CONTROL,
    get,
    is_wiped,
    put,
    put_results,
    section,
)
from tests.conformance.samples import inputs_for, works
from tests.pynq_driver.processes import PATIENCE, ends

G, DIGEST = reference.generator(), bytes(range(48))
GOOD, WRONG = reference.sign(1, DIGEST, 99), (5, 6)
BRIEFLY = 2  # seconds, which on a busy host must still do for the known-answer test


def flipping(word):
    def flip(words):
        words[BUFFER + word] ^= 1 << word % 32

    return flip


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("status", "valid status|not a known one"),
        ("tag_echo", "tag"),
        ("command_echo", "command"),
        *((name, "checksum|corrupted") for name in ("result_x", "result_y", "result_sum")),
    ],
)
def test_a_flipped_bit_in_any_word_of_a_response_is_caught(relay, driver, name, cause):
    for word in range(layout.FIELDS[name].offset, layout.FIELDS[name].end):
        relay.spoil = flipping(word)
        with pytest.raises(DeviceError, match=cause):
            works(driver)
        assert is_wiped(relay.words)
    assert works(driver)


@pytest.mark.parametrize("name", ["command", "tag", "request_sum", "x", "y"])
def test_a_flipped_bit_in_a_request_is_caught(relay, driver, name):
    relay.spoil_request = flipping(layout.FIELDS[name].offset)
    with pytest.raises(DeviceError, match=r"command|tag|operands were corrupted"):
        works(driver)


def test_a_stale_response_is_not_taken(relay, driver):
    response, kept = section(layout.RESPONSE), []
    relay.spoil = lambda words: kept.append(words[response].copy())
    assert works(driver)
    relay.spoil = lambda words: words.__setitem__(response, kept[0])
    with pytest.raises(DeviceError, match="tag"):
        works(driver)


@pytest.mark.parametrize("operation", [layout.MOD_INV, layout.ECDH], ids=lambda each: each.name)
def test_only_an_operations_own_refusals_blame_the_input(relay, driver, operation):
    for status in (0, *(status for status in Status if status != Status.OK)):
        relay.spoil = lambda words, status=status: put(words, "status", status)
        with pytest.raises(InvalidInput if status in operation.refusals else DeviceError) as error:
            driver.call(operation, **inputs_for(operation, P384))
        if error.type is DeviceError:
            assert layout.STATUS_MEANINGS.get(status, "status") in str(error.value)
        assert is_wiped(relay.words)


@pytest.mark.parametrize(
    ("signature", "x", "y"), [(WRONG, 7, 1), (WRONG, WRONG[0], 0), (GOOD, GOOD[0], 0), (GOOD, 1, 1)]
)
def test_the_host_compares_a_verification_again(relay, driver, signature, x, y):
    assert driver.verify(G, DIGEST, signature) == (signature == GOOD)
    relay.spoil = lambda words: put_results(words, x, y)
    with pytest.raises(DeviceError, match=r"disagree|contradicts"):
        driver.verify(G, DIGEST, signature)


def test_a_core_that_fails_the_known_answer_test_is_not_opened(relay, open_driver):
    def negate(words):  # a valid point, but the wrong one
        put_results(words, get(words, "result_x"), P384.p - get(words, "result_y"))

    relay.spoil = negate
    with pytest.raises(DeviceError, match="known-answer test"):
        open_driver(relay.window)


def test_a_hung_core_times_out_is_wiped_and_can_come_back(relay, open_driver):
    driver, relay.hung = open_driver(relay.window, timeout=BRIEFLY), True
    with pytest.raises(DeviceError, match=r"timed out after .* did not finish the"):
        works(driver)
    assert is_wiped(relay.words)
    busy = relay.words.copy()
    with pytest.raises(DeviceError, match="did not finish an earlier"):
        works(driver)
    assert (relay.words == busy).all()
    relay.hung = False
    assert wait_until(lambda: relay.words[CONTROL] & layout.Control.IDLE, PATIENCE)
    assert works(driver)


def test_a_dead_emulator_is_an_error(core, open_driver):
    driver = open_driver(core.device, timeout=BRIEFLY)
    os.kill(core.pid, signal.SIGKILL)
    assert ends(core.pid)
    with pytest.raises(DeviceError, match=r"timed out|cannot open the device"):
        works(driver)


@pytest.mark.parametrize(
    ("name", "cause"), [("identity", "pynq-ecc load"), ("version", "layout version 3")]
)
def test_an_overlay_loaded_between_calls_is_left_alone(relay, driver, name, cause):
    ours = relay.words.copy()
    relay.words[section(layout.RESPONSE).start :] = 0xA5A5A5A5
    put(relay.words, name, 3)
    foreign = relay.words.copy()
    with pytest.raises(DeviceError, match=cause):
        works(driver)
    assert (relay.words == foreign).all()
    relay.words[:] = ours
    assert works(driver)


def test_an_overlay_loaded_in_mid_call_is_not_wiped(relay, open_driver):
    def load_another(words):
        words[BUFFER:] = 0xA5A5A5A5
        driver_gave_up.wait()

    driver_gave_up = threading.Event()
    driver, relay.spoil = open_driver(relay.window, timeout=BRIEFLY), load_another
    try:
        with pytest.raises(DeviceError, match="did not finish"):
            works(driver)
    finally:
        driver_gave_up.set()
    assert (relay.words[BUFFER:] == 0xA5A5A5A5).all()


def test_an_overlay_that_arrives_idle_in_mid_call_is_not_wiped(relay, driver):
    relay.spoil = lambda words: words[BUFFER:].fill(0xA5A5A5A5)
    with pytest.raises(DeviceError, match="tag"):
        works(driver)
    assert (relay.words[BUFFER:] == 0xA5A5A5A5).all()


@pytest.mark.parametrize("filling", [b"\0", b"\4", b"\xff"])
def test_opening_a_foreign_window_writes_nothing(open_driver, tmp_path, filling):
    foreign = tmp_path / "window"
    foreign.write_bytes(filling * layout.WINDOW_BYTES)
    with pytest.raises(DeviceError, match="pynq-ecc load"):
        open_driver(str(foreign))
    assert foreign.read_bytes() == filling * layout.WINDOW_BYTES


def test_an_emulators_window_cannot_be_cut_short_under_its_owner(core):
    with pytest.raises(PermissionError):
        os.truncate(core.device, 0)
