"""Many signatures at once."""

from collections.abc import Iterable
from typing import Any

from .._errors import InvalidInput
from .._spec.curve_names import nist_curve
from . import key_inputs as keys
from . import plain_inputs as plain
from .curve_calls import CurveCalls


class BatchCalls(CurveCalls):
    def sign_many(
        self, d: Any, digests: Iterable[bytes], curve: str = "P-384"
    ) -> list[tuple[int, int]]:
        """Return `sign(d, digest)` for each digest."""
        private = keys.private_key(d, "d", nist_curve(curve))
        signatures, cycles = [], 0
        for index, digest in enumerate(plain.items(digests, "digests")):
            try:
                signatures.append(self.sign(private, digest, curve))
            except InvalidInput as error:
                raise InvalidInput(f"item {index}: {error}") from None
            cycles += self.last_cycles or 0
        self.last_cycles = cycles
        return signatures

    def verify_many(
        self,
        points: Iterable[Any],
        digests: Iterable[bytes],
        signatures: Iterable[Any],
        curve: str = "P-384",
    ) -> list[bool]:
        """Return `verify(point, digest, signature)` for each three items."""
        nist_curve(curve)
        given = plain.items(points, "points")
        hashes = plain.matching_items(digests, "digests", len(given), "points")
        claims = plain.matching_items(signatures, "signatures", len(given), "points")
        verdicts, cycles = [], 0
        for index, item in enumerate(zip(given, hashes, claims, strict=True)):
            try:
                verdicts.append(self.verify(*item, curve))
            except InvalidInput as error:
                raise InvalidInput(f"item {index}: {error}") from None
            cycles += self.last_cycles or 0
        self.last_cycles = cycles
        return verdicts
