"""Answers that owe nothing to the product: Python's integers, and OpenSSL for the points."""

from dataclasses import dataclass

from cryptography.hazmat.primitives.asymmetric import ec, x25519


@dataclass(frozen=True)
class Curve:
    name: str
    bits: int
    p: int
    n: int
    openssl: ec.EllipticCurve

    def key(self, d):
        return ec.derive_private_key(d % self.n, self.openssl)

    def times_g(self, k):
        numbers = self.key(k).public_key().public_numbers()
        return numbers.x, numbers.y

    def shared_secret(self, d, other):
        return self.key(d).exchange(ec.ECDH(), self.key(other).public_key())

    def signature(self, d, hashed, nonce):
        r = self.times_g(nonce)[0] % self.n
        return r, pow(nonce, -1, self.n) * (hashed + r * d) % self.n

    def scalars(self, count):
        """Return different numbers of full length in 1..n-1, the same each time."""
        return [pow(3, 1000 + 17 * index, self.n) for index in range(count)]


P384 = Curve(
    "P-384",
    384,
    2**384 - 2**128 - 2**96 + 2**32 - 1,
    2**384 - 0x389CB27E0BC8D220A7E5F24DB74F58851313E695333AD68D,
    ec.SECP384R1(),
)
P256 = Curve(
    "P-256",
    256,
    2**256 - 2**224 + 2**192 + 2**96 - 1,
    0xFFFFFFFF00000000FFFFFFFFFFFFFFFFBCE6FAADA7179E84F3B9CAC2FC632551,
    ec.SECP256R1(),
)
PRIMES = {"P-384": P384.p, "P-256": P256.p, "Curve25519": 2**255 - 19}

X25519_SCALAR = bytes(range(1, 33))
X25519_KEY = x25519.X25519PrivateKey.from_private_bytes(X25519_SCALAR)
X25519_PEER = x25519.X25519PrivateKey.from_private_bytes(bytes(range(101, 133))).public_key()
X25519_U = X25519_PEER.public_bytes_raw()
X25519_SECRET = X25519_KEY.exchange(X25519_PEER)


def field_cases(p):
    """Return each field operation's name, operands and answer."""
    a, b = p - 3**100, p - 5**60
    return [
        ("mod_mul", (a, b), a * b % p),
        ("mod_add", (a, b), (a + b) % p),
        ("mod_sub", (a, b), (a - b) % p),
        ("mod_halve", (b + 1,), (b + 1) * pow(2, -1, p) % p),
        ("mod_inv", (a,), pow(a, -1, p)),
    ]
