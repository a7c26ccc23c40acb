"""What a benchmark runs in OpenSSL, beside the examples that it runs on the core."""

from collections.abc import Callable
from functools import cache, partial
from math import lcm
from typing import Any

from .._spec import rsa_keys
from .._spec.curve_names import field_curve
from .._spec.curves import CURVE25519, P384
from .._spec.known_answers import X25519_EXAMPLE


def openssl_version() -> str | None:
    """Return the name of the OpenSSL inside `cryptography`, or None without that package."""
    try:
        from cryptography.hazmat.backends.openssl import backend
    except ImportError:
        return None
    return " ".join(backend.openssl_version_text().split()[:2])


def _rsa_in_openssl(name: str) -> dict[str, Callable[[], object]]:
    """`cryptography` has no RSA without padding, so these sign and verify a digest."""
    from cryptography.hazmat.primitives import hashes
    from cryptography.hazmat.primitives.asymmetric import padding, utils

    key = _rsa_key(name)
    signed = bytes(32), padding.PKCS1v15(), utils.Prehashed(hashes.SHA256())
    return {
        "rsa_private": partial(key.sign, *signed),
        "rsa_public": partial(key.public_key().verify, key.sign(*signed), *signed),
    }


@cache  # OpenSSL tests the primes, which takes seconds on a board
def _rsa_key(name: str) -> Any:
    from cryptography.hazmat.primitives.asymmetric import rsa

    key = rsa_keys.example(name).key
    n, e = key.public
    d = pow(e, -1, lcm(key.p - 1, key.q - 1))
    public = rsa.RSAPublicNumbers(e, n)
    return rsa.RSAPrivateNumbers(key.p, key.q, d, key.dp, key.dq, key.qinv, public).private_key()


def in_openssl(subject: str) -> dict[str, Callable[[], object]]:
    """Return the nearest calls that `cryptography` has: k * P is its ECDH, and k * G a new key."""
    from cryptography.hazmat.primitives import hashes
    from cryptography.hazmat.primitives.asymmetric import ec, utils, x25519

    if subject in rsa_keys.EXAMPLE_NAMES:
        return _rsa_in_openssl(subject)
    curve = field_curve(subject)
    if curve is CURVE25519:
        scalar, u, _ = X25519_EXAMPLE
        own = x25519.X25519PrivateKey.from_private_bytes(scalar)
        return {"x25519": partial(own.exchange, x25519.X25519PublicKey.from_public_bytes(u))}
    group = ec.SECP384R1() if curve is P384 else ec.SECP256R1()
    hashing = hashes.SHA384() if curve is P384 else hashes.SHA256()
    key, peer = ec.generate_private_key(group), ec.generate_private_key(group).public_key()
    digest, scheme = bytes(range(hashing.digest_size)), ec.ECDSA(utils.Prehashed(hashing))
    exchange = partial(key.exchange, ec.ECDH(), peer)
    return {
        "multiply": exchange,
        "multiply_base": partial(ec.generate_private_key, group),
        "ecdh": exchange,
        "sign": partial(key.sign, digest, scheme),
        "verify": partial(key.public_key().verify, key.sign(digest, scheme), digest, scheme),
    }
