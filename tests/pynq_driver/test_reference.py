"""The reference is what the core is checked against, so it is checked against published data."""

import pytest

from pynq_ecc import reference
from tests.pynq_driver import published


def test_key_pairs(curve):
    for record in published.fips("KeyPair.rsp", curve, 10):
        assert reference.multiply(int(record["d"], 16), curve=curve) == published.point(record)


def test_point_validation(curve):
    for record in published.fips("PKV.rsp", curve, 12):
        assert reference.is_on_curve(published.point(record), curve) == published.passes(record)


def test_signing(curve):
    for record in published.fips("SigGen.txt", curve, 75):
        d, nonce = int(record["d"], 16), int(record["k"], 16)
        assert reference.sign(d, record["digest"], nonce, curve) == record["signature"]


def test_verification(curve):
    for record in published.fips("SigVer.rsp", curve, 75):
        key = published.point(record)
        valid = reference.verify(key, record["digest"], record["signature"], curve)
        assert valid == published.passes(record)


def test_key_agreement(curve):
    for record in filter(published.passes, published.key_agreements(curve)):
        secret = reference.ecdh(int(record["dsIUT"], 16), published.point(record, "QsCAVS"), curve)
        assert secret.hex() == record["Z"]


def test_x25519():
    for scalar, u, result in published.rfc7748():
        assert reference.x25519(scalar, u) == result


def test_group_law_at_its_exceptions(curve):
    G, n = reference.generator(curve), reference.order(curve)
    minus_G = (G.x, reference.prime(curve) - G.y)
    assert reference.multiply(n - 1, G, curve) == minus_G
    assert reference.add(G, minus_G, curve) is None
    assert reference.add(None, G, curve) == reference.add(G, None, curve) == G
    assert reference.add(G, G, curve) == reference.multiply(n + 2, G, curve)
    assert reference.multiply(0, G, curve) is None
    assert reference.multiply(5, None, curve) is None


@pytest.mark.parametrize("field", ["P-384", "P-256", "Curve25519"])
def test_field_operations(field):
    p = reference.prime(field)
    assert reference.mod_add(p - 1, 2, field) == 1
    assert reference.mod_sub(1, 2, field) == p - 1
    assert reference.mod_mul(p - 2, p - 3, field) == 6
    assert reference.mod_halve(1, field) == reference.mod_inv(2, field) == (p + 1) // 2
