"""The contents of the constant ROM: each curve's named constants and its generator's table."""

from functools import cache

from pynq_ecc._spec.curves import NIST_CURVES, Curve
from pynq_ecc._spec.isa import DIGIT_BITS
from pynq_ecc._spec.layout import NUMBER_BITS

_Point = tuple[int, int]
_R = 1 << NUMBER_BITS


def digits(curve: Curve) -> int:
    """Return how many table entries a multiple of the generator adds up."""
    return -(-curve.bits // DIGIT_BITS)


def _add(first: _Point, second: _Point, p: int) -> _Point:
    (x1, y1), (x2, y2) = first, second
    rise, run = (3 * x1 * x1 - 3, 2 * y1) if first == second else (y2 - y1, x2 - x1)
    slope = rise * pow(run, -1, p)
    x3 = (slope * slope - x1 - x2) % p
    return x3, (slope * (x1 - x3) - y1) % p


@cache
def table(curve: Curve) -> tuple[tuple[_Point, ...], ...]:
    """Return (digit + 1) * 8^i * G for each digit, the highest i first. None is infinity."""
    rows = []
    base = (curve.gx, curve.gy)
    for _ in range(digits(curve)):
        row = [base]
        while len(row) < 1 << DIGIT_BITS:
            row.append(_add(row[-1], base, curve.p))
        rows.append(tuple(row))
        base = row[-1]
    return tuple(reversed(rows))


def _table_offset(curve: Curve) -> _Point:
    """Return the point that cancels the 1 added to every digit."""
    first, *others = (row[0] for row in table(curve))
    for point in others:
        first = _add(first, point, curve.p)
    return first[0], curve.p - first[1]


def named_constants(curve: Curve) -> dict[str, int]:
    """Return what `State.constant` can name on this curve."""
    constants = {"p": curve.p, "largest": (1 << curve.bits) - 1}
    if curve not in NIST_CURVES:
        return constants | {"a": curve.coefficient, "(a-2)/4": (curve.coefficient - 2) // 4}
    offset_x, offset_y = _table_offset(curve)
    return constants | {
        "b": curve.coefficient,
        **{f"{k}b": k * curve.coefficient % curve.p for k in (2, 3, 4)},
        "gx": curve.gx,
        "gy": curve.gy,
        "offset x": offset_x,
        "offset y": offset_y,
        "n": curve.n,
        "n-1": curve.n - 1,
        "1/n mod R": pow(curve.n, -1, _R),
        "R^2 mod n": _R * _R % curve.n,
    }
