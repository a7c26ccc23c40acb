"""What a benchmark runs: a known example of each operation, on the core and in OpenSSL.

The core takes the same cycles for every input, so one example serves, and its answer is checked.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from .._ecc.accelerator import Accelerator
from .._spec.curves import CURVE25519, P384, Curve
from .._spec.known_answers import EXAMPLES, X25519_EXAMPLE


class Workload(NamedTuple):
    """A call and its answer. `many` makes it several times at once, where the driver can."""

    call: Callable[[], object]
    answer: object
    many: Callable[[int], object] | None = None


def on_core(ecc: Accelerator, curve: Curve) -> dict[str, Workload]:
    """Return a curve's workloads, by the operations' names in the layout."""
    p, name = curve.p, curve.name
    a, b = (coordinate % p for coordinate in EXAMPLES[P384].public)
    field = {
        "mod_mul": Workload(partial(ecc.mod_mul, a, b, name), a * b % p),
        "mod_add": Workload(partial(ecc.mod_add, a, b, name), (a + b) % p),
        "mod_sub": Workload(partial(ecc.mod_sub, a, b, name), (a - b) % p),
        "mod_halve": Workload(partial(ecc.mod_halve, a, name), a * pow(2, -1, p) % p),
        "mod_inv": Workload(partial(ecc.mod_inv, a, name), pow(a, -1, p)),
    }
    if curve is CURVE25519:
        scalar, u, secret = X25519_EXAMPLE
        return {**field, "x25519": Workload(partial(ecc.x25519, scalar, u), secret)}
    d, Q, digest, signature = EXAMPLES[curve]
    G = (curve.gx, curve.gy)
    return {
        **field,
        "multiply": Workload(
            partial(ecc.multiply, d, G, name),
            Q,
            lambda count: ecc.multiply_many([d] * count, [G] * count, name),
        ),
        "multiply_base": Workload(
            partial(ecc.multiply, d, curve=name),
            Q,
            lambda count: ecc.multiply_many([d] * count, None, name),
        ),
        "ecdh": Workload(partial(ecc.ecdh, d, G, name), Q.x.to_bytes(curve.bits // 8, "big")),
        "muladd": Workload(partial(ecc.muladd, curve.n - d, G, 2, Q, name), Q),
        "sign": Workload(partial(ecc.sign, d, digest, name), signature),
        "verify": Workload(partial(ecc.verify, Q, digest, signature, name), True),
    }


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
