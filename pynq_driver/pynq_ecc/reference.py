"""The same mathematics as the core, in plain gmpy2, to check its answers against.

Nothing here is constant-time, and inputs are taken on trust. A point is `(x, y)`, or None for
infinity.
"""

from gmpy2 import invert, mpz

from ._point import CurveName, Omitted, Point
from ._spec.curve_names import field_curve, nist_curve
from ._spec.curves import CURVE25519

__all__ = [
    "add",
    "ecdh",
    "generator",
    "is_on_curve",
    "mod_add",
    "mod_halve",
    "mod_inv",
    "mod_mul",
    "mod_sub",
    "muladd",
    "multiply",
    "order",
    "prime",
    "sign",
    "verify",
    "x25519",
]

_Pair = tuple[int, int]


def prime(curve: CurveName = "P-384") -> int:
    """Return the field prime p."""
    return field_curve(curve).p


def order(curve: CurveName = "P-384") -> int:
    """Return the generator's order n."""
    return field_curve(curve).n


def generator(curve: CurveName = "P-384") -> Point:
    """Return the generator G."""
    domain = nist_curve(curve)
    return Point(domain.gx, domain.gy)


def mod_mul(a: int, b: int, curve: CurveName = "P-384") -> int:
    """Return a * b mod p."""
    return int(mpz(a) * b % prime(curve))


def mod_add(a: int, b: int, curve: CurveName = "P-384") -> int:
    """Return a + b mod p."""
    return int((mpz(a) + b) % prime(curve))


def mod_sub(a: int, b: int, curve: CurveName = "P-384") -> int:
    """Return a - b mod p."""
    return int((mpz(a) - b) % prime(curve))


def mod_halve(a: int, curve: CurveName = "P-384") -> int:
    """Return a / 2 mod p."""
    return mod_mul(a, mod_inv(2, curve), curve)


def mod_inv(a: int, curve: CurveName = "P-384") -> int:
    """Return 1 / a mod p."""
    return int(invert(a, prime(curve)))


def is_on_curve(point: _Pair, curve: CurveName = "P-384") -> bool:
    """Say whether both coordinates are in 0..p-1 and satisfy the curve's equation."""
    domain = nist_curve(curve)
    x, y = point
    in_range = 0 <= x < domain.p and 0 <= y < domain.p
    return in_range and (x**3 - 3 * x + domain.coefficient - y * y) % domain.p == 0


def _add(first: _Pair | None, second: _Pair | None, p: int) -> _Pair | None:
    if first is None or second is None:
        return first or second
    (x1, y1), (x2, y2) = first, second
    if x1 != x2:
        slope = (y2 - y1) * invert(x2 - x1, p) % p
    elif (y1 + y2) % p:
        slope = (3 * x1 * x1 - 3) * invert(2 * y1, p) % p
    else:
        return None
    x3 = (slope * slope - x1 - x2) % p
    return x3, (slope * (x1 - x3) - y1) % p


def _plain(point: _Pair | None) -> Point | None:
    return None if point is None else Point(int(point[0]), int(point[1]))


def add(first: _Pair | None, second: _Pair | None, curve: CurveName = "P-384") -> Point | None:
    """Return the sum of two points."""
    return _plain(_add(first, second, mpz(nist_curve(curve).p)))


def multiply(
    k: int, point: _Pair | Omitted | None = Omitted.GENERATOR, curve: CurveName = "P-384"
) -> Point | None:
    """Return k * point by double-and-add. With no point, multiply the generator."""
    p = mpz(nist_curve(curve).p)
    base = generator(curve) if point is Omitted.GENERATOR else point
    total = None
    for bit in f"{int(k) % order(curve):b}":
        total = _add(total, total, p)
        if bit == "1":
            total = _add(total, base, p)
    return _plain(total)


def muladd(u: int, P: _Pair, v: int, Q: _Pair, curve: CurveName = "P-384") -> Point | None:
    """Return u * P + v * Q."""
    return add(multiply(u, P, curve), multiply(v, Q, curve), curve)


def ecdh(d: int, point: _Pair, curve: CurveName = "P-384") -> bytes:
    """Return the x of d * point as big-endian bytes."""
    shared = multiply(d, point, curve)
    if shared is None:
        raise ValueError("the shared point is infinity")
    return shared.x.to_bytes(nist_curve(curve).bits // 8, "big")


def _leftmost_bits(digest: bytes, curve: CurveName) -> int:
    return int.from_bytes(digest, "big") >> max(0, 8 * len(digest) - order(curve).bit_length())


def sign(d: int, digest: bytes, nonce: int, curve: CurveName = "P-384") -> _Pair:
    """Return ECDSA's (r, s) for the given nonce. If either is 0 the nonce is unusable."""
    n = order(curve)
    commitment = multiply(nonce, curve=curve)
    if commitment is None:
        raise ValueError("the nonce is 0 mod n")
    r = commitment.x % n
    return r, int(invert(nonce, n) * (_leftmost_bits(digest, curve) + r * d) % n)


def verify(point: _Pair, digest: bytes, signature: _Pair, curve: CurveName = "P-384") -> bool:
    """Say whether (r, s) is an ECDSA signature of the digest under the public key `point`."""
    n = order(curve)
    r, s = signature
    if not (0 < r < n and 0 < s < n):
        return False
    w = invert(s, n)
    total = muladd(_leftmost_bits(digest, curve) * w, generator(curve), r * w, point, curve)
    return total is not None and total.x % n == r


def x25519(scalar: bytes, u: bytes) -> bytes:
    """Return RFC 7748's X25519(scalar, u), which is all zero for a point of low order."""
    p = mpz(CURVE25519.p)
    k = int.from_bytes(scalar, "little") % 2**254 // 8 * 8 + 2**254
    x = int.from_bytes(u, "little") % 2**255

    def doubled(point: _Pair) -> _Pair:
        X, Z = point
        curve_term = X * X + CURVE25519.coefficient * X * Z + Z * Z
        return (X * X - Z * Z) ** 2 % p, 4 * X * Z * curve_term % p

    low, high = (1, 0), (x, 1)  # m * P and (m + 1) * P, as X : Z
    for bit in f"{k:b}":
        (X1, Z1), (X2, Z2) = low, high
        between = (X1 * X2 - Z1 * Z2) ** 2 % p, x * (X1 * Z2 - Z1 * X2) ** 2 % p
        low, high = (between, doubled(high)) if bit == "1" else (doubled(low), between)
    return int(low[0] * pow(low[1], p - 2, p) % p).to_bytes(32, "little")
