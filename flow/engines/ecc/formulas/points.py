"""Whole points (X : Y : Z) on y^2 = x^3 - 3x + b: sums, the generator's table, affine form."""

from flow.engines.ecc.formulas.constants import digits
from flow.engines.ecc.formulas.inversion import invert
from flow.engines.ecc.formulas.scan import check_scan, start_scan
from pynq_ecc._compiler.language import (
    Plan,
    State,
    Value,
    forbid,
    formula,
    is_zero,
    require,
    select,
)
from pynq_ecc._spec.curves import Curve
from pynq_ecc._spec.isa import DIGIT_BITS, Ladder, Modulus
from pynq_ecc._spec.layout import Status


def _triple(a: Value) -> Value:
    return a + a + a


def distance_from_curve(x: Value, y: Value) -> Value:
    """Return y^2 - x^3 + 3x - b, in 3 products."""
    return y * y - x.state.constant("b") + _triple(x) - x * x * x


def _finish_sum(xx: Value, yy: Value, zz: Value, xy: Value, yz: Value, xz: Value) -> None:
    """Set (X : Y : Z) by the complete law of Renes, Costello and Batina: 8 products, no exceptions.

    The arguments are X1 X2, Y1 Y2, Z1 Z2, X1 Y2 + X2 Y1, Y1 Z2 + Y2 Z1 and X1 Z2 + X2 Z1.
    """
    s = xx.state
    b3, xx3, zz3 = s.constant("3b"), _triple(xx), _triple(zz)
    u = _triple(xz) - b3 * zz
    v = b3 * xz - (xx3 + _triple(zz3))
    plus, minus, w = yy + u, yy - u, xx3 - zz3
    s.Z = yz * minus + xy * w
    s.X = xy * plus - yz * v
    s.Y = minus * plus + w * v


@formula("table", overlap=True)
def add_table_point(s: State) -> None:
    """Add the table's entry for the scalar's next digit: 13 products."""
    s.advance(Ladder.NEXT_DIGIT)
    x, y = s.table_point()
    xz, yz, xx, yy = s.X + x * s.Z, s.Y + y * s.Z, s.X * x, s.Y * y
    _finish_sum(xx, yy, s.Z, (s.X + s.Y) * (x + y) - (xx + yy), yz, xz)


@formula("table")
def _enter_table(s: State, scalar: str, steps: int) -> None:
    start_scan(s[scalar], steps * DIGIT_BITS)
    s.X = s.randomiser * s.constant("offset x")
    s.Y = s.randomiser * s.constant("offset y")
    s.Z = s.randomiser * s.constant(1)


@formula("table")
def _leave_table(s: State, scalar: str, steps: int) -> None:
    check_scan(s[scalar], steps)


def table_multiple(curve: Curve, scalar: str) -> Plan:
    """Set (X : Y : Z) to scalar * G, with no doublings."""
    steps = digits(curve)
    return [_enter_table(scalar, steps), add_table_point() * steps, _leave_table(scalar, steps)]


@formula("point sum")
def save_point(s: State) -> None:
    """Keep (X : Y : Z) for `add_saved_point`."""
    s.X2, s.Y2, s.Z2 = s.X, s.Y, s.Z


@formula("point sum")
def add_saved_point(s: State) -> None:
    """Add any two points, be they equal, opposite or infinite: 17 products."""
    xz, yz, xy = s.X * s.Z2 + s.X2 * s.Z, s.Y * s.Z2 + s.Y2 * s.Z, s.X * s.Y2 + s.X2 * s.Y
    _finish_sum(s.X * s.X2, s.Y * s.Y2, s.Z * s.Z2, xy, yz, xz)


@formula("inversion mod p")
def start_inversion(s: State, name: str) -> None:
    """Set the variables that `invert` starts from."""
    s.power = s.ones1 = s[name]


@formula("inversion mod p")
def _scale(s: State) -> None:
    s.affine_x, s.affine_y = s.X * s.power, s.Y * s.power


def to_affine(curve: Curve) -> Plan:
    """Set (affine_x, affine_y) from (X : Y : Z). Infinity becomes (0, 0)."""
    return [start_inversion("Z"), *invert(curve.p, Modulus.FIELD), _scale()]


@formula("result check")
def check_affine(s: State) -> None:
    """Refuse a result that is neither on the curve nor the (0, 0) of a true (0 : Y : 0)."""
    infinite, zero = is_zero(s.Z), s.constant(0)
    distance = distance_from_curve(s.affine_x, s.affine_y)
    for if_infinite, if_finite in ((s.X, zero), (s.affine_x, zero), (s.affine_y, distance)):
        require(is_zero(select(infinite, if_infinite, if_finite)), Status.RESULT_FAULT)
    forbid(is_zero(s.Y), Status.RESULT_FAULT)
