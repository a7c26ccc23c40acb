"""Many products or signatures at once, with the host's work done while the core does its own."""

from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any, SupportsIndex, TypeVar

from .._device.batch import Batch, Note
from .._device.messages import Request, Response
from .._errors import InvalidInput
from .._point import Omitted, Point
from .._spec import layout
from .._spec.curve_names import nist_curve
from .._spec.layout import Status
from . import ecdsa
from . import key_inputs as keys
from . import plain_inputs as plain
from .curve_calls import RANGES, CurveCalls, base_point, point_in, refusal_of
from .nonces import leftmost_bits, nonces
from .progress import progress_bar

Answer = TypeVar("Answer")

_OK, _NOT_ON_CURVE = int(Status.OK), int(Status.NOT_ON_CURVE)


class BatchCalls(CurveCalls):
    """Other clients get their turn between items. Afterwards `last_cycles` is the total."""

    def multiply_many(
        self,
        scalars: Iterable[SupportsIndex],
        points: Iterable[Any] | None = None,
        curve: str = "P-384",
        *,
        progress: bool = False,
    ) -> list[Point | None]:
        """Return `multiply(k, point)` for each pair of items, which are all checked first.

        Parameters
        ----------
        scalars : list or array of integers
            At most 1,000,000.
        points : list or array of points, optional
            As many as there are scalars. Without it, each scalar multiplies the generator.
        progress : bool
            Show a bar.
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
                base_point(each, f"points[{index}]", domain, keys.point_on_curve)
                for index, each in enumerate(given)
            ]

        def jobs() -> Iterator[tuple[Request, None]]:
            for k, base in zip(factors, bases, strict=True):
                yield self._multiplication(k, base, domain, brief=True), None

        def product(response: Response, _: None) -> Point | None:
            if response.status == _NOT_ON_CURVE:
                raise refusal_of({}, domain)
            return point_in(response, domain)

        return self._run_many(jobs(), len(factors), product, [Status.NOT_ON_CURVE], progress)

    def sign_many(
        self, d: Any, digests: Iterable[bytes], curve: str = "P-384", *, progress: bool = False
    ) -> list[tuple[int, int]]:
        """Return `sign(d, digest)` for each digest. They are all checked first.

        Parameters
        ----------
        d : private key
        digests : list or array of bytes
            At most 1,000,000.
        progress : bool
            Show a bar.
        """
        domain = nist_curve(curve)
        private = keys.private_key(d, "d", domain)
        hashes = plain.items(digests, "digests")
        try:
            for index, digest in enumerate(hashes):
                hashes[index] = plain.digest_bytes(digest)
        except InvalidInput as error:
            raise _in_item(index, error) from None

        def jobs() -> Iterator[tuple[Request, None]]:
            pack = self._core.packer(layout.SIGN, domain, ecdsa.SIGN_FIELDS, brief=True)
            for digest in hashes:
                nonce = next(nonces(private, digest, domain))
                yield pack(private, nonce, leftmost_bits(digest, domain)), None

        def signature(response: Response, _: None) -> tuple[int, int] | None:
            return ecdsa.signature_in(response, domain)

        signatures = self._run_many(jobs(), len(hashes), signature, [Status.ZERO_RESULT], progress)
        return self._completed(signatures, lambda index: self.sign(private, hashes[index], curve))

    def verify_many(
        self,
        points: Iterable[Any],
        digests: Iterable[bytes],
        signatures: Iterable[Any],
        curve: str = "P-384",
        *,
        progress: bool = False,
    ) -> list[bool]:
        """Return `verify(point, digest, signature)` for each three items.

        An item is read while the core works on the one before. If `verify` would refuse it, the
        batch ends there with an `InvalidInput` that gives its index.

        Parameters
        ----------
        points, digests, signatures : lists or arrays
            Of one length, at most 1,000,000.
        progress : bool
            Show a bar.
        """
        domain = nist_curve(curve)
        given = plain.items(points, "points")
        hashes = plain.matching_items(digests, "digests", len(given), "points")
        claims = plain.matching_items(signatures, "signatures", len(given), "points")

        def jobs() -> Iterator[tuple[Request, tuple[int, Point, int, int]]]:
            pack = self._core.packer(layout.VERIFY, domain, ecdsa.VERIFY_FIELDS, brief=True)
            for index, point in enumerate(given):
                try:
                    if index == 0 or point is not given[index - 1]:  # one key may sign them all
                        key = keys.point(point, "the public key", domain)
                    hashed = leftmost_bits(plain.digest_bytes(hashes[index]), domain)
                    readings = keys.signatures(claims[index], domain)
                except InvalidInput as error:
                    raise _in_item(index, error) from None
                r, s = ecdsa.sendable(readings[0], domain)
                yield pack(key.x, key.y, r, s, hashed), (index, key, r, len(readings))

        def verdict(response: Response, note: tuple[int, Point, int, int]) -> bool | None:
            index, key, r, readings = note
            if response.status == _NOT_ON_CURVE:
                raise _in_item(index, refusal_of({"the public key": key}, domain))
            valid = ecdsa.verdict_in(response, r)
            return valid if valid or readings == 1 else None

        refusals = (Status.NOT_ON_CURVE, Status.SIGNATURE_RANGE)
        verdicts = self._run_many(jobs(), len(given), verdict, refusals, progress)
        return self._completed(
            verdicts, lambda index: self.verify(given[index], hashes[index], claims[index], curve)
        )

    def _run_many(
        self,
        jobs: Iterator[tuple[Request, Note]],
        count: int,
        judge: Callable[[Response, Note], Answer],
        refusals: Collection[Status],
        progress: bool,
    ) -> list[Answer]:
        answers: list[Answer] = []
        cycles = 0

        def accept(request: Request, response: Response, note: Note) -> None:
            nonlocal cycles
            if response.corruption or response.status != _OK:
                self._core.check(request, response, refusals, RANGES)
            answers.append(judge(response, note))
            cycles += response.cycles

        with progress_bar(progress, answers, count) as advance:
            if count:
                Batch(self._core.window, jobs, accept).run(advance)
        self.last_cycles = cycles
        return answers

    def _completed(
        self, answers: list[Answer | None], single_call: Callable[[int], Answer]
    ) -> list[Answer]:
        """Return the answers, with a single call's for the rare items that need a second try."""

        def again(index: int) -> Answer:
            cycles, answer = self.last_cycles or 0, single_call(index)
            self.last_cycles = cycles + (self.last_cycles or 0)
            return answer

        return [again(index) if each is None else each for index, each in enumerate(answers)]


def _in_item(index: int, error: Exception) -> Exception:
    return type(error)(f"item {index}: {error}")
