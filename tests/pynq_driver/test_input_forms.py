"""Every form of an argument gives what the plain form gives."""

import hashlib
import sys

import gmpy2
import numpy as np
import pytest
from cryptography.hazmat.primitives.asymmetric import ec, utils, x25519
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from pynq_ecc import InvalidInput, Point, reference

D = 7**80
DIGEST = hashlib.sha384(b"forms").digest()
KEYS = {
    "P-384": ec.derive_private_key(D, ec.SECP384R1()),
    "P-256": ec.derive_private_key(D, ec.SECP256R1()),
}


def encoded(key, form):
    return key.public_key().public_bytes(Encoding.X962, form)


def key_infos(key):
    der, pem = (
        key.public_key().public_bytes(encoding, PublicFormat.SubjectPublicKeyInfo)
        for encoding in (Encoding.DER, Encoding.PEM)
    )
    saved_on_windows = b"\xef\xbb\xbf" + pem.replace(b"\n", b"\r\n")
    return [der, pem, pem.decode(), pem.strip(), saved_on_windows, f"Zoë's key\n{pem.decode()}\n"]


def encoded_forms(key):
    return [
        key.public_key(),
        key.public_key().public_numbers(),
        encoded(key, PublicFormat.UncompressedPoint),
        encoded(key, PublicFormat.CompressedPoint),
        encoded(key, PublicFormat.UncompressedPoint)[1:],
        *key_infos(key),
    ]


@pytest.mark.parametrize("kind", [gmpy2.mpz, gmpy2.xmpz, np.uint8, np.int32, np.uint64, np.array])
def test_integers(ecc, kind):
    product = ecc.mod_mul(kind(200), kind(201))
    assert product == 40200 and type(product) is int
    point = ecc.multiply(kind(200))
    assert point == reference.multiply(200)
    assert type(point) is Point and type(point.x) is type(point.y) is int


def test_points(ecc, curve):
    x, y = Q = reference.multiply(D, curve=curve)
    sec1 = encoded(KEYS[curve], PublicFormat.UncompressedPoint)
    pairs = [[x, y], (gmpy2.mpz(x), gmpy2.mpz(y)), np.array(Q, dtype=object)]
    buffers = [bytearray(sec1), memoryview(sec1), np.frombuffer(sec1, dtype=np.uint8)]
    for form in (*pairs, *buffers, *encoded_forms(KEYS[curve])):
        assert ecc.multiply(3, form, curve) == reference.multiply(3, Q, curve)


def test_every_call_takes_encoded_points(ecc, curve):
    Q, signature = reference.multiply(D, curve=curve), reference.sign(D, DIGEST, 99, curve)
    for form in encoded_forms(KEYS[curve]):
        assert ecc.ecdh(3, form, curve) == reference.ecdh(3, Q, curve)
        assert ecc.muladd(1, form, 2, form, curve) == reference.multiply(3, Q, curve)
        assert ecc.multiply_many([1], [form], curve) == [Q]
        assert ecc.verify(form, DIGEST, signature, curve)


def test_both_signs_of_a_compressed_point(ecc, curve):
    body = encoded(KEYS[curve], PublicFormat.CompressedPoint)[1:]
    even, odd = (ecc.multiply(1, prefix + body, curve) for prefix in (b"\2", b"\3"))
    assert (even.y % 2, odd.y % 2, even.y + odd.y) == (0, 1, reference.prime(curve))


def test_private_keys(ecc, curve):
    G = reference.generator(curve)
    for form in (KEYS[curve], KEYS[curve].private_numbers(), gmpy2.mpz(D)):
        assert ecc.sign(form, DIGEST, curve) == ecc.sign(D, DIGEST, curve)
        assert ecc.ecdh(form, G, curve) == reference.ecdh(D, G, curve)


def test_signatures_and_digests(ecc):
    Q, (r, s) = reference.multiply(D), reference.sign(D, DIGEST, 99)
    der = utils.encode_dss_signature(r, s)
    for form in (der, bytearray(der), [r, s], (gmpy2.mpz(r), gmpy2.mpz(s))):
        assert ecc.verify(Q, bytearray(DIGEST), form) is True
    assert ecc.verify(Q, DIGEST, utils.encode_dss_signature(0, s)) is False
    assert ecc.sign(D, memoryview(DIGEST)) == ecc.sign(D, DIGEST)


