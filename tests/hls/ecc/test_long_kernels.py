"""The accumulator and the inverter alone against gmpy2."""

import gmpy2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from flow.engines.ecc.config import FULL
from pynq_ecc._spec.curves import CURVES, NIST_CURVES
from pynq_ecc._spec.isa import INVERTER_TOP_BITS, MOST_TERMS, Mul, divsteps, inversion_latency
from tests.hls.ecc.kernels import Kernels
from tests.hls.ecc.strategies import numbers, residues

W = 1 << 384
MODULI = [*(curve.p for curve in CURVES), *(curve.n for curve in NIST_CURVES)]


@pytest.fixture(scope="module")
def kernels(tmp_path_factory):
    return Kernels(FULL, tmp_path_factory.mktemp("kernels"))


def check_sum(kernels, terms):
    """`terms` are (a, b, op). The last one clears the accumulator for the next test."""
    total, expected = gmpy2.mpz(0), []
    terms = [*terms, (0, 0, Mul.FINISH)]
    for a, b, op in terms:
        total += gmpy2.mpz(a) * b
        expected += [total % W] * (op != Mul.ACCUMULATE)
        total = {Mul.EMIT: total // W, Mul.FINISH: 0}.get(op, total)
    limbs = kernels.run("accumulator", [term[:2] for term in terms], bytes(t[2] for t in terms))
    assert limbs[: kernels.clocks] == expected


@settings(max_examples=40)
@given(
    terms=st.lists(
        st.tuples(
            numbers(384),
            numbers(384) | st.just(1),
            st.sampled_from([Mul.ACCUMULATE, Mul.PEEK, Mul.EMIT, Mul.EMIT, Mul.FINISH]),
        ),
        max_size=10,
    )
)
def test_limbs_of_a_sum_of_products(kernels, terms):
    check_sum(kernels, terms)


def test_the_fullest_limbs(kernels):
    limb = [(W - 1, W - 1, Mul.ACCUMULATE)] * (MOST_TERMS - 1) + [(W - 1, W - 1, Mul.EMIT)]
    check_sum(kernels, [*limb * 3, (0, 0, Mul.EMIT), (0, 0, Mul.EMIT)])


def test_a_carry_runs_through_every_limb(kernels):
    check_sum(kernels, [(1, 1, Mul.ACCUMULATE), *[(W - 1, 1, Mul.EMIT)] * 5])


def inverse(kernels, x, modulus, clocks=None):
    clocks = clocks or inversion_latency(modulus.bit_length()) - 1
    lower, top, negated = kernels.run("mod_inv", [(x, modulus)] * 3, clocks)
    value = lower + W * (top - (1 << INVERTER_TOP_BITS - 1))
    return (-value if negated else value) % modulus


@settings(max_examples=40)
@given(data=st.data())
def test_inverses_modulo_the_primes_and_orders(kernels, data):
    for modulus in MODULI:
        x = data.draw(residues(modulus))
        assert inverse(kernels, x, modulus) == (gmpy2.invert(x, modulus) if x else 0)


@settings(max_examples=60)
@given(data=st.data(), bits=st.integers(2, 384))
def test_inverses_modulo_any_odd_number(kernels, data, bits):
    modulus = data.draw(numbers(bits)) | 1 | 1 << bits - 1
    x = data.draw(residues(modulus))
    assert x * inverse(kernels, x, modulus) % modulus == gmpy2.gcd(x, modulus) % modulus


def test_the_steps_are_the_proved_number_and_far_fewer_do_not_invert(kernels):
    assert (divsteps(384), divsteps(256)) == (885, 590)
    p, x = CURVES[0].p, CURVES[0].gx
    assert inverse(kernels, x, p, clocks=700) != gmpy2.invert(x, p)
