"""What a benchmark runs in OpenSSL, beside the examples that it runs on the core."""

from collections.abc import Callable
from functools import partial

from .._spec.curves import CURVE25519, P384, Curve
from .._spec.known_answers import X25519_EXAMPLE


def openssl_version() -> str | None:
    """Return the name of the OpenSSL inside `cryptography`, or None without that package."""
    try:
        from cryptography.hazmat.backends.openssl import backend
    except ImportError:
        return None
    return " ".join(backend.openssl_version_text().split()[:2])


def in_openssl(curve: Curve) -> dict[str, Callable[[], object]]:
    """Return the nearest calls that `cryptography` has: k * P is its ECDH, and k * G a new key."""
    from cryptography.hazmat.primitives import hashes
    from cryptography.hazmat.primitives.asymmetric import ec, utils, x25519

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
