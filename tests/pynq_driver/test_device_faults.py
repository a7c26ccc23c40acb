"""A hung, foreign or lying core gives DeviceError and no result."""

import os
import signal

import pytest

from pynq_ecc import DeviceError, reference
from pynq_ecc._connect import open_device
from pynq_ecc._device import window as window_module
from pynq_ecc._device.messages import pack_request, unpack_response
from pynq_ecc._spec.layout import MOD_ADD, RESPONSE, WINDOW_BYTES, Status
from tests.pynq_driver.probes import (
    alter_responses,
    hung,
    leftovers,
    recorded_accesses,
    window_of,
    word_of,
)
from tests.pynq_driver.processes import ends

G, N = reference.generator(), reference.order()
DIGEST = bytes(range(48))
GOOD, WRONG = reference.sign(1, DIGEST, 99), (5, 6)


def test_a_hung_core_times_out_and_can_come_back(emulator, victim):
    window = window_of(victim)
    usual, window.timeout = window.timeout, 0.05
    with hung(emulator):
        with pytest.raises(DeviceError, match=r"timed out after 0\.05 s.* finish the command"):
            victim.ecdh(N - 1, G)
        assert leftovers(victim) == []
        with recorded_accesses(victim) as log, pytest.raises(DeviceError, match="earlier command"):
            victim.mod_add(1, 2)
        assert "write" not in log
    window.timeout = usual
    assert victim.multiply(2, G) == reference.multiply(2)


def test_a_dead_emulator_times_out(emulator, victim):
    os.kill(emulator.pid, signal.SIGKILL)
    assert ends(emulator.pid)
    window_of(victim).timeout = 0.05
    with pytest.raises(DeviceError, match="timed out"):
        victim.mod_add(1, 2)


@pytest.mark.parametrize(
    ("field", "cause"), [("identity", "another overlay"), ("version", "layout version 3")]
)
def test_an_overlay_loaded_between_calls_is_left_alone(victim, field, cause):
    bus = window_of(victim).bus
    bus.words[word_of(field)] ^= 2
    with recorded_accesses(victim) as log, pytest.raises(DeviceError, match=cause):
        victim.multiply(2)
    assert log == ["read"]  # not even the control word, where a read has a side effect
    bus.words[word_of(field)] ^= 2
    assert victim.mod_add(1, 2) == 3


def test_an_overlay_loaded_in_mid_call_is_not_wiped(emulator, victim):
    window = window_of(victim)
    ours, usual, window.timeout = window.bus.words.copy(), window.timeout, 0.05

    def load_another():
        window.bus.words[:] = 0x11111110

    with hung(emulator):
        with pytest.raises(DeviceError, match="did not finish"):
            window.exchange(pack_request(MOD_ADD.code, {"x": 1, "y": 2}), load_another)
        assert set(window.bus.words) == {0x11111110}
        window.bus.words[:], window.timeout = ours, usual
    assert victim.mod_add(1, 2) == 3


@pytest.mark.parametrize("filling", [b"\0", b"\4", b"\xff"])
def test_opening_a_foreign_window_writes_nothing(tmp_path, filling):
    foreign = tmp_path / "window"
    foreign.write_bytes(filling * WINDOW_BYTES)
    with pytest.raises(DeviceError, match="another overlay"):
        open_device(str(foreign))
    assert foreign.read_bytes() == filling * WINDOW_BYTES


def test_a_flipped_bit_in_any_word_of_a_response_is_caught(ecc, monkeypatch):
    first = RESPONSE[0].offset
    for field in RESPONSE:
        for word in range(field.offset, field.end) if field.name != "cycles" else ():

            def flipping(data, request, word=word):
                damaged = bytearray(data)
                damaged[4 * (word - first) + word % 4] ^= 1 << word % 8
                return unpack_response(bytes(damaged), request)

            monkeypatch.setattr(window_module, "unpack_response", flipping)
            with pytest.raises(DeviceError, match="device fault"):
                ecc.mod_mul(3, 4)


@pytest.mark.parametrize("field", ["command", "tag", "request_sum", "x", "y"])
def test_a_flipped_bit_in_a_request_is_caught(ecc, monkeypatch, field):
    bus = window_of(ecc).bus
    start = bus.write_control

    def flipping(value):
        bus.words[word_of(field)] ^= 1
        start(value)

    monkeypatch.setattr(bus, "write_control", flipping)
    with pytest.raises(DeviceError, match="device fault"):
        ecc.mod_mul(3, 4)


def test_a_stale_response_is_not_taken(victim, monkeypatch):
    bus = window_of(victim).bus
    write = bus.write
    monkeypatch.setattr(bus, "write", lambda at, words: words.any() and write(at, words))  # no wipe
    assert victim.mod_mul(3, 4) == 12
    monkeypatch.setattr(bus, "write_control", lambda value: None)  # and the start gets lost
    with pytest.raises(DeviceError, match="tag"):
        victim.mod_mul(5, 6)


@pytest.mark.parametrize("status", [0, *(status for status in Status if status != Status.OK)])
def test_any_refusal_of_good_input_is_a_fault(ecc, monkeypatch, status):
    alter_responses(ecc, monkeypatch, lambda response: response._replace(status=status, x=0, y=0))
    for call in (
        lambda: ecc.mod_inv(2),
        lambda: ecc.multiply(2, G),
        lambda: ecc.sign(1, DIGEST),
        lambda: ecc.verify(G, DIGEST, GOOD),
    ):
        with pytest.raises(DeviceError, match="device fault"):
            call()


@pytest.mark.parametrize(
    ("signature", "lie"),
    [
        (WRONG, {"y": 1}),
        (WRONG, {"x": WRONG[0]}),
        (GOOD, {"y": 0}),
        (GOOD, {"x": 1}),
        ((0, 6), {"status": Status.OK, "x": 0, "y": 1}),
        ((5, N), {"status": Status.OK, "x": 5, "y": 1}),
    ],
)
def test_the_host_compares_a_verification_again(ecc, monkeypatch, signature, lie):
    alter_responses(ecc, monkeypatch, lambda response: response._replace(**lie))
    with pytest.raises(DeviceError, match="disagree"):
        ecc.verify(G, DIGEST, signature)


def test_an_unreduced_result_is_a_fault(ecc, monkeypatch):
    alter_responses(ecc, monkeypatch, lambda response: response._replace(x=reference.prime()))
    for call in (
        lambda: ecc.mod_add(0, 0),
        lambda: ecc.multiply(2),
        lambda: ecc.ecdh(2, G),
        lambda: ecc.sign(1, DIGEST),
        lambda: ecc.x25519(DIGEST[:32], DIGEST[:32]),
    ):
        with pytest.raises(DeviceError, match="result is out of range"):
            call()


def test_signing_moves_on_to_the_next_nonce(ecc, monkeypatch):
    first = ecc.sign(1, DIGEST)
    statuses = iter([Status.ZERO_RESULT, Status.OK])
    alter_responses(ecc, monkeypatch, lambda response: response._replace(status=next(statuses)))
    second = ecc.sign(1, DIGEST)
    assert second != first and reference.verify(G, DIGEST, second)


def test_opening_runs_a_known_answer_test(shared_emulator, monkeypatch):
    def negating(data, request):  # a valid point, but the wrong one
        response = unpack_response(data, request)
        return response._replace(y=reference.prime() - response.y)

    monkeypatch.setattr(window_module, "unpack_response", negating)
    with pytest.raises(DeviceError, match="known-answer test"):
        open_device(shared_emulator.device)
