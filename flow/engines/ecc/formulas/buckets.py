"""k * P from the lowest bits up, by Yao's method.

P is doubled over and over. Before every fourth doubling it is added to one of 16 buckets: the one
that k's next four bits name. No doubling waits for an addition, so the additions fill the clocks in
which the doublings wait for each other. Bucket d counts d + 1 times, so none is a dummy whose
faults would go unseen. The buckets' addresses are secret, so the hardened mode keeps the ladder.
"""

from flow.engines.ecc.formulas.order import reduced
from flow.engines.ecc.formulas.points import Point, complete_sum, triple
from pynq_ecc._compiler.language import (
    Plan,
    State,
    Value,
    equal,
    forbid,
    formula,
    is_zero,
    low,
    require,
    subtract,
)
from pynq_ecc._compiler.limbs import fetch, put
from pynq_ecc._spec.curves import Curve
from pynq_ecc._spec.isa import WINDOW_BITS, Ladder, Modulus
from pynq_ecc._spec.layout import NUMBER_BITS, Status

_BUCKETS = 1 << WINDOW_BITS
_ROWS = (0, _BUCKETS, 2 * _BUCKETS)  # of the first bucket's X, Y and Z
# A scalar whose windows name each bucket once, the heaviest first.
_EVERY_BUCKET = sum(d << WINDOW_BITS * i for i, d in enumerate(reversed(range(_BUCKETS))))


def _bucket(s: State) -> Point:
    x, y, z = (fetch(s, row, at_window=True) for row in _ROWS)
    return x, y, z


def _less_ones(s: State, scalar: str) -> Value:
    """Return the scalar less 1 in each window, mod n."""
    return subtract(reduced(s[scalar]), s.constant("ones"), Modulus.ORDER)


def _double(s: State) -> None:
    """Double the point (X / Z^2, 3U / 2Z^3), whose ZZ is Z^2: 10 products.

    These are the Jacobian formulas, scaled by 1/3 so that no sum has to triple anything, and
    arranged for a short chain: with m = X^2 - Z^4 and T = U^2,
    X' = m^2 - 2XT,  U' = T (2mX - T) - 2m^3 / 3,  Z' = UZ. The order is odd, so U is never 0.
    """
    m, x2 = (s.runner_X - s.runner_ZZ) * (s.runner_X + s.runner_ZZ), s.runner_X + s.runner_X
    t = s.runner_U * s.runner_U
    s.runner_Z = s.runner_U * s.runner_Z
    mx2, mm = m * x2, m * m
    s.runner_ZZ = s.runner_Z * s.runner_Z
    s.runner_X = mm - x2 * t
    s.runner_U = t * (mx2 - t) - m * s.constant("2/3") * mm


@formula("buckets", overlap=True, aim=121)
def bucket_step(s: State) -> None:
    """Add the running point to the next window's bucket, and double it 4 times: 56 products."""
    xz, zzz = s.runner_X * s.runner_Z, s.runner_ZZ * s.runner_Z
    point = (xz + xz, triple(s.runner_U), zzz + zzz)
    for _ in range(WINDOW_BITS):
        _double(s)
    for row, value in zip(_ROWS, complete_sum(_bucket(s), point), strict=True):
        put(value, row, at_window=True)
    s.advance(Ladder.DROP_WINDOW)


@formula("buckets")
def _enter(s: State, scalar: str, x: str, y: str) -> None:
    s.load_scalar(_less_ones(s, scalar))
    s.runner_Z = s.randomiser * s.constant(1)
    s.runner_ZZ = s.randomiser * s.randomiser
    s.runner_X = s[x] * s.runner_ZZ
    s.runner_U = s[y] * s.constant("2/3") * s.runner_Z * s.runner_ZZ


@formula("buckets")
def _fill(s: State, with_infinity: bool) -> None:
    zero = s.constant(0)
    y = s.randomiser * s.constant(1) if with_infinity else zero
    for first, value in ((_ROWS[0], zero), (_ROWS[2], zero), (_ROWS[1], y)):
        for row in range(first, first + _BUCKETS):
            put(value, row)


def _check_scan(scalar: Value, windows: int) -> None:
    s, spare = scalar.state, NUMBER_BITS - windows * WINDOW_BITS
    turned = low(scalar, s.constant(1 << spare)) if spare else scalar
    require(equal(s.scanned(windows), turned), Status.RESULT_FAULT)


@formula("buckets")
def _leave(s: State, scalar: str, windows: int) -> None:
    _check_scan(_less_ones(s, scalar), windows)
    # A fault that zeroes Z makes the running point infinite, which is on the curve.
    forbid(is_zero(s.runner_Z), Status.RESULT_FAULT)


@formula("merging buckets")
def _start_merging(s: State) -> None:
    s.load_scalar(s.constant(_EVERY_BUCKET))
    s.X = s.Z = s.heavier_X = s.heavier_Z = s.constant(0)
    s.Y = s.heavier_Y = s.randomiser * s.constant(1)


def _add_heavier(s: State) -> None:
    s.X, s.Y, s.Z = complete_sum((s.X, s.Y, s.Z), (s.heavier_X, s.heavier_Y, s.heavier_Z))


@formula("merging buckets", overlap=True, aim=62)
def _merge(s: State) -> None:
    """`heavier` is the sum of the buckets so far, and each of its values is added to the total."""
    _add_heavier(s)
    heavier = complete_sum((s.heavier_X, s.heavier_Y, s.heavier_Z), _bucket(s))
    s.heavier_X, s.heavier_Y, s.heavier_Z = heavier
    s.advance(Ladder.DROP_WINDOW)


@formula("merging buckets")
def _end_merging(s: State) -> None:
    _add_heavier(s)
    _check_scan(s.constant(_EVERY_BUCKET), _BUCKETS)


def bucket_multiple(curve: Curve, scalar: str, x: str, y: str) -> Plan:
    """Set (X : Y : Z) to scalar * (x, y). `wipe_buckets` must follow some time later."""
    windows = curve.bits // WINDOW_BITS
    fill: Plan = [_enter(scalar, x, y), _fill(with_infinity=True), bucket_step() * windows]
    return [*fill, _leave(scalar, windows), _start_merging(), _merge() * _BUCKETS, _end_merging()]


def wipe_buckets() -> Plan:
    """Zero their rows of the limb memory."""
    return [_fill(with_infinity=False)]
