"""A client that checks its own answers: `python mixed_calls.py SEED COUNT`."""

import random
import sys

import pynq_ecc
from pynq_ecc import reference


def _curve_call(ecc, source, curve):
    d, digest = source.randrange(1, reference.order(curve)), source.randbytes(32)
    public = reference.multiply(d, curve=curve)
    kind = source.randrange(5)
    if kind == 0:
        return ecc.multiply(d, curve=curve) == public
    if kind == 1:
        return ecc.ecdh(d, public, curve) == reference.ecdh(d, public, curve)
    if kind == 2:
        return reference.verify(public, digest, ecc.sign(d, digest, curve), curve)
    if kind == 3:
        return ecc.verify(public, digest, reference.sign(d, digest, d, curve), curve)
    return ecc.x25519(digest, digest[::-1]) == reference.x25519(digest, digest[::-1])


def _field_call(ecc, source, curve):
    name = source.choice(["mod_mul", "mod_add", "mod_sub"])
    a, b = (source.randrange(reference.prime(curve)) for _ in range(2))
    return getattr(ecc, name)(a, b, curve) == getattr(reference, name)(a, b, curve)


def make_mixed_calls(ecc, seed, count):
    """Make calls, one in 30 of them a long one, and return how many were right."""
    source, right = random.Random(seed), 0
    for _ in range(count):
        call = _curve_call if source.randrange(30) == 0 else _field_call
        assert call(ecc, source, source.choice(["P-384", "P-256"])), "wrong answer"
        right += 1
    return right


if __name__ == "__main__":
    with pynq_ecc.connect() as connection:
        print("connected", flush=True)
        print(make_mixed_calls(connection, *map(int, sys.argv[1:])))