def in_a_row(signature, curve="P-384"):
    return b"".join(half.to_bytes(int(curve[2:]) // 8, "big") for half in signature)


def test_r_and_s_in_a_row(ecc, curve):
    Q, (r, s) = reference.multiply(D, curve=curve), reference.sign(D, DIGEST, 99, curve)
    assert ecc.verify(Q, DIGEST, in_a_row((r, s), curve), curve) is True
    for wrong in ((s, r), (0, 0)):
        assert ecc.verify(Q, DIGEST, in_a_row(wrong, curve), curve) is False


def test_bytes_that_read_both_as_der_and_in_a_row(ecc):
    """Any (r, s) is valid under some key, if r is the x of a point."""
    n, p, e = reference.order(), reference.prime(), int.from_bytes(DIGEST, "big")
    b = reference.generator().y ** 2 - reference.generator().x ** 3 + 3 * reference.generator().x
    answers = {}
    for offset in range(20):
        short = (2**356 + (offset << 100), 2**356 + 1)
        data = utils.encode_dss_signature(*short)
        assert len(data) == 96
        long = (int.from_bytes(data[:48], "big"), int.from_bytes(data[48:], "big"))
        for form, (r, s) in {"DER": short, "in a row": long}.items():
            R = (r, pow(r**3 - 3 * r + b, (p + 1) // 4, p))
            if form not in answers and reference.is_on_curve(R):
                w = pow(r, -1, n)
                Q = reference.muladd(s * w, R, -e * w, reference.generator())
                answers[form] = ecc.verify(Q, DIGEST, data), ecc.verify(Q, DIGEST[::-1], data)
    assert answers == {"DER": (True, False), "in a row": (True, False)}


def test_x25519_keys(ecc):
    ours, theirs = x25519.X25519PrivateKey.generate(), x25519.X25519PrivateKey.generate()
    for form in (theirs.public_key(), *key_infos(theirs)):
        assert ecc.x25519(ours, form) == theirs.exchange(ours.public_key())


@pytest.mark.parametrize(
    ("name", "spellings"),
    [
        ("P-384", ["p384", "P384", "secp384r1", "SECP384R1", "NIST P-384", ec.SECP384R1()]),
        ("P-256", ["p256", "p-256", "secp256r1", "prime256v1", "nistp256", ec.SECP256R1()]),
        ("Curve25519", ["curve25519", "X25519"]),
    ],
)
def test_curve_names(ecc, name, spellings):
    for spelling in spellings:
        assert ecc.mod_sub(0, 1, curve=spelling) == reference.prime(name) - 1


@pytest.mark.parametrize(("own", "other"), [("P-384", "P-256"), ("P-256", "P-384")])
def test_a_key_on_another_curve_names_both(ecc, own, other):
    both = f"is on {own}.* call is on {other}"
    for form in (*encoded_forms(KEYS[own]), reference.multiply(D, curve=own)):
        with pytest.raises(InvalidInput, match=both):
            ecc.ecdh(1, form, other)
    for form in (KEYS[own], KEYS[own].private_numbers()):
        with pytest.raises(InvalidInput, match=both):
            ecc.sign(form, DIGEST, other)


def test_keys_on_curves_that_the_call_lacks(ecc):
    with pytest.raises(InvalidInput, match=r"secp256k1.*P-256"):
        ecc.sign(ec.derive_private_key(D, ec.SECP256K1()), DIGEST, "P-256")
    with pytest.raises(InvalidInput, match=r"X25519.*P-384"):
        ecc.ecdh(1, x25519.X25519PrivateKey.generate().public_key())
    with pytest.raises(InvalidInput, match=r"P-384.*Curve25519"):
        ecc.x25519(KEYS["P-384"], bytes(32))


def test_without_cryptography(ecc, monkeypatch):
    whole = encoded(KEYS["P-384"], PublicFormat.UncompressedPoint)
    compressed = encoded(KEYS["P-384"], PublicFormat.CompressedPoint)
    for name in [name for name in sys.modules if name.partition(".")[0] == "cryptography"]:
        monkeypatch.setitem(sys.modules, name, None)
    assert ecc.verify(whole, DIGEST, ecc.sign(gmpy2.mpz(D), DIGEST))
    assert ecc.verify(whole[1:], DIGEST, in_a_row(ecc.sign(D, DIGEST)))
    with pytest.raises(InvalidInput, match="must be a pair"):
        ecc.multiply(1, object())
    with pytest.raises(ImportError, match="need the `cryptography` package"):
        ecc.multiply(1, compressed)
