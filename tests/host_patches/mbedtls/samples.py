"""Keys for the tests, and what the gmpy2 reference makes of them."""

import hashlib

from pynq_ecc import reference
from pynq_ecc._spec.curves import CURVE25519, P384
from tests.host_patches.openvpn.programs import wait_until

DIGEST = hashlib.sha384(b"a message").digest()
KEY = int.from_bytes(hashlib.sha256(b"a key").digest()[:31], "big")
OTHER_KEY = int.from_bytes(hashlib.sha256(b"another key").digest()[:31], "big")
X25519_KEY = (KEY << 3) | 1 << 254


def times_generator(k, curve=P384):
    return tuple(map(int, reference.multiply(k, curve=curve)))


def shared_secret(curve=P384):
    return times_generator(KEY * OTHER_KEY % curve.n, curve)[0]


def x25519(scalar, u):
    encoded = (value.to_bytes(32, "little") for value in (scalar, u % CURVE25519.p))
    return int.from_bytes(reference.x25519(*encoded), "little")


def agree(client):
    """Make one P-384 key agreement. Return True if it is right, or else what came of it."""
    result = client("ecdh", "P-384", KEY, times_generator(OTHER_KEY))
    return result == (shared_secret(),) or result


def await_return(client):
    """Give the shim work until it uses the core again. No answer may be wrong meanwhile."""

    def is_back():
        assert not isinstance(agree(client), tuple)
        return client.stats.in_use

    wait_until(is_back)
