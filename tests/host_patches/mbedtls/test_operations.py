"""Each mbedTLS operation is one command of the core, with mbedTLS's own results and error codes."""

import pytest

from pynq_ecc import reference
from pynq_ecc._device.emulator import Emulator
from pynq_ecc._spec import layout
from pynq_ecc._spec.curves import CURVE25519, NIST_CURVES, P256, P384
from tests.conformance.relay import get, is_wiped
from tests.host_patches.mbedtls import programs
from tests.host_patches.mbedtls.programs import INVALID_KEY, VERIFY_FAILED, Client
from tests.host_patches.mbedtls.samples import (
    DIGEST,
    KEY,
    OTHER_KEY,
    X25519_KEY,
    agree,
    shared_secret,
    times_generator,
    x25519,
)

each_curve = pytest.mark.parametrize("curve", NIST_CURVES, ids=lambda curve: curve.name)
each_mode = pytest.mark.parametrize("hardened", [False, True], ids=["default", "hardened"])


def run_every_operation(client, curve):
    name, own, peer = curve.name, times_generator(KEY, curve), times_generator(OTHER_KEY, curve)
    signature = tuple(reference.sign(KEY, DIGEST, OTHER_KEY, curve))
    assert client("generate", name, KEY) == (KEY, *own)
    assert client("mul", name, 5, own) == (*times_generator(5 * KEY, curve), 1)
    assert client("ecdh", name, KEY, peer) == (shared_secret(curve),)
    assert client("sign_with_nonce", name, KEY, DIGEST, OTHER_KEY) == signature
    assert client("verify", name, own, DIGEST, *signature) == ()
    total = times_generator(3 * KEY + 7 * OTHER_KEY, curve)
    assert client("muladd", name, 3, own, 7, peer) == (*total, 1)


@each_curve
@each_mode
def test_each_operation_is_one_whole_command(relay, curve, hardened):
    operations = [layout.MULTIPLY_BASE, layout.MULTIPLY, layout.ECDH, layout.SIGN]
    operations += [layout.VERIFY, layout.MULADD]
    with Client(relay.device, hardened=int(hardened)) as client:
        run_every_operation(client, curve)
        stats = client.stats
    known_answer_test, *commands = relay.commands()
    assert known_answer_test == layout.MULTIPLY.command(P384)
    assert commands == [op.command(curve, hardened and op.blinded) for op in operations]
    assert (stats.calls, stats.multiplications, stats.software_multiplications) == (6, 8, 0)
    assert stats.hardened == hardened
    assert is_wiped(relay.words)


@each_mode
def test_x25519_runs_on_the_core(relay, hardened):
    too_wide = 2**255 + 77  # left to software, which takes it mod p; the core would drop a bit
    with Client(relay.device, hardened=int(hardened)) as client:
        for u in (9, CURVE25519.p + 9, too_wide):
            assert client("ecdh", "Curve25519", X25519_KEY, (u, 0)) == (x25519(X25519_KEY, u),)
        assert client("ecdh", "Curve25519", -X25519_KEY, (9, 0)) == (x25519(X25519_KEY, 9),)
        assert client("ecdh", "Curve25519", X25519_KEY, (1, 0)) == INVALID_KEY
    assert relay.commands()[1:] == 3 * [layout.X25519.command(CURVE25519, hardened)]


def test_psa_key_agreement_runs_on_the_core(core):
    peer = b"\4" + b"".join(value.to_bytes(48, "big") for value in times_generator(OTHER_KEY))
    own, base = X25519_KEY.to_bytes(32, "little"), (9).to_bytes(32, "little")
    with Client(core.device) as client:
        assert client("psa_agree", "P-384", KEY.to_bytes(48, "big"), peer) == (shared_secret(),)
        expected = int.from_bytes(reference.x25519(own, base), "big")
        assert client("psa_agree", "Curve25519", own, base) == (expected,)
        assert (client.stats.calls, client.stats.software_multiplications) == (2, 0)


def test_cycles_and_bus_words_are_counted(relay):
    cycles = []
    with Client(relay.device) as client:
        client("start")
        assert (client.stats.calls, client.stats.cycles, client.stats.bus_words) == (0, 0, 0)
        relay.spoil = lambda words: cycles.append(get(words, "cycles"))
        assert agree(client) is True
        stats = client.stats
    request = 2 + layout.NUMBER_WORDS * (1 + len(layout.ECDH.inputs))
    response = sum(field.words for field in layout.RESPONSE)
    identity, control = 3, 3
    assert stats.bus_words == identity + control + request + 2 * response
    assert [stats.cycles] == cycles


