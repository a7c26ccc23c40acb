"""ECDSA's deterministic nonces (RFC 6979, section 3.2)."""

import hashlib
import hmac
from collections.abc import Iterator

from .._device.messages import from_bytes
from .._device.packing import LENGTH_GUARD
from .._spec.curves import Curve
from .._spec.layout import NUMBER_BITS

_HASH_OF_LENGTH = {20: "sha1", 28: "sha224", 32: "sha256", 48: "sha384", 64: "sha512"}


def leftmost_bits(data: bytes, curve: Curve) -> int:
    """Return at most as many leading bits as the curve has, as an integer."""
    return from_bytes(data[: curve.bits // 8], "big")


def nonces(key: int, digest: bytes, curve: Curve) -> Iterator[int]:
    """Yield the nonce, then those to use should it give r = 0 or s = 0.

    Each has `LENGTH_GUARD` added, since a few leading zeros of many nonces give the key away.
    The RFC builds its HMAC on the hash that made the digest, which the digest's length stands for.
    """
    size = curve.bits // 8
    algorithm = _HASH_OF_LENGTH.get(len(digest), _HASH_OF_LENGTH[size])
    guard = (LENGTH_GUARD >> curve.bits).to_bytes(NUMBER_BITS // 8 + 1 - size, "big")
    length = hashlib.new(algorithm).digest_size
    reduced = leftmost_bits(digest, curve) % curve.n
    seed = key.to_bytes(size, "big") + reduced.to_bytes(size, "big")

    def stirred(K: bytes, V: bytes, data: bytes) -> tuple[bytes, bytes]:
        K = hmac.digest(K, V + data, algorithm)
        return K, hmac.digest(K, V, algorithm)

    K, V = stirred(b"\0" * length, b"\1" * length, b"\0" + seed)
    K, V = stirred(K, V, b"\1" + seed)
    while True:
        stream = b""
        while len(stream) < size:
            V = hmac.digest(K, V, algorithm)
            stream += V
        candidate = from_bytes(guard + stream[:size], "big")
        # Comparing integers would stop at their first difference, so this takes a sum's carry.
        is_below_n = (candidate + (LENGTH_GUARD - curve.n)) >> NUMBER_BITS == 1
        if is_below_n and not hmac.compare_digest(stream[:size], bytes(size)):
            yield candidate
        K, V = stirred(K, V, b"\0")
