"""Multiplication of points, key exchange and ECDSA."""

import secrets
from collections.abc import Callable
from itertools import islice
from typing import Any, SupportsIndex

from .._device.core import fault
from .._device.messages import Request, Response
from .._errors import InvalidInput
from .._point import CurveName, Omitted, Point
from .._spec import layout
from .._spec.curve_names import nist_curve
from .._spec.curves import CURVE25519, Curve
from .._spec.layout import Status
from . import ecdsa
from . import key_inputs as keys
from . import plain_inputs as plain
from .calls import Calls, reduced
from .nonces import leftmost_bits, nonces

# An honest core refuses one nonce in 2^255, so more than this is a fault.
_NONCE_ATTEMPTS = 3
# What the readers of arguments rule out, and what drawing a nonce does.
RANGES = (Status.OPERAND_RANGE, Status.SCALAR_RANGE, Status.COORDINATE_RANGE, Status.NONCE_RANGE)


class CurveCalls(Calls):
    def multiply(
        self, k: SupportsIndex, point: Any = Omitted.GENERATOR, curve: CurveName = "P-384"
    ) -> Point | None:
        """Return k * point.

        Parameters
        ----------
        k : integer
            From 0 to 2^384 - 1, or to 2^256 - 1 on P-256.
        point : point, optional
            The generator if left out. Infinity is refused.

        Returns
        -------
        Point or None
            None is the point at infinity.
        """
        domain = nist_curve(curve)
        factor = plain.scalar(k, "k", domain)
        base = base_point(point, "the point", domain, keys.point)
        points = {} if base is Omitted.GENERATOR else {"the point": base}
        request = self._multiplication(factor, base, domain)
        return point_in(self._run_on_points(request, points, domain), domain)

    def muladd(
        self, u: SupportsIndex, P: Any, v: SupportsIndex, Q: Any, curve: CurveName = "P-384"
    ) -> Point | None:
        """Return u * P + v * Q, or None for infinity. The scalars are as for `multiply`."""
        domain = nist_curve(curve)
        first, second = keys.point(P, "the point P", domain), keys.point(Q, "the point Q", domain)
        request = self._core.request(
            layout.MULADD,
            domain,
            scalar=plain.scalar(u, "u", domain),
            x=first.x,
            y=first.y,
            scalar2=plain.scalar(v, "v", domain),
            x2=second.x,
            y2=second.y,
        )
        points = {"the point P": first, "the point Q": second}
        return point_in(self._run_on_points(request, points, domain), domain)

    def generate_key(self, curve: CurveName = "P-384") -> tuple[int, Point]:
        """Return a private key from the system's random source, and its public point."""
        private = 1 + secrets.randbelow(nist_curve(curve).n - 1)
        public = self.multiply(private, curve=curve)
        if public is None:
            raise fault("the public key came out as infinity")
        return private, public

    def ecdh(self, d: Any, point: Any, curve: CurveName = "P-384") -> bytes:
        """Return the secret that the private key `d` shares with the owner of `point`.

        Returns
        -------
        bytes
            The x of d * point, big-endian: 48 bytes, or 32 on P-256. Derive keys from it by a KDF.
        """
        domain = nist_curve(curve)
        private = keys.private_key(d, "d", domain)
        peer = keys.point(point, "the point", domain)
        request = self._core.request(layout.ECDH, domain, scalar=private, x=peer.x, y=peer.y)
        response = self._run_on_points(request, {"the point": peer}, domain)
        return reduced(response.x, domain.p).to_bytes(domain.bits // 8, "big")

    def sign(self, d: Any, digest: bytes, curve: CurveName = "P-384") -> tuple[int, int]:
        """Return the ECDSA signature (r, s), with the deterministic nonce of RFC 6979.

        Parameters
        ----------
        d : private key
        digest : bytes
            The hash of the message. Bytes beyond the curve's size do not count. A length that no
            hash has, and hexadecimal text, raise `InvalidInput`.
        """
        domain = nist_curve(curve)
        private = keys.private_key(d, "d", domain)
        data = plain.digest_bytes(digest)
        hashed = leftmost_bits(data, domain)
        pack = self._core.packer(layout.SIGN, domain, ecdsa.SIGN_FIELDS)
        for nonce in islice(nonces(private, data, domain), _NONCE_ATTEMPTS):
            response = self._run(pack(private, nonce, hashed), Status.ZERO_RESULT, checked=RANGES)
            if signature := ecdsa.signature_in(response, domain):
                return signature
        raise fault("the core refuses every nonce")

    def verify(self, point: Any, digest: bytes, signature: Any, curve: CurveName = "P-384") -> bool:
        """Say whether an ECDSA signature is valid.

        Parameters
        ----------
        point : point
            The public key. An invalid one raises `InvalidInput`.
        digest : bytes
            The hash of the message, as for `sign`.
        signature : (r, s), DER bytes, or r and s in a row
            A wrong signature gives False, and so does r or s out of range.
        """
        domain = nist_curve(curve)
        key = keys.point(point, "the public key", domain)
        hashed = leftmost_bits(plain.digest_bytes(digest), domain)
        readings = keys.signatures(signature, domain)
        return any(self._verify(key, hashed, each, domain) for each in readings)

    def x25519(self, scalar: Any, u: Any) -> bytes:
        """Return X25519(scalar, u) of RFC 7748.

        Each argument is 32 bytes or a `cryptography` X25519 key, and `u` may be DER or PEM. A
        point of low order, which gives an all-zero secret, raises `InvalidInput`.
        """
        request = self._core.request(
            layout.X25519,
            CURVE25519,
            scalar=keys.x25519_operand(scalar, "scalar", secret=True),
            x=keys.x25519_operand(u, "u", secret=False),
        )
        response = self._run(request, Status.ZERO_RESULT, checked=RANGES)
        if response.status != Status.OK:
            raise InvalidInput("u is a point of low order: the shared secret would be all zero")
        return reduced(response.x, CURVE25519.p, 1).to_bytes(CURVE25519.bits // 8, "little")

    def _multiplication(
        self, k: int, base: Point | Omitted, curve: Curve, brief: bool = False
    ) -> Request:
        if base is Omitted.GENERATOR:
            return self._core.packer(layout.MULTIPLY_BASE, curve, ("scalar",), brief)(k)
        return self._core.packer(layout.MULTIPLY, curve, ("scalar", "x", "y"), brief)(k, *base)

    def _verify(self, key: Point, hashed: int, signature: tuple[int, int], curve: Curve) -> bool:
        r, s = ecdsa.sendable(signature, curve)
        request = self._core.packer(layout.VERIFY, curve, ecdsa.VERIFY_FIELDS)(*key, r, s, hashed)
        points = {"the public key": key}
        response = self._run_on_points(request, points, curve, Status.SIGNATURE_RANGE)
        return ecdsa.verdict_in(response, r)

    def _run_on_points(
        self, request: Request, points: dict[str, Point], curve: Curve, *refusals: Status
    ) -> Response:
        response = self._run(request, Status.NOT_ON_CURVE, *refusals, checked=RANGES)
        if response.status == Status.NOT_ON_CURVE:
            raise refusal_of(points, curve)
        return response


def refusal_of(points: dict[str, Point], curve: Curve) -> Exception:
    """Return the error for the core's NOT_ON_CURVE, given the points by their arguments' names."""
    for name, point in points.items():
        if not keys.lies_on(point, curve):
            return keys.off_curve(point, name, curve)
    return fault("the core refused a point that is on the curve")


def base_point(
    value: object, name: str, curve: Curve, read: Callable[[object, str, Curve], Point]
) -> Point | Omitted:
    """Return the point that `read` finds, unless the generator is meant."""
    return Omitted.GENERATOR if value is Omitted.GENERATOR else read(value, name, curve)


def point_in(response: Response, curve: Curve) -> Point | None:
    """Return the point that the core gave, or None for infinity."""
    if response.x == response.y == 0:
        return None
    return Point(reduced(response.x, curve.p), reduced(response.y, curve.p))