@each_curve
def test_muladd_takes_mbedtls_special_factors(core, curve):
    point, infinity = times_generator(KEY, curve), (1, 1, 0)
    with Client(core.device) as client:
        assert client("muladd", curve.name, 0, point, 0, point) == infinity
        assert client("muladd", curve.name, 1, point, -1, point) == infinity
        assert client("muladd", curve.name, 0, point, -1, point) == (
            point[0],
            curve.p - point[1],
            1,
        )
        assert client("muladd", curve.name, 1, point, 1, point)[:2] == times_generator(
            2 * KEY, curve
        )
        assert client.stats.calls == 4


def test_a_nonce_that_gives_s_zero_is_drawn_again(core):
    r = times_generator(OTHER_KEY)[0] % P384.n
    digest = (-r * KEY % P384.n).to_bytes(48, "big")
    with Client(core.device) as client:
        signature = client("sign_with_nonce", "P-384", KEY, digest, OTHER_KEY)
        assert (client.stats.faults, client.stats.software_multiplications) == (0, 0)
    assert signature[0] != r
    assert reference.verify(times_generator(KEY), digest, signature, P384)


@each_curve
def test_bad_input_gets_mbedtls_own_error_and_is_no_fault(core, curve):
    name, (x, y) = curve.name, times_generator(KEY, curve)
    good = (x, y)
    bad_points = [
        (x, y + 1),
        (x + curve.p, y),
        (x, y << 400),
        (x, -y),
        (x, y, 0),
        (x, y, 2),
        (0, 0),
    ]
    with Client(core.device) as client:
        for point in bad_points:
            assert client("mul", name, 2, point) == INVALID_KEY
            assert client("ecdh", name, 2, point) == INVALID_KEY
            assert client("muladd", name, 0, good, 0, point) == INVALID_KEY
            assert client("verify", name, point, DIGEST, 1, 1) == INVALID_KEY
        for scalar in (0, -2, curve.n, 2**384 - 1, 2**384 + 2):
            assert client("mul", name, scalar, good) == INVALID_KEY
            assert client("ecdh", name, scalar, good) == INVALID_KEY
            assert client("sign_with_nonce", name, scalar, DIGEST, 2) == INVALID_KEY
            assert client("verify", name, good, DIGEST, scalar, 1) == VERIFY_FAILED
            assert client("verify", name, good, DIGEST, 1, scalar) == VERIFY_FAILED
        assert client("muladd", name, curve.n, good, 1, good) == INVALID_KEY
        assert client("muladd", name, -2, good, 1, good) == INVALID_KEY
        assert client("verify", name, good, DIGEST, 1, 1) == VERIFY_FAILED
        assert (client.stats.faults, client.stats.software_multiplications) == (0, 0)


def test_other_curves_stay_in_software_even_under_require(core):
    with Client(core.device) as client, Client(policy="off") as software:
        for curve in ("secp521r1", "secp256k1", "brainpoolP384r1", "x448"):
            assert client("generate", curve, KEY) == software("generate", curve, KEY)
        stats = client.stats
    assert (stats.calls, stats.software_multiplications, stats.fallbacks) == (0, 4, 0)


@each_mode
def test_the_compact_core_takes_what_it_can(hardened):
    with Emulator(config="compact") as core, Client(core.device, hardened=int(hardened)) as client:
        run_every_operation(client, P384)
        assert (client.stats.multiplications, client.stats.software_multiplications) == (8, 0)
        run_every_operation(client, P256)
        assert (client.stats.multiplications, client.stats.software_multiplications) == (8, 8)
        assert client.stats.fallbacks == 0
        assert "(csim emulator; P-384)" in client.log


def test_the_verilog_serves_the_library_that_openvpn_gets():
    with (
        Emulator("rtl") as core,
        Client(core.device, program=programs.build_plain("client")) as client,
    ):
        assert agree(client) is True
        assert client.stats.calls == 1
        assert "(rtl emulator; P-384, P-256, Curve25519, RSA)" in client.log
