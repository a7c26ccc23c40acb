"""X25519, as RFC 7748 defines it. Inputs on the twist and those of p or more are valid."""

from flow.engines.ecc.formulas.inversion import invert
from flow.engines.ecc.formulas.ladder import leave_ladder, start_ladder
from flow.engines.ecc.formulas.points import start_inversion
from flow.engines.ecc.formulas.scan import check_scan, start_scan, swap_if_bit
from pynq_ecc._compiler.language import (
    Plan,
    State,
    Value,
    add,
    equal,
    forbid,
    formula,
    high,
    is_zero,
    low,
    require,
    select,
)
from pynq_ecc._spec.curves import CURVE25519
from pynq_ecc._spec.isa import Flag, Ladder, Modulus
from pynq_ecc._spec.layout import NUMBER_BITS, Status

_BITS = 255


def _bits(value: Value, lowest: int, end: int) -> Value:
    s = value.state
    return high(low(value, s.constant(1 << NUMBER_BITS - end)), s.constant(1 << end - lowest))


def _clamped(s: State) -> Value:
    return add(low(_bits(s.scalar, 3, _BITS - 1), s.constant(8)), s.constant(1 << _BITS - 1))


def _decoded_u(s: State) -> Value:
    return _bits(s.x, 0, _BITS) + s.constant(0)


@formula("ladder", overlap=True)
def x25519_step(s: State) -> None:
    """Add the two points, whose difference has the u `base`, and double one: 10 products."""
    s.advance(Ladder.NEXT_BIT)
    plus0, minus0, plus1, minus1 = s.x0 + s.z0, s.x0 - s.z0, s.x1 + s.z1, s.x1 - s.z1
    plus, minus = select(Flag.SWAP, plus1, plus0), select(Flag.SWAP, minus1, minus0)
    left, right = minus1 * plus0, plus1 * minus0
    plus_squared, minus_squared = plus * plus, minus * minus

    together, apart = left + right, left - right
    s.z1 = s.base * (apart * apart)
    s.x1 = together * together
    xz4 = plus_squared - minus_squared
    s.z0 = xz4 * (plus_squared + s.constant("(a-2)/4") * xz4)
    s.x0 = plus_squared * minus_squared


@formula("ladder")
def _decode(s: State) -> None:
    s.u = _decoded_u(s)


@formula("ladder")
def _enter(s: State) -> None:
    start_scan(_clamped(s), _BITS)
    swap_if_bit(s)


@formula("ladder")
def _check_scan(s: State) -> None:
    check_scan(_clamped(s), _BITS)


@formula("inversion mod p")
def _scale(s: State) -> None:
    s.affine_x = s.x0 * s.power


def x25519() -> Plan:
    """Set `affine_x` to X25519(scalar, x)."""
    climb: Plan = [_decode(), start_ladder("u"), _enter(), x25519_step() * _BITS]
    climb += [leave_ladder(), _check_scan()]
    return [*climb, start_inversion("z0"), *invert(CURVE25519.p, Modulus.FIELD), _scale()]


@formula("result check")
def check_x25519(s: State) -> None:
    """Check that the ladder's two points still differ by u, which holds on the twist too.

    (X0 Z1 - X1 Z0)^2 u^2 + (X0 X1 - Z0 Z1)^2 = 2u ((X0 X1 + Z0 Z1)(X0 Z1 + X1 Z0) + 2a X0 X1 Z0 Z1)
    """
    u = _decoded_u(s)
    xx, zz, xz, zx = s.x0 * s.x1, s.z0 * s.z1, s.x0 * s.z1, s.z0 * s.x1
    first, second = (xz - zx) * u, xx - zz
    middle = (xx + zz) * (xz + zx) + (xx + xx) * zz * s.constant("a")
    require(equal(first * first + second * second, (u + u) * middle), Status.RESULT_FAULT)
    error = select(is_zero(s.z0), s.affine_x, s.affine_x * s.z0 - s.x0)
    require(is_zero(error), Status.RESULT_FAULT)
    forbid(is_zero(s.affine_x), Status.ZERO_RESULT)


@formula("result check")
def prepare_second_run(s: State) -> None:
    """Keep the first result, and change the randomiser so that no intermediate value repeats."""
    s.first_result = s.affine_x
    s.first_randomiser = s.randomiser
    s.randomiser = s.randomiser * s.randomiser


@formula("result check")
def compare_runs(s: State) -> None:
    """Check that both runs agree, and restore the randomiser for the checksum."""
    require(equal(s.first_result, s.affine_x), Status.RESULT_FAULT)
    s.randomiser = s.first_randomiser
