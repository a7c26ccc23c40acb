"""Bad input gets an error that names the cause and keeps the value to itself."""

import re

import numpy as np
import pytest
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, x25519
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

import pynq_ecc
from pynq_ecc import InvalidInput, reference
from tests.pynq_driver.probes import leftovers, recorded_requests

P, N, G = reference.prime(), reference.order(), reference.generator()
OFF = (G.x, G.y ^ 1)
DIGEST = bytes(range(48))
KEY = ec.derive_private_key(5, ec.SECP384R1())
X_KEY = x25519.X25519PrivateKey.generate()
SEC1 = b"\4" + G.x.to_bytes(48, "big") + G.y.to_bytes(48, "big")
PRIVATE_PEM = KEY.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
RELEASED = memoryview(DIGEST)
RELEASED.release()

CASES = [
    ("mod_mul", (P, 1), "a is out of range"),
    ("mod_add", (1, -1), "b is out of range"),
    ("mod_sub", (1, 10**5000), "b is out of range"),
    ("mod_halve", (reference.prime("P-256"), "P-256"), "0..p-1 of P-256"),
    ("mod_inv", (0,), "zero has no inverse"),
    ("mod_mul", (2.0, 1), "a must be an integer, not float"),
    ("mod_mul", (1, "2"), "b must be an integer, not str"),
    ("mod_mul", (True, 1), "not bool"),
    ("mod_mul", (np.True_, 1), "not bool"),
    ("mod_mul", (np.float64(2), 1), "not float64"),
    ("mod_mul", (None, 1), "not None"),
    ("mod_mul", (1, 1, "P-521"), "'P-521': choose from P-384, P-256, Curve25519"),
    ("mod_mul", (1, 1, 384), "curve must be a name"),
    ("mod_mul", (1, 1, hex(N)), "does not support that curve"),
    ("multiply", (1, G, "X25519"), "'X25519': choose from P-384, P-256"),
    ("multiply", (-1,), "scalar k is out of range"),
    ("multiply", (2**384, G), "0..2^384-1"),
    ("multiply", (2**256, G, "P-256"), "0..2^256-1"),
    ("multiply", (b"\1", G), "k must be an integer, not bytes"),
    ("multiply", (G, 5), "k must be an integer, not Point"),
    ("multiply", (2, OFF), "not on the curve P-384"),
    ("multiply", (0, OFF), "not on the curve"),
    ("multiply", (2, (0, 0)), "not on the curve"),
    ("multiply", (2, (G.x + P, G.y)), "coordinate of the point is out of range"),
    ("multiply", (2, (G.x, P)), "coordinate of the point is out of range"),
    ("multiply", (2, (G.x, -G.y)), "coordinate of the point is out of range"),
    ("multiply", (2, (G.x, 1.0)), "y of the point must be an integer"),
    ("multiply", (2, (*G, 1)), "must be a pair"),
    ("multiply", (2, set(G)), "must be a pair"),
    ("multiply", (2, "xy"), "must be a pair"),
    ("multiply", (2, G.x), "must be a pair"),
    ("multiply", (2, KEY), "public key, not"),
    ("multiply", (2, b""), "not a SEC1 point"),
    ("multiply", (2, b"\1\2"), "not a SEC1 point"),
    ("multiply", (2, SEC1[:-2]), "not a SEC1 point"),
    ("multiply", (2, b"\6" + SEC1[1:]), "not a SEC1 point"),
    (
        "multiply",
        (2, b"-----BEGIN PUBLIC KEY-----"),
        "not a valid public key (SubjectPublicKeyInfo) in PEM",
    ),
    ("multiply", (2, PRIVATE_PEM), "Load a private key or a certificate"),
    ("multiply", (2, b"\x30\0"), "in DER"),
    ("multiply", (2, bytes(96)), "not on the curve"),
    ("multiply", (2, bytes(70_000)), "longer than the limit of 65,536 bytes"),
    ("multiply", (2, RELEASED), "the point is a memoryview that has been released"),
    ("multiply", (2, range(10**30)), "must be a pair"),
    ("multiply_many", (RELEASED,), "scalars is a memoryview that has been released"),
    ("multiply_many", ([1], RELEASED), "points is a memoryview that has been released"),
    ("multiply_many", ([1], [G, G]), "1 scalars but more points"),
    ("sign", (1, RELEASED), "digest is a memoryview that has been released"),
    ("verify", (G, DIGEST, RELEASED), "signature is a memoryview that has been released"),
    ("verify", (G, DIGEST, range(10**30)), "pair (r, s) or DER"),
    ("x25519", (RELEASED, bytes(32)), "scalar is a memoryview that has been released"),
    ("multiply", (2, b"\0"), "point at infinity"),
    ("multiply", (2, SEC1[:-1] + b"\0"), "not on the curve"),
    ("multiply", (2, b"\2" + (1).to_bytes(48, "big")), "not on the curve"),
    ("multiply", (2, b"\2" + P.to_bytes(48, "big")), "not on the curve"),
    ("multiply_many", (5, [G]), "scalars must be a list or array"),
    ("multiply_many", (b"ab", [G, G]), "scalars must be a list or array"),
    ("multiply_many", ({1, 2}, [G, G]), "scalars must be a list or array"),
    ("multiply_many", (np.array(5), [G]), "scalars must be a list or array"),
    ("multiply_many", ([1, 2], [G]), "2 scalars but 1 points"),
    ("multiply_many", ([1, 2], G), "points[0] must be a pair"),
    ("multiply_many", ([1, N, -1], [G] * 3), "scalars[2] is out of range"),
    ("multiply_many", (np.array([1.0]), [G]), "scalars[0] must be an integer"),
    ("multiply_many", ([1, 2, 3], [G, OFF, G]), "points[1] is not on the curve"),
    ("muladd", (1, OFF, 1, G), "P is not on the curve"),
    ("muladd", (1, G, 0, OFF), "Q is not on the curve"),
    ("muladd", (1, G, 2**384, G), "scalar v is out of range"),
    ("muladd", (1, None, 1, G), "P is None, the point at infinity"),
    ("multiply", (5, None), "the point is None, the point at infinity"),
    ("multiply_many", ([5, 5], [G, None]), "points[1] is None, the point at infinity"),
    ("generate_key", ("secp256k1",), "does not support curve 'secp256k1'"),
    ("ecdh", (0, G), "1..n-1"),
    ("ecdh", (N, G), "1..n-1"),
    ("ecdh", (N - 1, OFF), "not on the curve"),
    ("ecdh", (1, None), "the point at infinity"),
    ("ecdh", (KEY.public_key(), G), "private key, not"),
    ("sign", (0, DIGEST), "1..n-1"),
    ("sign", (N, DIGEST), "1..n-1"),
    ("sign", (str(N - 1), DIGEST), "not str"),
    ("sign", (1, DIGEST.hex()), "digest must be bytes"),
    ("sign", (1, 48), "digest must be bytes"),
    ("sign", (1, b""), "digest is empty"),
    ("verify", (OFF, DIGEST, (1, 1)), "public key is not on the curve"),
    ("verify", (OFF, DIGEST, (-1, 0)), "public key is not on the curve"),
    ("verify", (G, DIGEST, (1, 1.0)), "s must be an integer"),
    ("verify", (G, DIGEST, (1, 1, 1)), "pair (r, s) or DER"),
    ("verify", (G, DIGEST, bytes(64)), "has 64 bytes where r and s of P-384 have 96"),
    ("verify", (G, DIGEST, bytes.fromhex("300602010102010100")), "not a DER sequence"),
    ("x25519", (bytes(31), bytes(32)), "scalar must be 32 bytes long, not 31"),
    ("x25519", (bytes(32), bytes(33)), "u must be 32 bytes long, not 33"),
    ("x25519", (32, bytes(32)), "not int"),
    ("x25519", (X_KEY.public_key(), bytes(32)), "X25519PrivateKey, not"),
    ("x25519", (X_KEY, X_KEY), "X25519PublicKey, not"),
    ("x25519", (ed25519.Ed25519PrivateKey.generate(), bytes(32)), "X25519PrivateKey, not"),
]


