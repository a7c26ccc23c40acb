"""The faults that only the Python driver looks for. tests/conformance has the rest."""

import pytest

from pynq_ecc import DeviceError, reference
from pynq_ecc._connect import open_device
from pynq_ecc._spec.layout import Status
from tests.pynq_driver.probes import (
    alter_responses,
    link_of,
    recorded_accesses,
    word_of,
)

G, N = reference.generator(), reference.order()
DIGEST = bytes(range(48))
GOOD = reference.sign(1, DIGEST, 99)


@pytest.mark.parametrize(
    ("field", "cause"), [("identity", "another overlay"), ("version", "layout version 3")]
)
def test_of_another_overlay_only_the_description_is_read(core, field, cause):
    victim = open_device(core.device)
    bus = link_of(victim).bus
    bus.words[word_of(field)] ^= 2
    with recorded_accesses(victim) as log, pytest.raises(DeviceError, match=cause):
        victim.multiply(2)
    assert log == ["read"]  # not even the control word, where a read has a side effect
    bus.words[word_of(field)] ^= 2
    assert victim.mod_add(1, 2) == 3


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
        ((0, 6), {"status": Status.OK, "x": 0, "y": 1}),
        ((5, N), {"status": Status.OK, "x": 5, "y": 1}),
    ],
)
def test_a_signature_out_of_range_is_never_taken_for_valid(ecc, monkeypatch, signature, lie):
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
