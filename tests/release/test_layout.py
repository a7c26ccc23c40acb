"""A driver written from the released layout page still drives the core."""

import subprocess
import sys

import pytest

from tests.release import client, programs
from tests.release.client import Client, ProtocolError, Refused
from tests.release.mathematics import (
    P256,
    P384,
    PRIMES,
    X25519_SCALAR,
    X25519_SECRET,
    X25519_U,
    field_cases,
)

both_modes = pytest.mark.parametrize("hardened", [False, True], ids=["default", "hardened"])
G = dict(zip("xy", P256.times_g(1), strict=True))


@pytest.fixture(scope="module", params=["csim", "rtl"])
def engine(request):
    return request.param


@pytest.fixture(scope="module")
def core(engine):
    with programs.emulator(engine) as device, Client(device) as opened:
        yield opened


def little(data):
    return int.from_bytes(data, "little")


def test_identify_rewrites_the_description(core):
    bits = core.read(client.MULTIPLIER_BITS)
    core.write(client.CAPABILITIES, 0, 5)
    assert core.call("identify")[:3] == ("OK", 0, 0)
    assert 0 < core.read(client.MULTIPLIER_BITS) == bits <= 384
    for name, operation in client.OPERATIONS.items():
        for curve in operation.curves:
            assert core.has(name, curve) and core.has(name, curve, hardened=True), (name, curve)


@both_modes
@pytest.mark.parametrize("field", PRIMES)
def test_field_operations(core, field, hardened):
    for name, operands, answer in field_cases(PRIMES[field]):
        inputs = dict(zip("xy", operands, strict=False))
        assert core.call(name, field, hardened, **inputs)[1:3] == (answer, 0), name


@both_modes
def test_operations_on_points(core, curve, hardened):
    def result(name, **inputs):
        return core.call(name, curve.name, hardened, **inputs)[1:3]

    a, b, u, v = curve.scalars(4)
    (x, y), (x2, y2) = curve.times_g(a), curve.times_g(b)
    assert result("multiply", x=x, y=y, scalar=u) == curve.times_g(a * u)
    assert result("multiply_base", scalar=u) == curve.times_g(u)
    assert result("ecdh", x=x, y=y, scalar=v) == (curve.times_g(a * v)[0], 0)
    total = result("muladd", x=x, y=y, scalar=u, x2=x2, y2=y2, scalar2=v)
    assert total == curve.times_g(a * u + b * v)
    assert result("order_mul", x=a, y=b) == (a * b % curve.n, 0)


@both_modes
def test_signatures(core, curve, hardened):
    d, nonce, digest = curve.scalars(3)
    r, s = curve.signature(d, digest, nonce)
    signed = core.call("sign", curve.name, hardened, scalar=d, scalar2=nonce, digest=digest)
    assert (signed.x, signed.y) == (r, s)
    x, y = curve.times_g(d)
    inputs = {"x": x, "y": y, "scalar": r, "scalar2": s, "digest": digest}
    assert core.call("verify", curve.name, hardened, **inputs)[1:3] == (r, 1)


def test_a_wrong_signature_returns_the_value_that_was_compared(core):
    d, r, s, digest = P256.scalars(4)
    x, y = P256.times_g(d)
    compared = P256.times_g((digest + r * d) * pow(s, -1, P256.n))[0] % P256.n
    response = core.call("verify", "P-256", x=x, y=y, scalar=r, scalar2=s, digest=digest)
    assert (response.x, response.y) == (compared, 0)
    assert not core.verify("P-256", (x, y), digest, (r, s))


@both_modes
def test_x25519_clamps_and_masks(core, hardened):
    inputs = {"scalar": little(X25519_SCALAR), "x": little(X25519_U) | 1 << 255}
    assert core.call("x25519", "Curve25519", hardened, **inputs)[1:3] == (little(X25519_SECRET), 0)


def test_infinity_is_two_zeros(core):
    assert core.call("multiply", "P-256", **G, scalar=P256.n)[1:3] == (0, 0)
    assert core.call("multiply_base", "P-256", scalar=0)[1:3] == (0, 0)


