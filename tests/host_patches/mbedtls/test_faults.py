"""A core that answers wrongly, hangs, vanishes or is replaced never causes a wrong result."""

import os
import signal
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

from pynq_ecc._connect import open_device
from pynq_ecc._device.emulator import Emulator
from pynq_ecc._spec import layout
from pynq_ecc._spec.backends import TIMEOUTS
from pynq_ecc._spec.layout import Status
from tests.conformance.relay import get, is_wiped, map_words, put, put_results
from tests.conformance.sleepers import child
from tests.host_patches.mbedtls.programs import HW_ACCEL_FAILED, Client
from tests.host_patches.mbedtls.samples import DIGEST, KEY, agree, await_return, times_generator

each_policy = pytest.mark.parametrize(
    ("policy", "meanwhile"), [("prefer", True), ("require", HW_ACCEL_FAILED)]
)


def flipping(name):
    return lambda words: put(words, name, get(words, name) ^ 4)


def reporting(status):
    return lambda words: put(words, "status", status)


@each_policy
@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (flipping("result_x"), "corrupted on its way"),
        (reporting(Status.RESULT_FAULT), "failed its own check"),
        (reporting(Status.NOT_ON_CURVE), "refused good input: the point is not on the curve"),
    ],
)
def test_a_spoilt_response_is_a_fault(relay, policy, meanwhile, spoil, reason):
    with Client(relay.device, policy) as client:
        client("start")
        relay.spoil = spoil
        assert agree(client) == meanwhile
        assert client.stats.faults == 1
        assert reason in client.stats.last_error
        assert reason in client.log
    assert is_wiped(relay.words)


def test_a_refusal_to_verify_good_input_is_a_fault(relay):
    with Client(relay.device) as client:
        client("start")
        relay.spoil = reporting(Status.SIGNATURE_RANGE)
        assert client("verify", "P-384", times_generator(KEY), DIGEST, 5, 6) == HW_ACCEL_FAILED


def test_a_fault_does_not_change_a_deterministic_signature(relay):
    with Client(relay.device, "prefer") as client:
        signature = client("sign", "P-384", KEY, DIGEST)
        relay.spoil = reporting(Status.RESULT_FAULT)
        assert client("sign", "P-384", KEY, DIGEST) == signature
        assert client.stats.faults == 1


def test_a_core_that_fails_the_known_answer_test_gets_no_key(relay):
    relay.spoil = lambda words: put_results(words, *times_generator(2))
    with Client(relay.device) as client:
        assert client("start") == -1
        assert client.stats.last_error == "the core failed its known-answer test"
    assert len(relay.requests) == 1


def outlast_outage(client, meanwhile):
    """Work on past the first probes, which must neither wait for the core nor say anything."""
    for _ in range(3):
        assert agree(client) == meanwhile
        time.sleep(0.6)
    assert (client.stats.faults, client.stats.in_use) == (1, False)
    assert client.log.count("not available") == 1


def assert_return(client):
    await_return(client)
    before = client.stats
    assert agree(client) is True
    assert (client.stats.calls, client.stats.fallbacks) == (before.calls + 1, before.fallbacks)
    assert client.log.count("the core is back at") == 1


def test_a_hung_core_is_waited_for_once_and_used_again_when_it_is_back(core):
    with Client(core.device, "prefer") as client:
        client("start")
        os.kill(core.pid, signal.SIGSTOP)
        outlast_outage(client, True)
        assert f"timed out after {1000 * TIMEOUTS['csim']} ms" in client.stats.last_error
        assert client.stats.fallbacks == 3
        os.kill(core.pid, signal.SIGCONT)
        assert_return(client)


def test_a_vanished_core_is_found_again_under_the_same_name(tmp_path):
    name = tmp_path / "core"
    with Emulator() as first, Emulator() as second:
        name.symlink_to(first.device)
        with Client(name) as client:
            assert agree(client) is True
            first.close()
            assert agree(client) == HW_ACCEL_FAILED
            name.unlink()
            name.symlink_to(second.device)
            assert_return(client)


@each_policy
@pytest.mark.parametrize(
    ("field", "reason"), [("identity", "holds no pynq-ecc core"), ("version", "layout is version")]
)
def test_nothing_is_written_to_a_foreign_overlay(relay, policy, meanwhile, field, reason):
    with Client(relay.device, policy) as client:
        assert agree(client) is True
        ours = relay.words.copy()
        foreign = ours.copy()
        foreign[layout.BUFFER_OFFSET // 4 + layout.RESPONSE[0].offset :] = 0xA5A5A5A5
        put(foreign, field, 0x12345678)
        relay.words[:] = foreign
        if field == "identity":
            outlast_outage(client, meanwhile)
        else:
            assert agree(client) == meanwhile
        assert reason in client.stats.last_error
        assert (relay.words == foreign).all()
        if field == "identity":
            relay.words[:] = ours
            assert_return(client)


def test_a_truncated_window_is_an_error_and_not_a_crash(relay):
    with Client(relay.device, "prefer") as client:
        client("start")
        relay.__exit__()
        os.truncate(Path(relay.device), 0)
        assert agree(client) is True
        assert "truncated" in client.stats.last_error


def test_a_program_that_closes_our_descriptor_gets_the_core_back(core):
    with Client(core.device, "prefer") as client:
        client("start")
        client("close_descriptors")
        for _ in range(300):
            assert agree(client) is True
            if "the core is back" in client.log:
                break
            time.sleep(0.2)
        assert "closed our descriptor" in client.log
        assert "the core is back" in client.log


def test_the_first_probe_gets_its_turn_among_busy_batches(core):
    words = map_words(core.device)
    with Client(core.device) as client, open_device(core.device) as ecc, ExitStack() as batches:
        client("start")
        flipping("identity")(words)
        assert agree(client) == HW_ACCEL_FAILED
        flipping("identity")(words)
        for _ in range(4):
            batches.enter_context(child(lambda: ecc.multiply_many(range(1, 10_000))))
        time.sleep(1.1)  # the shortest pause
        assert agree(client) is True
