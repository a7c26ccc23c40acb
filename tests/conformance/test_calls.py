"""What each driver sends to a sound core, and what it makes of the answers."""

import pytest

from pynq_ecc import DeviceError, InvalidInput, reference
from pynq_ecc._device.emulator import CoreEmulator
from pynq_ecc._spec import layout
from pynq_ecc._spec.curves import P256, P384
from pynq_ecc._spec.known_answers import OPENING_TEST
from tests.conformance.relay import get, is_wiped
from tests.conformance.samples import inputs_for


def test_opening_runs_the_known_answer_test(relay, driver):
    (request,) = relay.requests
    assert get(request, "command") == OPENING_TEST.operation.command(OPENING_TEST.curve)
    assert {name: get(request, name) for name in OPENING_TEST.inputs} == OPENING_TEST.inputs


@pytest.mark.parametrize("hardened", [False, True])
def test_every_command_is_sent_as_specified_and_its_answer_returned(relay, open_driver, hardened):
    driver, answers = open_driver(relay.window, hardened), []
    for operation in layout.OPERATIONS:
        for curve in operation.curves:
            inputs = inputs_for(operation, curve)
            relay.spoil = lambda words: answers.append(words.copy())
            results = driver.call(operation, curve, **inputs)
            assert results == (get(answers[-1], "result_x"), get(answers[-1], "result_y"))
            request, mode = relay.requests[-1], hardened and operation.hardens
            assert get(request, "command") == operation.command(curve, mode)
            assert {name: get(request, name) for name in inputs} == inputs
            written = {field.name for field in layout.REQUEST if get(request, field.name)}
            assert written - {"command", "tag", "request_sum"} == set(operation.fields(mode))
            assert is_wiped(relay.words)


def test_random_inputs_are_fresh_and_as_wide_as_the_curve(relay, open_driver):
    driver = open_driver(relay.window, hardened=True)
    for _ in range(3):
        assert driver.call(layout.MULTIPLY_BASE, P256, scalar=5) == reference.multiply(
            5, curve=P256
        )
    for name, bits in (("tag", 32), ("randomiser", 256), ("blinding", 384)):
        values = {get(request, name) for request in relay.requests[1:]}
        assert len(values) == 3
        assert bits - 16 < max(values).bit_length() <= bits


@pytest.mark.parametrize(
    ("operation", "bad"),
    [
        (layout.MOD_MUL, {"x": P384.p}),
        (layout.MOD_INV, {"x": 0}),
        (layout.MULTIPLY, {"y": 1}),
        (layout.MULTIPLY, {"x": P384.p}),
        (layout.ECDH, {"scalar": 0}),
        (layout.SIGN, {"scalar2": 0}),
        (layout.VERIFY, {"scalar": 0}),
        (layout.X25519, {"x": 0}),
    ],
)
def test_bad_input_is_no_fault(relay, driver, operation, bad):
    curve = operation.curves[0]
    with pytest.raises(InvalidInput):
        driver.call(operation, curve, **inputs_for(operation, curve) | bad)
    assert is_wiped(relay.words)


def test_a_command_that_the_build_lacks_is_not_sent(open_driver):
    with CoreEmulator(config="compact") as compact:
        driver = open_driver(compact.device)
        with pytest.raises(DeviceError, match="has no sign"):
            driver.call(layout.SIGN, **inputs_for(layout.SIGN, P384))