REFUSALS = {
    "OPERAND_RANGE": ("mod_add", "P-384", {"x": P384.p, "y": 1}),
    "SCALAR_RANGE": ("ecdh", "P-256", G | {"scalar": 0}),
    "COORDINATE_RANGE": ("multiply", "P-256", G | {"x": P256.p, "scalar": 2}),
    "NOT_ON_CURVE": ("multiply", "P-256", G | {"y": 1, "scalar": 2}),
    "BAD_RANDOMISER": ("multiply_base", "P-256", {"scalar": 2, "randomiser": 0}),
    "NONCE_RANGE": ("sign", "P-256", {"scalar": 2, "scalar2": P256.n, "digest": 3}),
    "SIGNATURE_RANGE": ("verify", "P-256", G | {"scalar": 0, "scalar2": 1, "digest": 3}),
    "NOT_INVERTIBLE": ("mod_inv", "P-384", {"x": 0}),
    "ZERO_RESULT": ("x25519", "Curve25519", {"x": 0, "scalar": 9}),
}


@pytest.mark.parametrize("status", REFUSALS)
def test_a_refusal_has_its_status_and_no_result(core, status):
    operation, curve, inputs = REFUSALS[status]
    assert core.attempt(operation, curve, **inputs)[:3] == (status, 0, 0)


def test_a_damaged_request_is_refused(core):
    assert core.exchange(0, {})[:3] == ("UNKNOWN_COMMAND", 0, 0)
    assert core.exchange(2, {"x": 2, "y": 3}, request_sum=6)[:3] == ("BAD_CHECKSUM", 0, 0)


def test_a_refused_command_runs_its_full_length(core):
    assert core.attempt("mod_inv", x=0).cycles == core.call("mod_inv", x=5).cycles > 0


def test_the_core_ignores_other_fields_and_zeroes_the_request(core):
    for word in client.INPUTS.values():
        core.write(word, 2**384 - 1, client.NUMBER_WORDS)
    assert core.call("mod_mul", x=6, y=7).x == 42
    assert core.read(client.REQUEST.start, len(client.REQUEST)) == 0


def test_the_compact_core_says_what_it_has(engine):
    a, k = P384.scalars(2)
    x, y = P384.times_g(a)
    with programs.emulator(engine, "compact") as device, Client(device) as compact:
        assert compact.has("ecdh", "P-384") and compact.has("multiply", "P-384")
        assert compact.call("ecdh", x=x, y=y, scalar=k).x == P384.times_g(a * k)[0]
        lacking = next(curve for curve in client.CURVES if not compact.has("mod_mul", curve))
        with pytest.raises(Refused, match="UNKNOWN_COMMAND"):
            compact.call("mod_mul", lacking, x=2, y=3)


def test_the_client_writes_nothing_to_another_overlay(device):
    with Client(device) as foreign:
        foreign.write(client.VERSION, 2)
        with pytest.raises(ProtocolError, match="not version 1"):
            foreign.call("mod_mul", x=2, y=3)
        assert foreign.read(client.COMMAND) == 0


PYTHON_CALLS = """
import pynq_ecc
with pynq_ecc.connect() as ecc:
    for a in range(300):
        assert ecc.mod_mul(a=a, b=3) == 3 * a
"""


@pytest.mark.parametrize("language", ["Python", "C"])
def test_todays_drivers_and_the_released_one_take_turns(language, device, example, monkeypatch):
    monkeypatch.setenv("PYNQ_ECC_DEVICE", device)
    monkeypatch.setenv("PYNQ_ECC_POLICY", "require")
    command = [sys.executable, "-c", PYTHON_CALLS] if language == "Python" else [example]

    def somebody_waits():
        is_free = released.try_lock(client.WAITING_BYTE)
        released.unlock(client.WAITING_BYTE)
        return not is_free

    with Client(device) as released:
        with released.locked():
            before = released.words.tobytes()
            other = subprocess.Popen(command)
            released.wait(lambda: somebody_waits() or other.poll() is not None, "the other")
            assert other.poll() is None and released.words.tobytes() == before
        with other:
            while other.poll() is None:
                assert released.call("mod_add", x=20, y=22).x == 42
    assert other.returncode == 0
