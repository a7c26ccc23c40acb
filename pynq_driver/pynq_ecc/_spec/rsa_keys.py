"""The numbers of an RSA key, and an example of each usual size."""

import hashlib
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from .rsa import USUAL_EXPONENT


class PublicKey(NamedTuple):
    n: int
    e: int


@dataclass(frozen=True, repr=False)
class PrivateKey:
    """The parts that the Chinese remainder theorem takes."""

    public: PublicKey
    p: int
    q: int
    dp: int
    dq: int
    qinv: int

    @staticmethod
    def from_primes(p: int, q: int, e: int = USUAL_EXPONENT) -> "PrivateKey":
        dp, dq = (pow(e, -1, prime - 1) for prime in (p, q))
        return PrivateKey(PublicKey(p * q, e), p, q, dp, dq, pow(q, -1, p))


class Example(NamedTuple):
    """A key, and two numbers that it turns into each other: `power` is `root` to the e."""

    key: PrivateKey
    root: int
    power: int


# Each example's primes are the first above two hashes, and this far above.
_TO_THE_PRIMES = {"RSA-2048": (522, 1503), "RSA-3072": (423, 828), "RSA-4096": (442, 508)}
EXAMPLE_NAMES = tuple(_TO_THE_PRIMES)


def _hashed(text: str, bits: int) -> int:
    return int.from_bytes(hashlib.shake_256(text.encode()).digest(bits // 8), "big")


@cache
def example(name: str) -> Example:
    """Return one of the `EXAMPLE_NAMES`. Anybody can work out its private key."""
    half = int(name.removeprefix("RSA-")) // 2
    p, q = (
        (_hashed(f"{name} {letter}", half) | 3 << half - 2) + distance
        for letter, distance in zip("pq", _TO_THE_PRIMES[name], strict=True)
    )
    root = _hashed(f"{name} root", 2 * half) % (p * q)
    return Example(PrivateKey.from_primes(p, q), root, pow(root, USUAL_EXPONENT, p * q))
