"""Inputs that random tests never reach, built on purpose."""

import hashlib
import itertools
import random

import pytest
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey

from pynq_ecc import InvalidInput, reference
from pynq_ecc._spec.curve_names import nist_curve
from pynq_ecc._spec.curves import CURVE25519

KEY, NONCE = 3**150, 5**100
DIGEST = hashlib.sha256(b"edge").digest()
SCALAR = bytes(range(100, 132))
P25519 = CURVE25519.p


def as_digest(number, curve):
    return number.to_bytes(nist_curve(curve).bits // 8, "big")


def first_point_from(least_x, curve):
    domain = nist_curve(curve)
    for x in itertools.count(least_x):
        y = pow(x**3 - 3 * x + domain.coefficient, (domain.p + 1) // 4, domain.p)
        if reference.is_on_curve((x, y), curve):
            return x, y
    raise AssertionError


def test_verify_when_the_partial_points_are_equal(ecc, curve):
    r = reference.multiply(NONCE, curve=curve).x % reference.order(curve)
    digest = as_digest(r * KEY % reference.order(curve), curve)  # so u1 G = u2 Q
    signature = reference.sign(KEY, digest, NONCE, curve)
    assert ecc.verify(reference.multiply(KEY, curve=curve), digest, signature, curve)


def test_verify_when_the_partial_points_are_opposite(ecc, curve):
    r, s = reference.sign(KEY, DIGEST, NONCE, curve)
    digest = as_digest(-r * KEY % reference.order(curve), curve)  # so the sum is infinity
    assert ecc.verify(reference.multiply(KEY, curve=curve), digest, (r, s), curve) is False


@pytest.mark.parametrize("multiple_of_n", [0, 1])
def test_u1_is_zero(ecc, curve, multiple_of_n):
    digest = as_digest(multiple_of_n * reference.order(curve), curve)
    public = reference.multiply(KEY, curve=curve)
    r, s = ecc.sign(KEY, digest, curve)
    assert reference.verify(public, digest, (r, s), curve)
    assert ecc.verify(public, digest, (r, s), curve)
    assert not ecc.verify(public, digest, (r, s ^ 1), curve)


def test_verify_when_the_x_of_R_is_above_n(ecc, curve):
    n, G = reference.order(curve), reference.generator(curve)
    R = first_point_from(n + 1, curve)
    r, s, e = R[0] - n, NONCE, int.from_bytes(DIGEST, "big")
    public = reference.muladd(s * pow(r, -1, n), R, -e * pow(r, -1, n), G, curve)
    assert ecc.verify(public, DIGEST, (r, s), curve)
    assert not ecc.verify(public, DIGEST, (R[0], s), curve)


def test_verify_does_not_take_r_plus_n_modulo_p(ecc, curve):
    """A projective comparison must try r + n only while that is below p."""
    n, p, G = reference.order(curve), reference.prime(curve), reference.generator(curve)
    R = first_point_from(1, curve)
    r, s, e = R[0] + p - n, NONCE, int.from_bytes(DIGEST, "big")
    public = reference.muladd(s * pow(r, -1, n), R, -e * pow(r, -1, n), G, curve)
    assert not ecc.verify(public, DIGEST, (r, s), curve)


def test_r_or_s_out_of_range_is_false(ecc, curve):
    n, public = reference.order(curve), reference.multiply(KEY, curve=curve)
    r, s = reference.sign(KEY, DIGEST, NONCE, curve)
    assert ecc.verify(public, DIGEST, (r, s), curve) is True
    assert ecc.verify(public, DIGEST, (r, n - s), curve) is True
    for bad in (0, n, n + 1, -1, 2**384):
        assert ecc.verify(public, DIGEST, (bad, s), curve) is False
        assert ecc.verify(public, DIGEST, (r, bad), curve) is False
    for alias in ((0, 0), (r + n, s), (r, s + n), (r - n, s), (r + 2**384, s)):
        assert ecc.verify(public, DIGEST, alias, curve) is False


@pytest.mark.parametrize("length", [16, 20, 28, 32, 48, 64])
def test_digests_shorter_and_longer_than_the_order(ecc, curve, length):
    public = reference.multiply(KEY, curve=curve)
    digest = b"\xff" * min(length, 40) + bytes(range(length))[40:]  # at full width, above n
    assert reference.verify(public, digest, ecc.sign(KEY, digest, curve), curve)
    signature = reference.sign(KEY, digest, NONCE, curve)
    assert ecc.verify(public, digest, signature, curve)
    last_byte_counts = length <= nist_curve(curve).bits // 8
    assert ecc.verify(public, digest[:-1] + b"\0", signature, curve) != last_byte_counts


def test_muladd_at_the_exceptions_of_addition(ecc, curve):
    n, G = reference.order(curve), reference.generator(curve)
    Q = reference.multiply(KEY, curve=curve)
    for u, v in [(KEY, 1), (n - KEY, 1), (0, 7), (7, 0), (0, 0), (n, n + 1), (NONCE, KEY)]:
        assert ecc.muladd(u, G, v, Q, curve) == reference.muladd(u, G, v, Q, curve)
    assert ecc.muladd(5, Q, 5, Q, curve) == reference.multiply(10, Q, curve)


def test_infinity_is_none(ecc, curve):
    for k in (0, reference.order(curve)):
        assert ecc.multiply(k, curve=curve) is None
        assert ecc.multiply(k, reference.generator(curve), curve) is None


def test_a_product_with_x_zero_is_not_infinity(ecc, curve):
    point = first_point_from(0, curve)
    assert point[0] == 0
    assert ecc.multiply(1, point, curve) == point
    assert ecc.ecdh(1, point, curve) == as_digest(0, curve)


def openssl_x25519(scalar, u):
    return X25519PrivateKey.from_private_bytes(scalar).exchange(
        X25519PublicKey.from_public_bytes(u)
    )


def little(number):
    return number.to_bytes(32, "little")


@pytest.mark.parametrize("u", [P25519 + 2, P25519 + 9, 2**255 - 1, 2**255 + 9, 2**256 - 1])
def test_x25519_masks_and_reduces_u(ecc, u):
    assert ecc.x25519(SCALAR, little(u)) == openssl_x25519(SCALAR, little(u % 2**255 % P25519))


def test_x25519_works_on_the_twist(ecc):
    source = random.Random(7748)
    candidates = [2, *(source.randrange(P25519) for _ in range(10))]
    twist = [u for u in candidates if pow(u**3 + 486662 * u * u + u, P25519 // 2, P25519) != 1]
    assert len(twist) > 2
    for u in twist:
        assert ecc.x25519(SCALAR, little(u)) == openssl_x25519(SCALAR, little(u))


@pytest.mark.parametrize("scalar", [bytes(32), b"\xff" * 32])
def test_x25519_clamps_the_scalar(ecc, scalar):
    assert ecc.x25519(scalar, little(9)) == openssl_x25519(scalar, little(9))


ORDER_8 = 0xB8495F16056286FDB1329CEB8D09DA6AC49FF1FAE35616AEB8413B7C7AEBE0


@pytest.mark.parametrize(
    "u", [0, 1, P25519 - 1, P25519, P25519 + 1, 2**255, ORDER_8, pow(ORDER_8, -1, P25519)]
)
def test_an_all_zero_x25519_secret_is_refused(ecc, hardened, u):
    assert reference.x25519(SCALAR, little(u)) == bytes(32)
    for connection in (ecc, hardened):
        with pytest.raises(InvalidInput, match="all zero"):
            connection.x25519(SCALAR, little(u))
