"""`pynq_ecc.reference`, by keyword."""

import hashlib

import pytest

import pynq_ecc
from pynq_ecc import reference
from tests.release import mathematics as known
from tests.release.mathematics import P256, P384, PRIMES, field_cases

DIGEST = hashlib.sha512(b"hello").digest()


@pytest.fixture(params=[(P384, {}), (P384, {"curve": "P-384"}), (P256, {"curve": "P-256"})])
def choice(request):
    """A curve, and the keywords that choose it."""
    return request.param


@pytest.mark.parametrize("field", PRIMES)
def test_fields(field):
    assert reference.prime(curve=field) == PRIMES[field]
    for name, operands, answer in field_cases(PRIMES[field]):
        function = getattr(pynq_ecc.reference, name)
        result = function(**dict(zip("ab", operands, strict=False)), curve=field)
        assert result == answer == function(*operands, field) and type(result) is int
        assert field != "P-384" or function(*operands) == answer


def test_constants(choice):
    curve, on = choice
    assert (reference.prime(**on), reference.order(**on)) == (curve.p, curve.n)
    generator = reference.generator(**on)
    assert (generator.x, generator.y) == curve.times_g(1)


def test_points(choice):
    curve, on = choice
    a, b, u, v = curve.scalars(4)
    P, Q = curve.times_g(a), curve.times_g(b)
    assert reference.is_on_curve(point=P, **on) is True
    assert reference.is_on_curve(point=(P[0], Q[1]), **on) is False
    assert reference.is_on_curve(point=(P[0] + curve.p, P[1]), **on) is False
    assert reference.add(first=P, second=Q, **on) == curve.times_g(a + b)
    assert reference.add(first=P, second=P, **on) == curve.times_g(2 * a)
    assert reference.multiply(k=u, **on) == curve.times_g(u)
    product = reference.multiply(k=u, point=P, **on)
    assert isinstance(product, pynq_ecc.Point) and product == curve.times_g(u * a)
    assert reference.muladd(u=u, P=P, v=v, Q=Q, **on) == curve.times_g(u * a + v * b)
    assert reference.ecdh(d=u, point=P, **on) == curve.shared_secret(u, a)


def test_infinity_is_none(choice):
    curve, on = choice
    P = curve.times_g(5)
    assert reference.add(first=P, second=curve.times_g(-5), **on) is None
    assert reference.add(first=None, second=P, **on) == P
    assert reference.multiply(k=curve.n, **on) is None
    assert reference.multiply(k=3, point=None, **on) is None


def test_signatures(choice):
    curve, on = choice
    d, nonce = curve.scalars(2)
    r, s = curve.signature(d, int.from_bytes(DIGEST[: curve.bits // 8], "big"), nonce)
    assert reference.sign(d=d, digest=DIGEST, nonce=nonce, **on) == (r, s)
    for signature, verdict in (((r, s), True), ((r, s ^ 1), False), ((r, s + curve.n), False)):
        public = curve.times_g(d)
        assert reference.verify(point=public, digest=DIGEST, signature=signature, **on) is verdict


def test_x25519():
    assert reference.x25519(scalar=known.X25519_SCALAR, u=known.X25519_U) == known.X25519_SECRET
    assert reference.x25519(known.X25519_SCALAR, bytes(32)) == bytes(32)


def test_the_order_of_the_arguments():
    P, Q = P256.times_g(5), P256.times_g(7)
    assert reference.is_on_curve(P, "P-256")
    assert reference.add(P, Q, "P-256") == P256.times_g(12)
    assert reference.multiply(2, P, "P-256") == P256.times_g(10)
    assert reference.muladd(2, P, 3, Q, "P-256") == P256.times_g(31)
    assert reference.ecdh(2, P, "P-256") == P256.shared_secret(2, 5)
    assert reference.verify(P, DIGEST, reference.sign(5, DIGEST, 9, "P-256"), "P-256")