@pytest.mark.parametrize(
    ("call", "arguments", "cause"), CASES, ids=[f"{call}: {cause}" for call, _, cause in CASES]
)
def test_refused(ecc, call, arguments, cause):
    with pytest.raises(InvalidInput, match=re.escape(cause)) as caught:
        getattr(ecc, call)(*arguments)
    assert isinstance(caught.value, ValueError)
    assert not re.search(r"[0-9a-fA-F]{12}", str(caught.value))
    assert leftovers(ecc) == []
    assert ecc.mod_add(2, 3) == 5


@pytest.mark.parametrize(("k", "point"), [(-1, G), (1.5, G), (1, OFF), (1, None), (1, b"")])
def test_a_batch_with_a_bad_last_item_never_reaches_the_core(ecc, k, point):
    with recorded_requests() as log, pytest.raises(InvalidInput, match=r"\[2\]"):
        ecc.multiply_many([1, 2, k], [G, G, point])
    assert log == []


@pytest.mark.parametrize(
    ("digest", "mistake"),
    [
        *((bytes(range(size)), "hash the message first") for size in (1, 31, 33, 40, 49, 65)),
        (b"Pay Bob 10 euros from my account, Alice.", "hash the message first"),
        *((bytes(range(size)).hex().encode(), "not hexdigest") for size in (16, 20, 32, 48, 64)),
        (bytearray(bytes(range(200, 232)).hex().upper().encode()), "not hexdigest"),
    ],
)
def test_what_is_no_digest_is_refused_by_every_call(ecc, digest, mistake):
    signature = reference.sign(1, digest, 99)
    for call in (
        lambda: ecc.sign(1, digest),
        lambda: ecc.verify(G, digest, signature),
        lambda: ecc.sign_many(1, [DIGEST, digest]),
        lambda: ecc.verify_many([G, G], [DIGEST, digest], [signature] * 2),
    ):
        with pytest.raises(InvalidInput, match=mistake):
            call()


@pytest.mark.parametrize("size", [16, 20, 28, 32, 48, 64])
def test_a_digest_of_any_hash_is_taken(ecc, size):
    assert ecc.verify(G, bytes(range(size)), ecc.sign(1, bytes(range(size))))


@pytest.mark.parametrize("backend", ["fpga", "", "CSIM", True, ["csim"]])
def test_unknown_backend(backend):
    with pytest.raises(InvalidInput, match="'board', 'csim', 'rtl'"):
        pynq_ecc.connect(backend)


def test_hardened_is_not_a_string():
    with pytest.raises(InvalidInput, match="hardened must be True or False"):
        pynq_ecc.connect(hardened="no")
