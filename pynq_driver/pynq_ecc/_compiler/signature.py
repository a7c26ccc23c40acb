"""The sequencer's signature after a segment, without following a million fetches one by one."""

from functools import cache, reduce

from .._spec.isa import STEP, sign


@cache
def _one_round(addresses: range) -> tuple[int, tuple[int, ...]]:
    """Return what a round makes of 0, and what each set bit of a signature changes in that."""
    of_zero = reduce(sign, addresses, 0)
    bits = range(STEP.widths["signature"])
    return of_zero, tuple(reduce(sign, addresses, 1 << bit) ^ of_zero for bit in bits)


def signed(signature: int, addresses: range, times: int) -> int:
    """Return the signature after so many rounds of these addresses. `sign` is linear in it."""
    of_zero, changes = _one_round(addresses)
    for _ in range(times):
        before, signature = signature, of_zero
        for bit, change in enumerate(changes):
            if before >> bit & 1:
                signature ^= change
    return signature
