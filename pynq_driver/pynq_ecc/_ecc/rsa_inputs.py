"""RSA keys and values as users bring them, and the core's limits on them."""

from typing import Any

from .._errors import InvalidInput
from .._spec import rsa
from .._spec.rsa_keys import PrivateKey, PublicKey
from .key_inputs import is_a
from .plain_inputs import integer, wrong_type

_MOST_BITS = max(size.modulus_bits for size in rsa.SIZES)
_MOST_PRIME_BITS = max(size.prime_bits for size in rsa.SIZES)


def _numbers(key: Any) -> Any:
    """Return a `cryptography` key or its numbers as ours, and anything else as it is."""
    if is_a(key, "rsa", "RSAPrivateKey"):
        key = key.private_numbers()
    elif is_a(key, "rsa", "RSAPublicKey"):
        key = key.public_numbers()
    if is_a(key, "rsa", "RSAPrivateNumbers"):
        public = _numbers(key.public_numbers)
        return PrivateKey(public, key.p, key.q, key.dmp1, key.dmq1, key.iqmp)
    return PublicKey(key.n, key.e) if is_a(key, "rsa", "RSAPublicNumbers") else key


def public_key(value: object) -> PublicKey:
    """Return a public key that the core takes, or the public half of a private one."""
    key = _numbers(value)
    if isinstance(key, PrivateKey):
        key = key.public
    if not isinstance(key, PublicKey):
        raise wrong_type("key", "an RSA key from `cryptography`, which loads PEM and DER", value)
    if not rsa.FEWEST_BITS <= key.n.bit_length() <= _MOST_BITS:
        raise InvalidInput(
            f"the key has {key.n.bit_length():,} bits, and the core takes "
            f"{rsa.FEWEST_BITS:,} to {_MOST_BITS:,}"
        )
    if key.n < 0 or key.n % 2 == 0:
        raise InvalidInput("the key's modulus must be positive and odd")
    if not 0 < key.e < 1 << rsa.EXPONENT_BITS or key.e % 2 == 0:
        raise InvalidInput(
            f"the key's public exponent must be odd, positive and below 2^{rsa.EXPONENT_BITS}"
        )
    return key


def private_key(value: object) -> PrivateKey:
    """Return a private key that the core takes. The core checks that its parts agree."""
    key = _numbers(value)
    if isinstance(key, PublicKey):
        raise InvalidInput("key is a public key, and this call needs the private one")
    public_key(key)
    assert isinstance(key, PrivateKey)
    if max(key.p, key.q).bit_length() > _MOST_PRIME_BITS:
        raise InvalidInput(
            f"the key's primes are too unequal: the core takes none over {_MOST_PRIME_BITS:,} bits"
        )
    if not (0 < key.dp < key.p and 0 < key.dq < key.q and 0 < key.qinv < key.p):
        raise InvalidInput("the key's dmp1, dmq1 and iqmp must be positive and below their primes")
    return key


def value_for(key: PublicKey, value: object) -> int:
    """Return an integer in 0..n-1."""
    number = integer(value, "value", "an integer, such as int.from_bytes(block, 'big')")
    if not 0 <= number < key.n:
        raise InvalidInput("value is out of range: it must be in 0..n-1 of the key")
    return number


def is_sound(key: PrivateKey) -> bool:
    """Say whether a key's parts agree. This only explains a refusal."""
    (n, e), p, q = key.public, key.p, key.q
    halves = ((p, key.dp), (q, key.dq))
    return (
        p * q == n
        and key.qinv * q % p == 1
        and all((e * d - 1) % (prime - 1) == 0 for prime, d in halves)
        and all(pow(2, prime - 1, prime) == 1 for prime, _ in halves)
    )
