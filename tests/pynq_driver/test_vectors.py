"""Published vectors and OpenSSL (inside `cryptography`), against the core's public calls."""

import hashlib
import random

import pytest
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, utils, x25519

from pynq_ecc import InvalidInput, Point, reference
from pynq_ecc._ecc.nonces import leftmost_bits
from pynq_ecc._spec.curve_names import nist_curve
from pynq_ecc._spec.layout import SIGN
from tests.pynq_driver import published

OPENSSL_CURVES = {"P-384": ec.SECP384R1(), "P-256": ec.SECP256R1()}


@pytest.fixture(params=["ecc", "hardened"])
def either_mode(request):
    return request.getfixturevalue(request.param)


def test_nist_key_pairs(either_mode, curve):
    for record in published.fips("KeyPair.rsp", curve, 10):
        d, public = int(record["d"], 16), published.point(record)
        assert either_mode.multiply(d, curve=curve) == public
        assert either_mode.multiply(d, reference.generator(curve), curve) == public


def test_nist_point_validation(ecc, curve):
    for record in published.fips("PKV.rsp", curve, 12):
        point = published.point(record)
        if published.passes(record):
            assert ecc.multiply(1, point, curve) == point
        else:
            cause = "out of range" if "out of range" in record["Result"] else "not on the curve"
            with pytest.raises(InvalidInput, match=cause):
                ecc.multiply(1, point, curve)


def test_nist_signature_generation(ecc, curve):
    """These fix the nonce, which `sign` does not let a caller do, so they enter one layer down."""
    domain = nist_curve(curve)
    for record in published.fips("SigGen.txt", curve, 75):
        request = ecc._core.request(
            SIGN,
            domain,
            scalar=int(record["d"], 16),
            scalar2=int(record["k"], 16),
            digest=leftmost_bits(record["digest"], domain),
        )
        response = ecc._core.run(request)
        assert (response.x, response.y) == record["signature"]


def test_nist_signature_verification(ecc, curve):
    for record in published.fips("SigVer.rsp", curve, 75):
        valid = ecc.verify(published.point(record), record["digest"], record["signature"], curve)
        assert valid is published.passes(record)


def test_nist_key_agreement(ecc, curve):
    for record in published.key_agreements(curve):
        d = int(record["dsIUT"], 16)
        try:
            secret = ecc.ecdh(d, published.point(record, "QsCAVS"), curve)
        except InvalidInput:
            assert "CAVS's Static public key" in record["Result"]
            continue
        own_key_fits = ecc.multiply(d, curve=curve) == published.point(record, "QsIUT")
        assert (secret.hex() == record["Z"] and own_key_fits) == published.passes(record)


def test_rfc6979(either_mode, curve):
    key, cases = published.rfc6979(curve)
    for digest, signature in cases:
        assert either_mode.sign(key, digest, curve) == utils.decode_dss_signature(signature)


def test_rfc7748(either_mode):
    for scalar, u, result in published.rfc7748():
        assert either_mode.x25519(scalar, u) == result


@pytest.mark.slow
def test_rfc7748_thousand_iterations(ecc):
    scalar = u = (9).to_bytes(32, "little")
    for _ in range(1000):
        scalar, u = ecc.x25519(scalar, u), scalar
    assert scalar.hex() == "684cf59ba83309552800ef566f2f4d3c1c3887c49360e3875f2eb94d99532c51"


@pytest.mark.parametrize("algorithm", [hashes.SHA224(), hashes.SHA256(), hashes.SHA512()])
def test_signatures_cross_check_with_openssl(either_mode, curve, algorithm):
    message, scheme = b"cross-check", ec.ECDSA(algorithm)
    digest = hashlib.new(algorithm.name, message).digest()
    d, public = either_mode.generate_key(curve)
    key = ec.derive_private_key(d, OPENSSL_CURVES[curve])
    ours = utils.encode_dss_signature(*either_mode.sign(d, digest, curve))
    key.public_key().verify(ours, message, scheme)
    assert either_mode.verify(public, digest, key.sign(message, scheme), curve)
    assert not either_mode.verify(public, digest, key.sign(b"another", scheme), curve)


def test_ecdh_cross_checks_with_openssl(either_mode, curve):
    d, public = either_mode.generate_key(curve)
    assert isinstance(public, Point)
    peer = ec.generate_private_key(OPENSSL_CURVES[curve])
    ours = ec.EllipticCurvePublicNumbers(*public, OPENSSL_CURVES[curve]).public_key()
    assert either_mode.ecdh(d, peer.public_key(), curve) == peer.exchange(ec.ECDH(), ours)


def test_x25519_cross_checks_with_openssl(either_mode):
    source = random.Random(25519)
    for _ in range(4):
        scalar = source.randbytes(32)
        peer = x25519.X25519PrivateKey.from_private_bytes(source.randbytes(32))
        public = either_mode.x25519(scalar, (9).to_bytes(32, "little"))
        theirs = peer.exchange(x25519.X25519PublicKey.from_public_bytes(public))
        assert either_mode.x25519(scalar, peer.public_key()) == theirs


def test_generated_keys_differ(ecc):
    assert len({ecc.generate_key()[0] for _ in range(3)}) == 3
