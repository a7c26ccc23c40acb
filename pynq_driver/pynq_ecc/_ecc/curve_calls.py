"""Multiplication of points, key exchange and ECDSA."""

import secrets
from collections.abc import Callable, Iterable
from itertools import islice
from typing import Any, NamedTuple, SupportsIndex

from .._device.core import fault
from .._device.messages import Request, Response
from .._errors import InvalidInput
from .._point import Omitted, Point
from .._spec import layout
from .._spec.curve_names import nist_curve
from .._spec.curves import CURVE25519, Curve
from .._spec.layout import Status
from . import key_inputs as keys
from . import plain_inputs as plain
from .calls import Calls, reduced
from .nonces import leftmost_bits, nonces

# An honest core refuses one nonce in 2^255, so more than this is a fault.
_NONCE_ATTEMPTS = 3
# What the readers of arguments rule out, and what drawing a nonce does.
_RANGES = (Status.OPERAND_RANGE, Status.SCALAR_RANGE, Status.COORDINATE_RANGE, Status.NONCE_RANGE)


class _PointRequest(NamedTuple):
    request: Request
    points: dict[str, Point]  # by argument name, to word a refusal


class CurveCalls(Calls):
    def multiply(
        self, k: SupportsIndex, point: Any = Omitted.GENERATOR, curve: str = "P-384"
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
        factor, base = plain.scalar(k, "k", domain), _base(point, "the point", domain, keys.point)
        return self._product(self._prepare(factor, base, domain), domain)

    def multiply_many(
        self,
        scalars: Iterable[SupportsIndex],
        points: Iterable[Any] | None = None,
        curve: str = "P-384",
    ) -> list[Point | None]:
        """Return `multiply(k, point)` for each pair of items.

        Every item is checked before any runs. The next request is packed while the core works, and
        other clients get their turn between items. Afterwards `last_cycles` is the total.

        Parameters
        ----------
        scalars : list or array of integers
            At most 1,000,000.
        points : list or array of points, optional
            As many as there are scalars. Without it, each scalar multiplies the generator.
        """
        domain = nist_curve(curve)
        factors = [
            plain.scalar(k, f"scalars[{index}]", domain)
            for index, k in enumerate(plain.items(scalars, "scalars"))
        ]
        bases: list[Any] = [Omitted.GENERATOR] * len(factors)
        if points is not None:
            given = plain.matching_items(points, "points", len(factors), "scalars")
            bases = [
                _base(each, f"points[{index}]", domain, keys.point_on_curve)
                for index, each in enumerate(given)
            ]
        waiting = (self._prepare(k, base, domain) for k, base in zip(factors, bases, strict=True))
        ready: list[_PointRequest] = []

        def prepare_next() -> None:
            ready.extend(islice(waiting, 1))

        products, cycles = [], 0
        prepare_next()
        while ready:
            response = self._run_on_points(ready.pop(), domain, meanwhile=prepare_next)
            products.append(_point_in(response, domain))
            cycles += response.cycles
        self.last_cycles = cycles
        return products

    def muladd(
        self, u: SupportsIndex, P: Any, v: SupportsIndex, Q: Any, curve: str = "P-384"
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
        return self._product(_PointRequest(request, points), domain)

    def generate_key(self, curve: str = "P-384") -> tuple[int, Point]:
        """Return a private key from the system's random source, and its public point."""
        private = 1 + secrets.randbelow(nist_curve(curve).n - 1)
        public = self.multiply(private, curve=curve)
        if public is None:
            raise fault("the public key came out as infinity")
        return private, public

    def ecdh(self, d: Any, point: Any, curve: str = "P-384") -> bytes:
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
        response = self._run_on_points(_PointRequest(request, {"the point": peer}), domain)
        return reduced(response.x, domain.p).to_bytes(domain.bits // 8, "big")

    def sign(self, d: Any, digest: bytes, curve: str = "P-384") -> tuple[int, int]:
        """Return the ECDSA signature (r, s), with the deterministic nonce of RFC 6979.

        Parameters
        ----------
        d : private key
        digest : bytes
            The hash of the message. Bytes beyond the curve's size do not count. More than 64 bytes,
            or hexadecimal text, bring a warning.
        """
        domain = nist_curve(curve)
        private = keys.private_key(d, "d", domain)
        data = plain.digest_bytes(digest)
        hashed = leftmost_bits(data, domain)
        for nonce in islice(nonces(private, data, domain), _NONCE_ATTEMPTS):
            request = self._core.request(
                layout.SIGN, domain, scalar=private, scalar2=nonce, digest=hashed
            )
            response = self._run(request, Status.ZERO_RESULT, checked=_RANGES)
            if response.status == Status.OK:
                return reduced(response.x, domain.n, 1), reduced(response.y, domain.n, 1)
        raise fault("the core refuses every nonce")

    def verify(self, point: Any, digest: bytes, signature: Any, curve: str = "P-384") -> bool:
        """Say whether an ECDSA signature is valid.

        Parameters
        ----------
        point : point
            The public key. An invalid one raises `InvalidInput`.
        digest : bytes
            The hash of the message.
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
        response = self._run(request, Status.ZERO_RESULT, checked=_RANGES)
        if response.status != Status.OK:
            raise InvalidInput("u is a point of low order: the shared secret would be all zero")
        return reduced(response.x, CURVE25519.p, 1).to_bytes(CURVE25519.bits // 8, "little")

    def _prepare(self, k: int, base: Point | Omitted, curve: Curve) -> _PointRequest:
        if base is Omitted.GENERATOR:
            return _PointRequest(self._core.request(layout.MULTIPLY_BASE, curve, scalar=k), {})
        request = self._core.request(layout.MULTIPLY, curve, scalar=k, x=base.x, y=base.y)
        return _PointRequest(request, {"the point": base})

    def _verify(self, key: Point, hashed: int, signature: tuple[int, int], curve: Curve) -> bool:
        # What does not fit the buffer goes as 0, so that the core still judges the key.
        r, s = (half if 0 <= half < 1 << curve.bits else 0 for half in signature)
        request = self._core.request(
            layout.VERIFY, curve, x=key.x, y=key.y, scalar=r, scalar2=s, digest=hashed
        )
        response = self._run_on_points(
            _PointRequest(request, {"the public key": key}), curve, Status.SIGNATURE_RANGE
        )
        in_range = 0 < r < curve.n and 0 < s < curve.n
        valid = in_range and response.x == r
        if in_range != (response.status == Status.OK) or response.y != valid:
            raise fault("the core and the driver disagree about the signature")
        return valid

    def _run_on_points(
        self,
        job: _PointRequest,
        curve: Curve,
        *refusals: Status,
        meanwhile: Callable[[], None] | None = None,
    ) -> Response:
        response = self._run(
            job.request, Status.NOT_ON_CURVE, *refusals, checked=_RANGES, meanwhile=meanwhile
        )
        if response.status == Status.NOT_ON_CURVE:
            for name, point in job.points.items():
                if not keys.lies_on(point, curve):
                    raise keys.off_curve(point, name, curve)
            raise fault("the core refused a point that is on the curve")
        return response

    def _product(self, job: _PointRequest, curve: Curve) -> Point | None:
        return _point_in(self._run_on_points(job, curve), curve)


def _base(
    value: object, name: str, curve: Curve, read: Callable[[object, str, Curve], Point]
) -> Point | Omitted:
    return Omitted.GENERATOR if value is Omitted.GENERATOR else read(value, name, curve)


def _point_in(response: Response, curve: Curve) -> Point | None:
    if response.x == response.y == 0:
        return None
    return Point(reduced(response.x, curve.p), reduced(response.y, curve.p))
