"""Seeded RSA keys of any shape, and what gmpy2 makes of them."""

import functools
import math
import random

import gmpy2
from cryptography.hazmat.primitives.asymmetric import rsa

from pynq_ecc._spec.rsa_keys import PrivateKey


def _prime(rng, bits, e):
    while True:
        prime = int(gmpy2.next_prime(rng.getrandbits(bits) | 3 << bits - 2))
        if math.gcd(prime - 1, e) == 1:
            return prime


@functools.cache
def key_of(p_bits, q_bits=None, e=65537):
    """Return a key whose modulus has as many bits as its primes together."""
    rng = random.Random(f"{p_bits} {q_bits} {e}")
    return PrivateKey.from_primes(_prime(rng, p_bits, e), _prime(rng, q_bits or p_bits, e), e)


def private_exponent(key):
    return pow(key.public.e, -1, math.lcm(key.p - 1, key.q - 1))


def power(key, value):
    return int(gmpy2.powmod(value, key.public.e, key.public.n))


def root(key, value):
    return int(gmpy2.powmod(value, private_exponent(key), key.public.n))


def value_for(key):
    return random.Random(key.p).randrange(key.public.n)


def numbers_of(key):
    """Return the key as `cryptography`'s numbers, which it does not check."""
    public = rsa.RSAPublicNumbers(key.public.e, key.public.n)
    return rsa.RSAPrivateNumbers(key.p, key.q, 1, key.dp, key.dq, key.qinv, public)
