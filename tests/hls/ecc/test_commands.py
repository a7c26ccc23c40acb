"""Whole commands on the C simulation against the gmpy2 reference."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from flow.engines.ecc.formulas import constants
from pynq_ecc import reference
from pynq_ecc._spec import layout
from pynq_ecc._spec.curves import CURVE25519, CURVES, NIST_CURVES, P256, P384
from tests.hls.ecc.strategies import factors, numbers, residues, terms

each_curve = pytest.mark.parametrize("curve", CURVES, ids=lambda c: c.name)
each_nist_curve = pytest.mark.parametrize("curve", NIST_CURVES, ids=lambda c: c.name)
each_mode = pytest.mark.parametrize("hardened", [False, True], ids=["default", "hardened"])


def on_wire(point):
    return (0, 0) if point is None else tuple(point)


def named_scalars(curve):
    n, top = curve.n, 1 << curve.bits
    return [0, 1, 2, n - 2, n - 1, n, n + 1, (n - 1) // 2, (n + 1) // 2, top >> 1, top - 1]


def named_points(curve):
    """The generator, and the two points with x = 0."""
    y = pow(curve.coefficient, (curve.p + 1) // 4, curve.p)
    return [(curve.gx, curve.gy), (0, y), (0, curve.p - y)]


@each_curve
@settings(max_examples=40)
@given(data=st.data())
def test_field_operations(core, curve, data):
    p = curve.p
    x, y = data.draw(factors(p))
    assert core.result(layout.MOD_MUL, curve, x=x, y=y) == (reference.mod_mul(x, y, curve), 0)
    x, y = data.draw(terms(p))
    assert core.result(layout.MOD_ADD, curve, x=x, y=y) == (reference.mod_add(x, y, curve), 0)
    assert core.result(layout.MOD_SUB, curve, x=x, y=y) == (reference.mod_sub(x, y, curve), 0)
    assert core.result(layout.MOD_HALVE, curve, x=x) == (reference.mod_halve(x, curve), 0)
    assert core.result(layout.MOD_INV, curve, x=x or 1) == (reference.mod_inv(x or 1, curve), 0)


@each_nist_curve
@given(data=st.data())
def test_product_modulo_the_order(core, curve, data):
    x, y = data.draw(factors(curve.n))
    assert core.result(layout.ORDER_MUL, curve, x=x, y=y) == (x * y % curve.n, 0)


@each_nist_curve
@each_mode
def test_named_scalars_and_points(core, curve, hardened):
    for k in named_scalars(curve):
        expected = on_wire(reference.multiply(k, curve=curve))
        assert core.result(layout.MULTIPLY_BASE, curve, hardened, scalar=k) == expected
        for x, y in named_points(curve):
            expected = on_wire(reference.multiply(k, (x, y), curve))
            assert core.result(layout.MULTIPLY, curve, hardened, scalar=k, x=x, y=y) == expected


@each_mode
def test_compact_build(compact, hardened):
    x, y = named_points(P384)[1]
    for k in (0, 1, P384.n - 1, P384.n, (1 << 384) - 1):
        expected = on_wire(reference.multiply(k, (x, y)))
        assert compact.result(layout.MULTIPLY, P384, hardened, scalar=k, x=x, y=y) == expected
    k = P384.n // 3
    assert compact.result(layout.MULTIPLY_BASE, P384, hardened, scalar=k) == reference.multiply(k)
    secret = reference.multiply(k, (x, y))[0]
    assert compact.result(layout.ECDH, P384, hardened, scalar=k, x=x, y=y) == (secret, 0)


@each_nist_curve
@settings(max_examples=25)
@given(data=st.data(), hardened=st.booleans(), blinding=numbers(384))
def test_multiples_whatever_the_random_inputs(core, curve, data, hardened, blinding):
    k, base = data.draw(numbers(curve.bits)), data.draw(residues(curve.n)) or 1
    randomiser = data.draw(numbers(curve.bits).filter(lambda r: r % curve.p))
    common = {"scalar": k, "randomiser": randomiser, "blinding": blinding}
    x, y = reference.multiply(base, curve=curve)
    expected = on_wire(reference.multiply(k, (x, y), curve))
    assert core.result(layout.MULTIPLY, curve, hardened, x=x, y=y, **common) == expected
    expected = on_wire(reference.multiply(k, curve=curve))
    assert core.result(layout.MULTIPLY_BASE, curve, hardened, **common) == expected


@each_nist_curve
def test_every_entry_of_the_generators_table(core, curve):
    for digit in range(8):
        k = sum(digit << shift for shift in range(0, curve.bits, 3)) % (1 << curve.bits)
        for scalar in (k, k ^ 1 << curve.bits - 1):
            expected = on_wire(reference.multiply(scalar, curve=curve))
            assert core.result(layout.MULTIPLY_BASE, curve, scalar=scalar) == expected


@each_nist_curve
def test_a_table_sum_that_could_meet_an_entry_is_seen(curve):
    """Each of these starts is an entry of its sum, or minus what some entries add up to."""
    top = constants.digits(curve) - 1
    for which, start in ((0, 8**top), (1, 5), (1, -3 - 8 * 64), (0, -7 * 8 ** (top - 2))):
        assert constants.can_meet_an_entry(start % curve.n, which, curve)
    assert not constants.can_meet_an_entry(9, 1, curve)


@each_nist_curve
def test_every_bucket_alone(core, curve):
    """The core takes 1 from each window, so these scalars leave most buckets empty."""
    x, y = named_points(curve)[1]
    ones = int("1" * (curve.bits // 4), 16)
    for k in (*(ones * d % curve.n for d in range(1, 17)), ones - 1, ones + 15, curve.n - ones):
        expected = on_wire(reference.multiply(k, (x, y), curve))
        assert core.result(layout.MULTIPLY, curve, scalar=k, x=x, y=y) == expected


@each_nist_curve
def test_every_paired_bucket_alone(core, curve):
    """A verification adds 7 to each window of r / s, so these leave most buckets empty."""
    n, (x, y) = curve.n, reference.multiply(3, curve=curve)
    ones = int("1" * (curve.bits // 4), 16)
    weights = [ones * d for d in range(-7, 9) if d]
    for u2 in (*weights, 1, -1, 8, 16 - 1, 7 - 16 * 7, -7 * ones - 1):
        for u1 in (0, 5):
            r = reference.muladd(u1, reference.generator(curve), u2 % n, (x, y), curve)[0] % n
            s = r * pow(u2, -1, n) % n
            signed = {"scalar": r, "scalar2": s, "digest": u1 * s % n}
            assert core.result(layout.VERIFY, curve, x=x, y=y, **signed) == (r, 1)


@each_nist_curve
@each_mode
def test_muladd_when_the_parts_meet_or_vanish(core, curve, hardened):
    n, (x, y) = curve.n, named_points(curve)[1]
    x2, y2 = reference.multiply(2, (x, y), curve)
    for u, v in ((6, 3), (n - 6, 3), (0, 5), (5, 0), (0, n), (n - 1, n - 1), (n // 3, n // 7)):
        expected = on_wire(reference.multiply((u + 2 * v) % n, (x, y), curve))
        points = {"x": x, "y": y, "x2": x2, "y2": y2}
        assert (
            core.result(layout.MULADD, curve, hardened, scalar=u, scalar2=v, **points) == expected
        )


@each_nist_curve
@settings(max_examples=12)
@given(data=st.data(), hardened=st.booleans())
def test_sign_and_verify(core, curve, data, hardened):
    d, nonce = (data.draw(residues(curve.n)) or 1 for _ in "dk")
    e = data.draw(numbers(curve.bits))
    r = reference.multiply(nonce, curve=curve)[0] % curve.n
    s = (e + r * d) * pow(nonce, -1, curve.n) % curve.n
    assert core.result(layout.SIGN, curve, hardened, scalar=d, scalar2=nonce, digest=e) == (r, s)
    x, y = reference.multiply(d, curve=curve)
    signed = {"x": x, "y": y, "scalar": r, "scalar2": s}
    assert core.result(layout.VERIFY, curve, digest=e, **signed) == (r, 1)
    assert core.result(layout.VERIFY, curve, digest=e ^ 1, **signed)[1] == 0


@settings(max_examples=40)
@given(scalar=numbers(256), u=numbers(256), hardened=st.booleans())
def test_x25519(core, scalar, u, hardened):
    secret = reference.x25519(scalar.to_bytes(32, "little"), u.to_bytes(32, "little"))
    response = core.call(layout.X25519, CURVE25519, hardened, scalar=scalar, x=u)
    assert response.x == int.from_bytes(secret, "little")
    assert response.status == (layout.Status.OK if response.x else layout.Status.ZERO_RESULT)


@pytest.mark.parametrize(
    ("operation", "curve", "budget"),
    [
        (layout.MULTIPLY, P384, 15_500),
        (layout.ECDH, P384, 15_500),
        (layout.MULTIPLY_BASE, P384, 5_800),
        (layout.SIGN, P384, 6_800),
        (layout.VERIFY, P384, 19_000),
        (layout.MULTIPLY, P256, 11_000),
        (layout.X25519, CURVE25519, 11_000),
        (layout.MOD_INV, P384, 1_400),
    ],
    ids=lambda value: getattr(value, "name", value),
)
def test_cycle_budgets(core, operation, curve, budget):
    inputs = {"x": curve.gx, "y": curve.gy, "scalar": 5, "scalar2": 7, "digest": 9}
    assert core.call(operation, curve, **inputs).cycles <= budget


def test_compact_cycle_budget(compact):
    assert compact.call(layout.MULTIPLY, P384, scalar=5, x=P384.gx, y=P384.gy).cycles <= 130_000
